// Package fma is a loop of multiply-adds that touches no memory. It shows the
// processor's peak, and how much a second core can add.
package fma
