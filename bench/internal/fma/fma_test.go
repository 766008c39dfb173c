package fma

import "testing"

func TestRunDoesAllTheWork(t *testing.T) {
	if got := Run(1000*perRound, 3); got != 3000*perRound {
		t.Errorf("did %v multiply-adds, want %d", got, 3000*perRound)
	}
}
