package stream

import (
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/histstore/histstore/internal/jsonx"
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
	in := &borrower{source: s}
	s.decoder.Reset(in, jsonx.Lenient)
	_, err := s.decoder.ReadValue()
	if err == nil {
		in.keep(int(s.decoder.InputOffset()))
		return s.parse("", in.text)
	}
	if in.err == nil {
		return s.parse("", in.upToFault(err))
	}
	if _, err := s.parse("", in.text); errors.Is(err, jsonx.ErrTooDeep) {
		return Event{}, err // the decoder's own limit is higher
	}
	return Event{}, broken(in.err)
}

// A borrower shows the source's bytes to a JSON decoder, which reads ahead. It
// consumes them only once they are known to belong to the value.
type borrower struct {
	source *source
	text   []byte // all that was shown
	lent   int    // how much of that is not yet consumed
	err    error
}

func (b *borrower) Read(p []byte) (int, error) {
	b.keep(len(b.text))
	chunk, err := b.source.buffered()
	if err != nil {
		b.err = err
		return 0, err
	}
	b.lent = copy(p, chunk)
	b.text = append(b.text, chunk[:b.lent]...)
	return b.lent, nil
}

// keep consumes the text up to an offset, and gives the rest back.
func (b *borrower) keep(offset int) {
	b.source.discard(b.lent - (len(b.text) - offset))
	b.lent = 0
	b.text = b.text[:offset]
}

// upToFault returns the text up to where it stops being JSON, and a little more. That
// is the same however the bytes arrived, and so is the message about it.
func (b *borrower) upToFault(err error) []byte {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return b.text
	}
	end := int(syntax.ByteOffset) + excerptSize
	more := make([]byte, excerptSize)
	for len(b.text) < end && b.err == nil {
		_, _ = b.Read(more) // b keeps the bytes, and the error
	}
	return b.text[:min(end, len(b.text))]
}
