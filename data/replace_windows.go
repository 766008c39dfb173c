package data

import (
	"bytes"
	"io"

	"github.com/google/renameio/v2/maybe"
)

// replace encodes the whole file before it touches path: Windows has no atomic rename.
func replace(path string, encode func(io.Writer) error) error {
	var content bytes.Buffer
	if err := encode(&content); err != nil {
		return err
	}
	return maybe.WriteFile(path, content.Bytes(), 0o666)
}
