package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// ErrNoConda means that an environment is missing and nothing can create it.
var ErrNoConda = errors.New("found no micromamba, mamba or conda")

// Conda returns the folder of a conda-forge environment with the pinned
// packages, and creates it if need be. The folder is named after the pins, so
// checkouts share it.
func (w *Workspace) Conda(ctx context.Context, name string, pins []string) (string, error) {
	prefix := filepath.Join(w.Cache, strings.ToLower(name)+"-"+Key(strings.Join(pins, " ")))
	// The mark is written last. Without it, the folder is left from an interrupted run.
	mark := filepath.Join(prefix, "complete")
	if exists(mark) {
		return prefix, nil
	}
	tool, err := condaTool()
	if err != nil {
		return "", err
	}
	return prefix, Locked(ctx, prefix, func() error {
		if exists(mark) {
			return nil
		}
		if err := os.RemoveAll(prefix); err != nil {
			return err
		}
		args := append([]string{"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}, pins...)
		title := fmt.Sprintf("Installing %s from conda-forge with %s (first start only)", name, filepath.Base(tool))
		if err := Step(title, Command(ctx, tool, args...)); err != nil {
			return fmt.Errorf("%w\nThe first start needs the network and about 2 GB of disk; run the same command to try again", err)
		}
		return os.WriteFile(mark, nil, 0o644)
	})
}

// condaTool finds micromamba, mamba or conda. Their shell set-up often defines
// a function and a variable, and leaves the program itself off PATH.
func condaTool() (string, error) {
	for _, name := range []string{"micromamba", "mamba", os.Getenv("MAMBA_EXE"), "conda", os.Getenv("CONDA_EXE")} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", ErrNoConda
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
