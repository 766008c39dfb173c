package bundled

// must unwraps the result of decoding an embedded file. The files cannot change
// and the tests decode them all, so an error means that the build is broken.
func must[T any](v T, err error) T {
	if err != nil {
		panic("bundled: " + err.Error())
	}
	return v
}
