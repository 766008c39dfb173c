// Package expect compares a student's result with the right one, in the checks
// of an assignment. A mismatch stops the test with a sentence that says what
// the student computed and what it should be:
//
//	expect.Near(t, "the sum of your weights", sum, 1, 1e-9)
//	// the sum of your weights is 1.7; it should be 1
//
// A value matches when it is within tol of the right one, absolutely or
// relatively. NaN matches nothing.
package expect
