package suite

// Result is what one case measured, on one code path and number of cores.
type Result struct {
	Case    string
	Path    string // avx512, avx2 or purego
	Cores   int
	Seconds float64      `json:",omitempty"` // summed over the case's problems
	Bytes   uint64       `json:",omitempty"` // the most that one run allocated
	Peers   []Comparison `json:",omitempty"`
	Checks  []Check      `json:",omitempty"`
	Error   string       `json:",omitempty"`
}

// Comparison is a peer's side of a case.
type Comparison struct {
	Peer           string
	Seconds        float64
	Goal, PureGoal float64 `json:",omitempty"` // as in Call
	Quality        []Check `json:",omitempty"`
}

// Check is a measured statement, and whether it meets its goal.
type Check struct {
	Text string
	Met  bool
}
