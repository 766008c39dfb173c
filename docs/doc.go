// Package docs holds the manual, and a test that its code compiles and its links lead somewhere.
package docs
