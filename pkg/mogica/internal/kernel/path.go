package kernel

// instructionSet is one of the versions in which each kernel exists.
type instructionSet int

const (
	pureGo instructionSet = iota
	avx2
	avx512
)

// path is the version in use. Only tests change it.
var path = bestPath()

// Path names the version of the kernels in use: "AVX-512", "AVX2" or "pure Go".
func Path() string {
	return [...]string{pureGo: "pure Go", avx2: "AVX2", avx512: "AVX-512"}[path]
}
