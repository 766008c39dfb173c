package runner

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/cpu"
)

// variant is one way to run the Go side.
type variant struct {
	path  string
	cores int
}

// availablePaths returns the code paths that this processor can take, fastest first.
func availablePaths() []string {
	var paths []string
	if cpu.X86.HasAVX512F {
		paths = append(paths, "avx512")
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		paths = append(paths, "avx2")
	}
	return append(paths, "purego")
}

// variants returns every pairing of the paths and cores asked for.
func (o Options) variants() ([]variant, error) {
	available, all := availablePaths(), runtime.GOMAXPROCS(0)
	paths := cmp.Or(o.Paths, available[0])
	if o.All && o.Paths == "" {
		paths = strings.Join(available, ",")
	}
	counts := cmp.Or(o.Cores, strconv.Itoa(all))
	if o.All && o.Cores == "" && all > 1 {
		counts += ",1"
	}
	var variants []variant
	for path := range strings.SplitSeq(paths, ",") {
		if !slices.Contains(available, path) {
			return nil, fmt.Errorf("this processor has no path %q; it has %s", path, strings.Join(available, ", "))
		}
		for count := range strings.SplitSeq(counts, ",") {
			cores, err := strconv.Atoi(count)
			if err != nil || cores < 1 || cores > all {
				return nil, fmt.Errorf("-cores takes numbers from 1 to %d, not %q", all, count)
			}
			variants = append(variants, variant{path, cores})
		}
	}
	return variants, nil
}

// environment returns the settings that make a worker take this variant. The
// pure-Go path also needs a build of its own.
func (v variant) environment() []string {
	settings := []string{"GOMAXPROCS=" + strconv.Itoa(v.cores), "GODEBUG="}
	if v.path == "avx2" {
		settings[1] += "cpu.avx512f=off"
	}
	return settings
}
