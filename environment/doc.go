// Environment sets up Jupyter with a Go kernel that imports this checkout,
// and starts it. Run it from the checkout:
//
//	go run ./environment [folder or notebook]   open JupyterLab
//	go run ./environment run [notebook…]        execute notebooks and write HTML
//	go run ./environment test                   run the Go tests and every notebook
//	go run ./environment install                register the kernel with your own Jupyter
//	go run ./environment course …               set and grade assignments
//
// It does not import the library, so it starts even when the library does not
// build. See docs/launcher.md and docs/teaching.md.
package main
