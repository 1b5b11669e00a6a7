package migrations

import (
	"errors"
	"fmt"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/textfile"
)

// An event is what reading gives. One of its fields is set.
type event struct {
	found            *found
	warning, failure *Problem
	end              *input // a file that is finished
}

// found is a conversation, and how to store it.
type found struct {
	canonical.Conversation
	file       string
	line, size int
	branch     bool // its source can change its live branch as it grows
}

var (
	errEmpty      = errors.New("the file is empty")
	errNoMessages = formats.ErrNoMessages
	errNoHistory  = errors.New("skipped: it holds no history that can be read")
)

// input is one file being read.
type input struct {
	*reading
	name   string
	folder *folder // nil if it came alone
	tool   string  // whose log it is, once that is known

	results int // conversations and failures so far
	skipped map[string]int
	// uncounted is the bytes that have been read, and are not yet counted in the size of any conversation.
	uncounted int
	// hasLostLine says that a line of the log was not JSON.
	hasLostLine  bool
	earlier      map[string]*earlierReading // by conversation
	warnedFields map[string]bool
}

func (in *input) yield(c found) {
	in.results++
	c.file = in.name
	in.send(event{found: &c})
}

func (in *input) fail(line int, err error) {
	in.results++
	in.send(event{failure: in.problem(line, err)})
}

func (in *input) warn(line int, err error) { in.send(event{warning: in.problem(line, err)}) }

// problem places err at line, unless err names a line of its own.
func (in *input) problem(line int, err error) *Problem {
	if placed, ok := errors.AsType[*textfile.Error](err); ok {
		line, err = placed.Line, placed.Err
	}
	return &Problem{in.name, line, err}
}

// at gives an error its line.
func at(line int, err error) error {
	if _, placed := errors.AsType[*textfile.Error](err); placed || err == nil {
		return err
	}
	return &textfile.Error{Line: line, Err: err}
}

// skip counts a line or an entry that is no history.
func (in *input) skip(reason string) {
	if in.skipped == nil {
		in.skipped = map[string]int{}
	}
	in.skipped[reason]++
}

// unknown skips an entry of an unknown type. It warns once for each type, as a later version of the tool may keep history in it.
func (in *input) unknown(line int, kind string) {
	reason := fmt.Sprintf("unknown type %.40q", kind)
	in.skip(reason)
	if in.skipped[reason] == 1 {
		in.warn(line, fmt.Errorf("%s is skipped, here and below", reason))
	}
}
