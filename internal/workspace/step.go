package workspace

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// Step runs one command of the set-up. A step with nothing to do is silent.
// A longer one shows its title and then a dot every two seconds. The command's
// own output appears only in the error.
func Step(title string, cmd *exec.Cmd) error {
	var out []byte
	err := withProgress(title, func() (err error) {
		out, err = cmd.CombinedOutput()
		return err
	})
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", title, err, out)
	}
	return nil
}

// Locked calls work while no other launcher works on path. The system releases
// the lock of a launcher that is killed.
func Locked(ctx context.Context, path string, work func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	err := withProgress("Waiting for another launcher to finish its set-up", func() error {
		_, err := lock.TryLockContext(ctx, 100*time.Millisecond)
		return err
	})
	if err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	return work()
}

// terminal is held by the step that is showing its progress.
var terminal sync.Mutex

func withProgress(title string, work func() error) error {
	start := time.Now()
	done := make(chan error)
	go func() { done <- work() }()
	tick := time.NewTicker(2 * time.Second)
	defer tick.Stop()
	for shown := false; ; {
		select {
		case <-tick.C:
			if shown {
				fmt.Fprint(os.Stderr, ".")
			} else if shown = terminal.TryLock(); shown {
				fmt.Fprint(os.Stderr, title, " .")
			}
		case err := <-done:
			if shown {
				fmt.Fprintf(os.Stderr, " %.0f s\n", time.Since(start).Seconds())
				terminal.Unlock()
			}
			return err
		}
	}
}
