package viz

import (
	"flag"
	"testing"
)

func TestMain(m *testing.M) {
	Check(flag.Set("rapid.seed", "1")) // -rapid.seed on the command line still wins.
	m.Run()
}
