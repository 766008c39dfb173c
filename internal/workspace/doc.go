// Package workspace locates the checkout, its Go toolchain and the cache that
// the launcher and the benchmarks share, and installs pinned environments there.
package workspace
