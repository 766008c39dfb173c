package gonb

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/mogica/mogica/internal/workspace"
)

// Install registers the checkout's kernel with the Jupyter whose data folder is
// data, and returns the folder that it wrote there.
//
// That description reaches the kernel through a link in the cache, so a moved
// checkout can repair it without touching the user's settings again.
func Install(w *workspace.Workspace, data string) (string, error) {
	if err := relink(w); err != nil {
		return "", err
	}
	return writeSpec(data, installedLink(w))
}

// repairInstalled takes over an installed kernel whose checkout is gone.
func repairInstalled(w *workspace.Workspace) error {
	checkout, err := os.ReadFile(filepath.Join(installedLink(w), "checkout"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil || workspace.IsCheckout(string(checkout)) {
		return err
	}
	return relink(w)
}

func installedLink(w *workspace.Workspace) string { return filepath.Join(w.Cache, "installed") }

func relink(w *workspace.Workspace) error {
	if err := os.RemoveAll(installedLink(w)); err != nil {
		return err
	}
	return os.Symlink(w.State(), installedLink(w))
}
