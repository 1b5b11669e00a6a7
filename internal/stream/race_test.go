//go:build race

package stream

// The race detector slows the exhaustive tests twentyfold, and they start no goroutine.
func init() { exhaustive = false }
