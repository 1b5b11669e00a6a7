package migrations

import (
	"errors"
	"fmt"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/textfile"
)

// A logReader follows the lines of one tool's log.
type logReader interface {
	line(v *jsonx.Value, number int) error
	// flush yields the conversations read so far, and starts afresh.
	flush() error
}

// log is the fileReader for any tool's log.
type log struct {
	*input
	reader logReader
}

func (l log) add(v textfile.Value) error {
	parsed, err := v.Parse()
	if err != nil {
		return l.damaged(v, err)
	}
	l.unclaimed += len(v.Text)
	return at(v.Line, l.reader.line(parsed, v.Line))
}

// damaged skips the line, as the tools do. A tool that crashed and was resumed has
// written on after its torn line.
func (l log) damaged(v textfile.Value, cause error) error {
	if textfile.IsLimit(cause) {
		return cause
	}
	p := l.problem(v.Line, cause)
	l.skip("invalid JSON")
	l.warn(p.Line, fmt.Errorf("%w; the line is skipped", p.Err))
	return nil
}

func (l log) finish() error { return l.reader.flush() }

// A session is a conversation that a logReader is building.
type session struct {
	canonical.Conversation // without its turns
	tree
	firstLine int
}

// start notes what the first line of a session says of it.
func (s *session) start(id string, line int, created *jsonx.Value) {
	s.ID = id
	s.firstLine = line
	s.Created = timeOf(created)
}

// yieldSession leaves out a session with no live turn, whose export would be empty.
func (in *input) yieldSession(s *session) {
	if len(s.turns) == 0 {
		return
	}
	if s.head == 0 {
		in.skip("session with no live turn")
		in.warn(s.firstLine, errors.New("the session is skipped: all its turns were taken back"))
		return
	}
	s.Turns = s.turns
	s.Head = s.head
	s.Source = in.tool
	in.yield(found{
		Conversation: s.Conversation,
		line:         s.firstLine,
		size:         in.unclaimed,
		branch:       s.ID != "",
	})
	in.unclaimed = 0
}
