// Package names makes the names of channels distinct, and looks them up.
package names
