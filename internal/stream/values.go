package stream

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
)

// nextValue reads an event that is a JSON object by itself, or in a JSON array.
func (s *source) nextValue() (Event, error) {
	first, err := s.skip(" \t\r\n,")
	switch {
	case err != nil && s.framing == array:
		return Event{}, broken(err)
	case err != nil:
		return Event{}, ended(err)
	case first == ']' && s.framing == array:
		return Event{}, errEnd
	case first != '{':
		return Event{}, s.notJSON("[")
	}
	return s.object()
}

// object reads up to the brace that closes the next JSON object.
func (s *source) object() (Event, error) {
	in := &lender{source: s}
	s.decoder.Reset(in, jsonx.Lenient)
	value, err := s.decoder.ReadValue()
	unread := s.decoder.UnreadBuffer()
	if err == nil {
		s.discard(in.lent - len(unread))
		return s.parse("", bytes.Clone(value))
	}
	if in.err == nil {
		return s.parse("", aroundFault(unread, in, err))
	}
	if !errors.Is(in.err, stored.ErrTooLarge) {
		if _, err := s.parse("", unread); errors.Is(err, jsonx.ErrTooDeep) {
			return Event{}, err // the decoder's own limit is higher
		}
	}
	return Event{}, broken(in.err)
}

// A lender shows the source's bytes to a JSON decoder, which reads ahead. It consumes
// them only when the decoder asks for more, so those after the value stay in the source.
type lender struct {
	source *source
	lent   int // bytes shown, but not consumed
	err    error
}

func (l *lender) Read(p []byte) (int, error) {
	l.source.discard(l.lent)
	var chunk []byte
	chunk, l.err = l.source.buffered()
	l.lent = copy(p, chunk)
	return l.lent, l.err
}

// aroundFault returns a text up to where it stops being JSON, and a little more from rest.
// That is the same however the bytes arrived, and so is the message about it.
func aroundFault(text []byte, rest io.Reader, fault error) []byte {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](fault)
	if !ok {
		return text
	}
	all := io.MultiReader(bytes.NewReader(text), rest)
	text, _ = io.ReadAll(io.LimitReader(all, syntax.ByteOffset+excerptSize)) // what could be read will do
	return text
}
