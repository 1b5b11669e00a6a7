package migrations

import (
	"errors"
	"io"
)

// isCSV reports whether text that begins so is a table of separated values.
func (in *input) isCSV(_ string) bool { return false }

// readCSV returns an error that concerns the whole file, and emits all else.
func (in *input) readCSV(_ io.Reader) error { return errors.ErrUnsupported }
