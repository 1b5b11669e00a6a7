package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// The garbage collector's defaults suit a process that lives long. Two commands that people wait for do better with others.

// collectLessOften lets the heap grow to five times what is live, unless the user has chosen. A search
// keeps so little that the collector would otherwise run every few milliseconds, for a tenth of its time.
func collectLessOften() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
}

// putOffCollecting keeps the collector idle for the next 128 MiB, or until resume is called. An export needs all that it
// allocates, so a collection frees nothing, and they would take a quarter of its time. The ballast is never touched.
func putOffCollecting() (resume func()) {
	ballast := make([]byte, 128<<20)
	return func() { runtime.KeepAlive(ballast) }
}
