//go:build !amd64 || purego

package kernel

func bestPath() instructionSet { return pureGo }
