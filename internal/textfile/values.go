package textfile

import (
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/histstore/histstore/internal/jsonx"
)

var (
	// ErrTorn is the cause of a last line that was not written to its end,
	// after at least one that was.
	ErrTorn = errors.New("the last line is cut short")
	// ErrNotJSON is the cause of text that begins no object or list.
	ErrNotJSON = errors.New("invalid JSON: want an object or a list")
)

// Value is the text of an object or a list. Its brackets balance; whether it is
// valid shows when it is parsed.
type Value struct {
	Text string
	Line int // where it begins, from 1
}

// Error is a fault in one value. The values after it can still be read.
type Error struct {
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

func (e *Error) Unwrap() error { return e.Err }

// Parse parses v. Its error is an [*Error].
func (v Value) Parse() (*jsonx.Value, error) {
	parsed, err := jsonx.ParseString(v.Text)
	if syntax, ok := errors.AsType[*jsonx.SyntaxError](err); ok {
		return nil, &Error{v.Line + syntax.Line - 1, fmt.Errorf("%w (column %d)", syntax.Err, syntax.Column)}
	}
	return parsed, err
}

// Values yields the objects and lists in r, whether they stand one on a line,
// are pretty-printed or run together. It holds one in memory at a time.
//
// A bad value comes with an [*Error] and its text to the end of the line, and
// reading goes on at the next line that can begin one. Any other error is the last.
// Nesting past [jsonx.MaxDepth], and a string or a message past stored.MaxTurnSize, are
// refused before the rest of the line is read.
func Values(r io.Reader) iter.Seq2[Value, error] {
	return func(yield func(Value, error) bool) {
		text, err := NewReader(r)
		if err != nil {
			yield(Value{}, err)
			return
		}
		Stream(text, nil)(yield)
	}
}

// Stream is [Values] for the text that [NewReader] gives. Of a list whose first element passes a test it yields the elements,
// and never holds the list. A fault that hides where an element ends is the last error, and wraps [ErrBrokenList].
func Stream(text io.Reader, streams func(first Value) bool) iter.Seq2[Value, error] {
	return func(yield func(Value, error) bool) {
		s := splitter{buffer: buffer{in: text, line: 1}, separators: space, streams: streams}
		s.each(yield)
	}
}

// Elements is [Values] for the elements of a list.
func (v Value) Elements() iter.Seq2[Value, error] {
	return func(yield func(Value, error) bool) {
		inside := buffer{rest: v.Text[1 : len(v.Text)-1], line: v.Line, err: io.EOF}
		s := splitter{buffer: inside, separators: space + ","}
		s.each(yield)
	}
}
