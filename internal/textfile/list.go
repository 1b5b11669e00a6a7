package textfile

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

// ErrBrokenList is the cause of a fault in a list whose elements are being yielded. Nothing after it is read.
var ErrBrokenList = errors.New("the list is cut short or broken, and the rest of it is not read")

// maxListStart is how much white space may stand before the first element of a list that is streamed.
const maxListStart = 4 << 10

// opensList takes the bracket of a list whose elements are to be yielded, and reports whether there is one.
// Its error is that of a first element which is over a limit.
func (s *splitter) opensList() (bool, error) {
	if s.streams == nil || s.rest[0] != '[' {
		return false, nil
	}
	start := s.peek(maxListStart)
	inside := strings.TrimLeft(start[1:], space)
	if !strings.HasPrefix(inside, "{") {
		return false, nil
	}
	bracket := s.take(len(start) - len(inside))
	first, ended, err := s.scan()
	if err != nil {
		return false, err
	}
	if ended && s.streams(first) {
		s.putBack(first.Text)
		return true, nil
	}
	s.putBack(bracket + first.Text)
	return false, nil
}

// elements yields those of a list that is open, and reports whether reading goes on.
func (s *splitter) elements(yield func(Value, error) bool) bool {
	for {
		v, err := s.element()
		if err != nil {
			yield(v, s.brokenList(err))
			return false
		}
		if !yield(v, nil) {
			return false
		}
		switch next := s.nextByte(); next {
		case ",":
		case "]":
			return true
		case "":
			yield(Value{Line: s.line}, s.brokenList(io.ErrUnexpectedEOF))
			return false
		default:
			yield(Value{Line: s.line}, s.brokenList(fmt.Errorf("want a comma, not %q", next)))
			return false
		}
	}
}

func (s *splitter) element() (Value, error) {
	if !s.skipSeparators() {
		return Value{Line: s.line}, io.ErrUnexpectedEOF
	}
	if !opensValue(s.rest) {
		return Value{Line: s.line}, fmt.Errorf("want an object, not %q", s.excerpt())
	}
	v, ended, err := s.scan()
	if err != nil || ended {
		return v, err
	}
	if _, err := v.Parse(); err != nil {
		return v, err
	}
	return v, errBroken
}

// nextByte takes the next byte that is no white space, if there is one.
func (s *splitter) nextByte() string {
	if !s.skipSeparators() {
		return ""
	}
	return s.take(1)
}

// brokenList returns the error that ends a list. If reading has failed, that is the cause.
func (s *splitter) brokenList(cause error) error {
	if err := s.failure(); err != nil && s.rest == "" {
		return err
	}
	line := s.line
	if placed, ok := errors.AsType[*Error](cause); ok {
		line, cause = placed.Line, placed.Err
	}
	return &Error{line, fmt.Errorf("%w: %w", ErrBrokenList, cause)}
}
