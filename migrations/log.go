package migrations

import (
	"errors"
	"fmt"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/textfile"
)

// The metadata that a log gives its conversation.
const (
	toolKey      = "tool"
	directoryKey = "cwd"
)

// A logReader follows the lines of one tool's log.
type logReader interface {
	line(v *jsonx.Value, number int) error
	// current returns the id of the conversation that the latest line was of.
	current() string
	// flush yields the conversations read so far, and starts afresh.
	flush() error
}

// log is the fileReader for any tool's log.
type log struct {
	*input
	source *source
	reader logReader
}

func (l log) add(v textfile.Value) error {
	parsed, err := v.Parse()
	if err != nil {
		return l.damaged(v, err)
	}
	l.uncounted += len(v.Text)
	return at(v.Line, l.reader.line(parsed, v.Line))
}

// damaged skips the line, as the tools do. A tool that crashed and was resumed has
// written on after its torn line, and maybe on that very line.
func (l log) damaged(v textfile.Value, cause error) error {
	if textfile.IsLimit(cause) {
		return cause
	}
	p := l.problem(v.Line, cause)
	l.skip("invalid JSON")
	l.hasLostLine = true
	tail := v.Tail()
	if !l.isWholeLine(tail) || !l.mayCorrect(l.reader.current(), v.Line, timeOf(tail.Any("timestamp", "ts"))) {
		l.warn(p.Line, fmt.Errorf("%w; the line is skipped", p.Err))
		return nil
	}
	l.warn(p.Line, errors.New("the line is torn; the whole one that was written after it is read"))
	l.uncounted += len(v.Text)
	return at(v.Line, l.reader.line(tail, v.Line))
}

// isWholeLine tells a line from an object inside one. Not every line has its tool's marks.
func (l log) isWholeLine(v *jsonx.Value) bool {
	return v != nil && l.source.isLine(v) || hasAll(v, "id", "type", "timestamp")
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

func (s *session) current() string { return s.ID }

// complete gives a session's conversation its turns, and reports whether it has a live one. If not, its export would be empty.
func (in *input) complete(s *session, source string) bool {
	if len(s.turns) > 0 && s.head == 0 {
		in.skip("session with no live turn")
		in.warn(s.firstLine, errors.New("the session is skipped: all its turns were taken back"))
	}
	s.Turns = s.turns
	s.Head = s.head
	s.Source = source
	return s.head > 0
}

func (in *input) yieldSession(s *session) {
	if !in.complete(s, in.tool) {
		return
	}
	setMetadata(&s.Metadata, toolKey, in.tool)
	if err := in.markEdition(s.ID, s.Turns); err != nil {
		in.fail(s.firstLine, err)
		return
	}
	in.yield(found{
		Conversation: s.Conversation,
		line:         s.firstLine,
		size:         in.uncounted,
		branch:       s.ID != "",
	})
	in.uncounted = 0
}
