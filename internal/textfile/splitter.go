package textfile

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	// Files that were joined have byte order marks between their values.
	byteOrderMark = "\uFEFF"
	// DOS tools end a file with Ctrl-Z.
	controlZ = "\x1a"
	// padding is what may follow a torn line. A crash can leave zeros.
	padding = space + "\x00"
)

// A splitter cuts text into objects and lists, and finds its place again after a bad one.
type splitter struct {
	buffer
	separators string // the bytes that may stand between values
	onePerLine bool   // the last good value stood on one line
}

func (s *splitter) each(yield func(Value, error) bool) {
	for s.skipSeparators() {
		v, err := s.value()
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
	v := Value{Line: s.line}
	if !opensValue(s.rest) {
		return v, &Error{v.Line, s.notValue()}
	}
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
			return v, &Error{v.Line, err}
		}
		if err != nil || end.found() {
			break
		}
	}
	v.Text = strings.Join(parts, "")
	if !end.found() {
		return s.unfinished(v)
	}
	s.onePerLine = s.line == v.Line
	return v, nil
}

// notValue explains text that begins no object or list.
func (s *splitter) notValue() error {
	if s.rest[0] == 0 && s.onePerLine && s.onlyPaddingLeft() {
		return ErrTorn
	}
	start, _, _ := strings.Cut(s.peek(24), "\n")
	return fmt.Errorf("%w, not %q", ErrNotJSON, strings.TrimSpace(start))
}

// unfinished explains a value that did not end, and puts back the later values
// that were taken for part of it.
func (s *splitter) unfinished(v Value) (Value, error) {
	end := s.endOfOwnLines(v.Text)
	s.putBack(v.Text[end:])
	v.Text = strings.TrimRight(v.Text[:end], padding)
	_, err := v.Parse()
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
