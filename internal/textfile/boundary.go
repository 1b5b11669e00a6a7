package textfile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
)

const space = " \t\r\n"

var (
	errBroken   = errors.New("invalid JSON")
	errTurnSize = fmt.Errorf("%w: a message is over the limit of %d MiB", stored.ErrTooLarge, stored.MaxTurnSize>>20)
)

// IsLimit reports whether err is that of a value which is too large or too deeply nested.
func IsLimit(err error) bool {
	return errors.Is(err, stored.ErrTooLarge) || errors.Is(err, jsonx.ErrTooDeep)
}

// A boundary finds the end of an object or a list that arrives in pieces, and
// enforces the limits on the way.
//
// It follows only quotes and brackets, which is enough to notice a line that was cut.
// Every value is parsed afterwards, and jsontext here would validate it a second time:
// see BenchmarkValues.
type boundary struct {
	depth    int
	previous byte // the last byte outside strings that is no white space
	inString bool
	escaped  bool // the next byte follows a backslash

	// Sizes and places count bytes as they would be after decoding.
	size       int
	tokenStart int // the place of the last opening bracket, comma or colon

	// A message is an element of the outermost list. A list at the top does not
	// count, as it may hold whole conversations.
	listDepth    int // zero if no such list is open
	messageStart int
}

// found reports whether the value has ended.
func (b *boundary) found() bool { return b.depth == 0 }

// scan returns how much of the next piece belongs to the value.
func (b *boundary) scan(text string) (int, error) {
	for i := 0; i < len(text); {
		if b.inString {
			n, err := b.scanString(text[i:])
			i += n
			if err != nil {
				return i, err
			}
			continue
		}
		c := text[i]
		i++
		b.size++
		switch c {
		case ' ', '\t', '\r', '\n':
			continue
		case '"':
			b.inString = true
		case '{', '[':
			if err := b.open(c); err != nil {
				return i, err
			}
		case '}', ']':
			if b.depth == b.listDepth {
				b.listDepth = 0
			}
			b.depth--
			if b.found() {
				return i, nil
			}
		case ',', ':':
			b.tokenStart = b.size
			if b.depth == b.listDepth {
				b.messageStart = b.size
			}
		}
		b.previous = c
	}
	return len(text), b.checkSize()
}

func (b *boundary) checkSize() error {
	longToken := b.size-b.tokenStart > stored.MaxTurnSize
	longMessage := b.listDepth > 0 && b.size-b.messageStart > stored.MaxTurnSize
	if longToken || longMessage {
		return errTurnSize
	}
	return nil
}

func (b *boundary) open(bracket byte) error {
	valueMayStart := b.previous == ':' || b.previous == ',' || b.previous == '['
	if b.depth > 0 && !valueMayStart {
		return errBroken
	}
	b.depth++
	if b.depth > jsonx.MaxDepth {
		return jsonx.ErrTooDeep
	}
	b.tokenStart = b.size
	if bracket == '[' && b.listDepth == 0 && b.depth > 1 {
		b.listDepth = b.depth
		b.messageStart = b.size
	}
	return nil
}

// scanString passes the rest of a string, or all of text if it does not end there.
func (b *boundary) scanString(text string) (int, error) {
	end := 0
	for b.inString && end < len(text) {
		if b.escaped {
			b.escaped = false
			end++
			continue
		}
		part, _, atQuote := strings.Cut(text[end:], `"`)
		end += len(part)
		b.escaped = endsInEscape(part)
		if atQuote && !b.escaped {
			b.inString = false
			end++
		}
	}
	if i := strings.IndexByte(text[:end], '\n'); i >= 0 {
		return i, errBroken
	}
	b.size += end
	if b.size > 1<<20 { // below that, the limit is too far off for escapes to matter
		b.size -= escapeOverhead(text[:end])
	}
	return end, nil
}

// escapeOverhead estimates by how many bytes decoding shortens a part of a string.
func escapeOverhead(text string) int {
	escapes := strings.Count(text, `\`) - strings.Count(text, `\\`)
	return escapes + 3*strings.Count(text, `\u`)
}
