//go:build !windows

package data

import (
	"errors"
	"io"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// replace streams a new file into the place of path, all at once or not at all.
func replace(path string, encode func(io.Writer) error) (err error) {
	file, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Cleanup()) }()
	if err := encode(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
