// Package runner runs suites. The code path and the number of cores are fixed
// when a process starts, so each suite runs in a fresh worker process for each.
package runner
