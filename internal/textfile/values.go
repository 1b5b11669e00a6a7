package textfile

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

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
// A bad value comes with an [*Error] and as much of its text as was kept, and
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
		s := scanner{in: text, line: 1}
		s.each(space, yield)
	}
}

// Elements is [Values] for the elements of a list.
func (v Value) Elements() iter.Seq2[Value, error] {
	return func(yield func(Value, error) bool) {
		s := scanner{rest: v.Text[1 : len(v.Text)-1], line: v.Line, err: io.EOF}
		s.each(space+",", yield)
	}
}

type scanner struct {
	in   io.Reader
	buf  []byte
	err  error  // of in
	rest string // read, and not yet scanned
	line int    // of rest

	byLine bool // the last good value stood on one line
}

// fill reports whether there is more text in rest.
func (s *scanner) fill() bool {
	for s.rest == "" && s.err == nil {
		s.read()
	}
	return s.rest != ""
}

func (s *scanner) read() {
	if s.buf == nil {
		s.buf = make([]byte, 64<<10)
	}
	var n int
	n, s.err = s.in.Read(s.buf)
	s.rest += string(s.buf[:n])
}

// peek returns the next n bytes, or as many as there are.
func (s *scanner) peek(n int) string {
	for len(s.rest) < n && s.err == nil {
		s.read()
	}
	return s.rest[:min(n, len(s.rest))]
}

func (s *scanner) take(n int) string {
	text := s.rest[:n]
	s.rest, s.line = s.rest[n:], s.line+strings.Count(text, "\n")
	return text
}

func (s *scanner) failure() error {
	if s.err == io.EOF { //nolint:errorlint // a Reader returns io.EOF itself
		return nil
	}
	return s.err
}

func (s *scanner) each(between string, yield func(Value, error) bool) {
	for s.skip(between) {
		v, err := s.value()
		if err != nil && s.rest == "" && s.failure() != nil {
			break
		}
		if !yield(v, err) {
			return
		}
		if err != nil {
			s.resume()
		}
	}
	if err := s.failure(); err != nil {
		yield(Value{Line: s.line}, err)
	}
}

// skip passes what lies between values, and reports whether one follows. Files
// that were joined have byte order marks there, and DOS tools end with Ctrl-Z.
func (s *scanner) skip(between string) bool {
	for s.fill() {
		s.take(len(s.rest) - len(strings.TrimLeft(s.rest, between)))
		switch {
		case s.rest == "":
		case s.rest[0] == '\x1a':
			s.take(1)
		case s.rest[0] == byteOrderMark[0] && s.peek(len(byteOrderMark)) == byteOrderMark:
			s.take(len(byteOrderMark))
		default:
			return true
		}
	}
	return false
}

func (s *scanner) value() (Value, error) {
	v := Value{Line: s.line}
	if c := s.rest[0]; c != '{' && c != '[' {
		if c == 0 && s.byLine && s.atEnd() { // a crash can leave zeros
			return v, &Error{v.Line, ErrTorn}
		}
		start, _, _ := strings.Cut(s.peek(24), "\n")
		return v, &Error{v.Line, fmt.Errorf("%w, not %q", ErrNotJSON, strings.TrimSpace(start))}
	}
	var shape shape
	var parts []string
	for size := 0; s.fill(); {
		n, err := shape.scan(s.rest)
		parts = append(parts, s.take(n))
		if size += n; size > maxValue {
			err = errValueSize
		}
		if isLimit(err) {
			v.Text = parts[0]
			return v, &Error{v.Line, err}
		}
		if err != nil || shape.depth == 0 {
			break
		}
	}
	if v.Text = strings.Join(parts, ""); shape.depth > 0 {
		return s.broken(v)
	}
	s.byLine = s.line == v.Line
	return v, nil
}

// broken explains a value that did not end, and gives back the lines after it
// that it swallowed.
func (s *scanner) broken(v Value) (Value, error) {
	for at := 0; ; at++ {
		i := strings.IndexByte(v.Text[at:], '\n')
		if i < 0 {
			break
		}
		if at += i; s.begins(v.Text[at+1:]) {
			s.rest, s.line = v.Text[at:]+s.rest, s.line-strings.Count(v.Text[at:], "\n")
			v.Text = v.Text[:at]
			break
		}
	}
	v.Text = strings.TrimRight(v.Text, space+"\x00")
	_, err := v.Parse()
	if s.byLine && errors.Is(err, io.ErrUnexpectedEOF) && s.atEnd() {
		err = &Error{v.Line, ErrTorn}
	}
	if err == nil {
		err = &Error{v.Line, errBroken}
	}
	return v, err
}

// begins reports whether a line can begin a value. In a pretty-printed file
// only one that is not indented can.
func (s *scanner) begins(line string) bool {
	return s.byLine || line != "" && (line[0] == '{' || line[0] == '[')
}

func (s *scanner) atEnd() bool {
	const window = 1 << 20
	for strings.TrimLeft(s.rest, space+"\x00") == "" && len(s.rest) < window {
		if s.err != nil {
			return true
		}
		s.read()
	}
	return false
}

// resume moves to the next line that can begin a value.
func (s *scanner) resume() {
	for s.fill() {
		i := strings.IndexByte(s.rest, '\n')
		if i < 0 {
			s.take(len(s.rest))
		} else if s.take(i + 1); s.begins(s.peek(1)) {
			return
		}
	}
}
