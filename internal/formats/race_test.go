//go:build race

package formats

// The race detector slows the exhaustive tests twentyfold, and they start no goroutine.
func init() { exhaustive = false }
