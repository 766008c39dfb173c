// Package workspace locates the checkout, its Go toolchain and the launcher's
// cache, and runs set-up steps with progress and under a lock.
package workspace
