package jupyter

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/mogica/mogica/environment/internal/workspace"
)

//go:embed packages.txt
var packages string

var errNoConda = errors.New("no conda tool")

func pins() []string {
	list := strings.Fields(packages)
	if runtime.GOOS == "linux" {
		list = append(list, "bubblewrap=0.11.1")
	}
	return list
}

// ensurePinned returns the folder of the pinned environment, and creates it if
// need be. The folder is named after the pins, so checkouts can share it.
func ensurePinned(ctx context.Context, cache string) (string, error) {
	prefix := filepath.Join(cache, "jupyter-"+workspace.Key(strings.Join(pins(), " ")))
	// The mark is written last. Without it, the folder is left from an interrupted run.
	mark := filepath.Join(prefix, "complete")
	if exists(mark) {
		return prefix, nil
	}
	tool, err := condaTool()
	if err != nil {
		return "", err
	}
	return prefix, workspace.Locked(ctx, prefix, func() error {
		if exists(mark) {
			return nil
		}
		if err := os.RemoveAll(prefix); err != nil {
			return err
		}
		args := append([]string{"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}, pins()...)
		title := "Installing Jupyter from conda-forge with " + filepath.Base(tool) + " (first start only)"
		if err := workspace.Step(title, workspace.Command(ctx, tool, args...)); err != nil {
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
	return "", errNoConda
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
