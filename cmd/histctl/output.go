package main

import (
	"os"
	"path/filepath"
)

// createOutput creates or empties the file that a flag names.
func createOutput(flag, path string, inUse ...string) (*os.File, error) {
	if path == "-" {
		return nil, usagef("%s needs a file, as stdout is in use", flag)
	}
	for _, other := range inUse {
		if sameFile(path, other) {
			return nil, usagef("%s would overwrite %s", flag, other)
		}
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	return f, fileError(path, err)
}

func sameFile(a, b string) bool {
	if a == b {
		return true
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// within reports whether path is dir, or below it.
func within(path, dir string) bool {
	path, err := filepath.Abs(path)
	if err != nil {
		return false
	}
	for !sameFile(path, dir) {
		parent := filepath.Dir(path)
		if parent == path {
			return false
		}
		path = parent
	}
	return true
}
