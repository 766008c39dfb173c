//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func bestPath() instructionSet {
	switch x := cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA:
		return pureGo
	case x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512VL:
		return avx512
	default:
		return avx2
	}
}
