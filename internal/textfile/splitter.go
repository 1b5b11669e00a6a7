package textfile

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/histstore/histstore/internal/stored"
)

const (
	// Files that were joined have byte order marks between their values.
	byteOrderMark = "\uFEFF"
	// DOS tools end a file with Ctrl-Z.
	controlZ = "\x1a"
	// padding is what may follow a torn line. A crash can leave zeros.
	padding = space + "\x00"
	// excerptSize is how far ahead a splitter looks at text that is no value.
	excerptSize = 24
)

// A splitter cuts text into objects and lists, and finds its place again after a bad one.
type splitter struct {
	buffer
	separators string // the bytes that may stand between values
	onePerLine bool   // the last good value stood on one line
	// streams, if not nil, says by its first element whether a list is yielded element by element.
	streams func(first Value) bool
}

func (s *splitter) each(yield func(Value, error) bool) {
	for s.skipSeparators() {
		v := Value{Line: s.line}
		isList, err := s.opensList()
		if isList {
			if !s.elements(yield) {
				return
			}
			continue
		}
		if err == nil {
			v, err = s.value()
		}
		if err != nil && !IsLimit(err) {
			v.Text += s.restOfLine()
		}
		if err != nil && s.rest == "" && s.failure() != nil {
			break // the value is cut because reading failed, and that is the error to report
		}
		if !yield(v, err) {
			return
		}
		if err != nil {
			s.skipToNextValue()
		}
	}
	if err := s.failure(); err != nil {
		yield(Value{Line: s.line}, err)
	}
}

// skipSeparators passes what lies between values, and reports whether anything follows.
func (s *splitter) skipSeparators() bool {
	for s.fill() {
		s.take(len(s.rest) - len(strings.TrimLeft(s.rest, s.separators)))
		switch {
		case s.rest == "":
		case strings.HasPrefix(s.rest, controlZ):
			s.take(len(controlZ))
		case s.rest[0] == byteOrderMark[0] && s.peek(len(byteOrderMark)) == byteOrderMark:
			s.take(len(byteOrderMark))
		default:
			return true
		}
	}
	return false
}

func opensValue(text string) bool {
	return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")
}

// value takes the next value.
func (s *splitter) value() (Value, error) {
	if !opensValue(s.rest) {
		return Value{Line: s.line}, &Error{s.line, s.notValue()}
	}
	v, ended, err := s.scan()
	if err != nil {
		return v, err
	}
	if !ended {
		return s.unfinished(v)
	}
	if s.line == v.Line && s.lineGoesOn() {
		// In a torn line, a bracket of a string can seem to end the value.
		if _, err := v.Parse(); err != nil {
			return v, err
		}
	}
	s.onePerLine = s.line == v.Line
	return v, nil
}

// scan takes the text of the value that begins here, to its end or to where it breaks off. It fails only at a limit.
func (s *splitter) scan() (v Value, ended bool, err error) {
	v.Line = s.line
	var end boundary
	var parts []string
	size := 0
	for s.fill() {
		n, err := end.scan(s.rest)
		parts = append(parts, s.take(n))
		size += n
		if size > maxValue {
			err = errValueSize
		}
		if IsLimit(err) {
			// The start may say whose value this is. The first part alone can be one byte.
			v.Text = strings.Join(parts[:min(2, len(parts))], "")
			return v, false, &Error{v.Line, err}
		}
		if err != nil || end.found() {
			break
		}
	}
	v.Text = strings.Join(parts, "")
	return v, end.found(), nil
}

// lineGoesOn reports whether there is more on this line, which begins no value.
func (s *splitter) lineGoesOn() bool {
	next := strings.TrimLeft(s.peek(excerptSize), " \t")
	return next != "" && !opensValue(next) && !strings.ContainsAny(next[:1], s.separators)
}

// restOfLine takes what is left of a bad line, unless that is more than a message can be.
func (s *splitter) restOfLine() string {
	var rest strings.Builder
	for s.fill() && rest.Len() <= stored.MaxTurnSize {
		part, _, atEnd := strings.Cut(s.rest, "\n")
		rest.WriteString(s.take(len(part)))
		if atEnd {
			break
		}
	}
	return rest.String()
}

// notValue explains text that begins no object or list.
func (s *splitter) notValue() error {
	if s.rest[0] == 0 && s.onePerLine && s.onlyPaddingLeft() {
		return ErrTorn
	}
	return fmt.Errorf("%w, not %q", ErrNotJSON, s.excerpt())
}

// excerpt returns the start of what follows, for a message.
func (s *splitter) excerpt() string {
	start, _, _ := strings.Cut(s.peek(excerptSize), "\n")
	return strings.TrimSpace(start)
}

// unfinished explains a value that did not end, and puts back the later values
// that were taken for part of it.
func (s *splitter) unfinished(v Value) (Value, error) {
	end := s.endOfOwnLines(v.Text)
	s.putBack(v.Text[end:])
	v.Text = v.Text[:end]
	_, err := Value{strings.TrimRight(v.Text, padding), v.Line}.Parse()
	switch {
	case err == nil:
		return v, &Error{v.Line, errBroken}
	case s.onePerLine && errors.Is(err, io.ErrUnexpectedEOF) && s.onlyPaddingLeft():
		return v, &Error{v.Line, ErrTorn}
	}
	return v, err
}

// endOfOwnLines returns the index of the first line feed in text after which
// another value may begin, or else the length of text.
func (s *splitter) endOfOwnLines(text string) int {
	for i := range len(text) {
		if text[i] == '\n' && s.mayBeginValue(text[i+1:]) {
			return i
		}
	}
	return len(text)
}

// mayBeginValue reports whether a line can begin a value. In a pretty-printed file
// only one that is not indented can.
func (s *splitter) mayBeginValue(line string) bool { return s.onePerLine || opensValue(line) }

// skipToNextValue moves to the next line that can begin a value.
func (s *splitter) skipToNextValue() {
	for s.fill() {
		i := strings.IndexByte(s.rest, '\n')
		if i < 0 {
			s.take(len(s.rest))
			continue
		}
		s.take(i + 1)
		if s.mayBeginValue(s.peek(1)) {
			return
		}
	}
}
