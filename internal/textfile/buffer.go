package textfile

import (
	"io"
	"strings"
)

// A buffer holds the text that has been read and not yet taken, and counts lines.
type buffer struct {
	in      io.Reader
	scratch []byte
	err     error // of in
	rest    string
	line    int // on which rest begins
}

// fill reports whether there is more text in rest.
func (b *buffer) fill() bool {
	for b.rest == "" && b.err == nil {
		b.read()
	}
	return b.rest != ""
}

func (b *buffer) read() {
	if b.scratch == nil {
		b.scratch = make([]byte, readSize)
	}
	var n int
	n, b.err = b.in.Read(b.scratch)
	b.rest += string(b.scratch[:n])
}

// peek returns the next n bytes, or as many as there are.
func (b *buffer) peek(n int) string {
	for len(b.rest) < n && b.err == nil {
		b.read()
	}
	return b.rest[:min(n, len(b.rest))]
}

// take removes n bytes from rest, and returns them.
func (b *buffer) take(n int) string {
	text := b.rest[:n]
	b.rest = b.rest[n:]
	b.line += strings.Count(text, "\n")
	return text
}

// putBack undoes the taking of text.
func (b *buffer) putBack(text string) {
	b.rest = text + b.rest
	b.line -= strings.Count(text, "\n")
}

// onlyPaddingLeft reports whether nothing follows but white space and zero bytes.
// It looks a limited way ahead, and reports false if that does not reach the end.
func (b *buffer) onlyPaddingLeft() bool {
	const lookahead = 1 << 20
	for strings.TrimLeft(b.rest, padding) == "" && len(b.rest) < lookahead {
		if b.err != nil {
			return true
		}
		b.read()
	}
	return false
}

// failure returns the reader's error, unless it only reached its end.
func (b *buffer) failure() error {
	if b.err == io.EOF { //nolint:errorlint // a Reader returns io.EOF itself
		return nil
	}
	return b.err
}
