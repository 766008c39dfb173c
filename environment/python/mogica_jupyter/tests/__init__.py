"""Tests of running and grading notebooks, on the real kernel. `go run ./environment test` runs them."""
