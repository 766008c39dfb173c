//go:build unix

package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// useTool makes a shell script the only conda tool. The environment's folder is its $5.
func useTool(t *testing.T, script string) {
	t.Helper()
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	t.Setenv("MAMBA_EXE", "")
	t.Setenv("CONDA_EXE", "")
	if script == "" {
		return
	}
	if err := os.WriteFile(filepath.Join(bin, "conda"), []byte("#!/bin/sh\nPATH=/usr/bin:/bin\n"+script), 0o755); err != nil {
		t.Fatal(err)
	}
}

func TestCondaRecoversAndThenNeedsNoTool(t *testing.T) {
	w, pins := &Workspace{Cache: filepath.Join(t.TempDir(), "a cache")}, []string{"a=1"}

	useTool(t, `mkdir "$5" && touch "$5/half" && echo "network down" && exit 1`)
	if _, err := w.Conda(t.Context(), "Test", pins); err == nil || !strings.Contains(err.Error(), "network down") {
		t.Fatalf("a failed install gave %v", err)
	}

	useTool(t, `mkdir "$5"`)
	prefix, err := w.Conda(t.Context(), "Test", pins)
	if err != nil || exists(filepath.Join(prefix, "half")) {
		t.Fatalf("the second try did not start afresh: %v", err)
	}

	useTool(t, "")
	if again, err := w.Conda(t.Context(), "Test", pins); err != nil || again != prefix {
		t.Errorf("a finished environment gave %s, %v", again, err)
	}
	if _, err := w.Conda(t.Context(), "Test", []string{"a=2"}); !errors.Is(err, ErrNoConda) {
		t.Errorf("other pins gave %v", err)
	}
}
