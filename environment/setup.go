package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/mogica/mogica/environment/internal/gonb"
	"github.com/mogica/mogica/environment/internal/jupyter"
	"github.com/mogica/mogica/internal/workspace"
)

// A session is a checkout with its kernel and Jupyter ready to use.
type session struct {
	*workspace.Workspace
	jupyter *jupyter.Installation
}

// setUp does whatever part of the set-up is missing or out of date.
func setUp(ctx context.Context) (*session, error) {
	if runtime.GOOS == "windows" {
		return nil, errors.New("the Go kernel does not run on Windows itself; install WSL (wsl --install) and run this there")
	}
	w, err := workspace.Find(ctx)
	if err != nil {
		return nil, err
	}
	// One part waits mostly for the network, and the other for the compiler.
	s := &session{Workspace: w}
	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() (err error) {
		s.jupyter, err = jupyter.Ensure(ctx, w)
		return err
	})
	parts.Go(func() error { return gonb.Build(ctx, w) })
	if err := parts.Wait(); err != nil {
		return nil, err
	}
	return s, gonb.Describe(w, s.jupyter.Bin)
}

// runPython runs a module of the mogica_jupyter package to its end. The module
// gets a temporary folder of its own, so killed kernels leave nothing behind.
func (s *session) runPython(ctx context.Context, adjust func(*exec.Cmd), module string, args ...string) error {
	tmp, err := os.MkdirTemp("", "mogica-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(tmp) }()
	cmd := s.jupyter.Module(ctx, "mogica_jupyter."+module, args...)
	cmd.Env = append(cmd.Env, "TMPDIR="+tmp)
	if adjust != nil {
		adjust(cmd)
	}
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return errReported
	}
	return err
}
