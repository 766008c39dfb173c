package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// course runs one step of the instructor's or the student's path. All but
// formgrader drive nbgrader, and are in the Python package mogica_jupyter.course.
func course(ctx context.Context, args []string) error {
	if len(args) > 0 && args[0] == "formgrader" {
		return formgrader(ctx, args[1:])
	}
	s, err := setUp(ctx)
	if err != nil {
		return err
	}
	return s.runPython(ctx, nil, "course", args...)
}

// formgrader opens nbgrader's pages for marking by hand.
func formgrader(ctx context.Context, args []string) error {
	flags := newFlags("Usage: go run ./environment course formgrader [options] COURSE")
	server := serverFlags(flags)
	operands := parse(flags, args)
	if len(operands) != 1 {
		return errors.New("give the course's folder: go run ./environment course formgrader COURSE")
	}
	root, err := filepath.Abs(operands[0])
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(root, "nbgrader_config.py")); err != nil {
		return fmt.Errorf("%s is not a course; make one with: go run ./environment course create", operands[0])
	}
	s, err := setUp(ctx)
	if err != nil {
		return err
	}
	return server.serve(ctx, s, root, "/formgrader")
}
