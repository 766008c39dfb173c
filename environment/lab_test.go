package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestLabView(t *testing.T) {
	dir := t.TempDir()
	checkout, own := filepath.Join(dir, "mogica"), filepath.Join(dir, "mogica work")
	notebook := filepath.Join(own, "try #1.ipynb")
	if err := os.Mkdir(own, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(notebook, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ target, root, page string }{
		{filepath.Join(checkout, "notebooks", "start.ipynb"), checkout, "/lab/tree/notebooks/start.ipynb"},
		{own, own, "/lab"},
		{notebook, own, "/lab/tree/try%20%231.ipynb"},
	} {
		root, page, err := labView(checkout, c.target)
		if err != nil || root != c.root || page != c.page {
			t.Errorf("%s: got %s, %s, %v; want %s, %s", c.target, root, page, err, c.root, c.page)
		}
	}
}
