// Package migrations moves histories from chat apps, libraries, coding agents
// and a team's own tables into a store.
//
// A conversation becomes what its tool would send to the model on resume.
// Abandoned branches and turns that a summary replaced are stored too, and stay
// out of exports. Calls get canonical ids and keep their raw ones.
//
// Sources are only read. Each conversation goes in whole or not at all, and
// input that is already stored changes nothing, so a run is safe to repeat.
package migrations

import (
	"errors"
	"fmt"
)

// ErrIncomplete is wrapped by the error of a migration that ran to its end, but
// could not take some of its input. All the rest is stored.
var ErrIncomplete = errors.New("some input was not migrated")

// Problem is a failure or a warning, with its place in the input.
type Problem struct {
	File string // empty for [MigrateRows]
	Line int    // or the row's number; from 1, and zero if it is about the whole file
	Err  error
}

// Error names the place, and then the cause.
func (p *Problem) Error() string {
	switch {
	case p.Line == 0 && p.File == "":
		return p.Err.Error()
	case p.Line == 0:
		return fmt.Sprintf("%s: %v", p.File, p.Err)
	case p.File == "":
		return fmt.Sprintf("row %d: %v", p.Line, p.Err)
	}
	return fmt.Sprintf("%s: line %d: %v", p.File, p.Line, p.Err)
}

// Unwrap returns the cause.
func (p *Problem) Unwrap() error { return p.Err }
