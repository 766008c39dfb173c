// Package gonb builds the GoNB kernel and describes it to Jupyter, set up so
// that cells import the checkout with no set-up cell and no network.
package gonb
