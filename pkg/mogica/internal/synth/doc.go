// Package synth draws seeded sources and mixing matrices for tests.
package synth
