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

func isLimit(err error) bool {
	return errors.Is(err, stored.ErrTooLarge) || errors.Is(err, jsonx.ErrTooDeep)
}

// A shape finds the end of an object or a list that arrives in pieces. It follows
// only quotes and brackets, which is many times faster than parsing, and enough
// to notice a line that was cut.
type shape struct {
	depth   int
	last    byte // the last byte outside strings that is no white space
	quoted  bool
	escaped bool // the piece before ended with a live backslash

	size  int // so far, as it would be decoded
	token int // size at the last bracket, comma or colon
	list  int // the depth of the outermost list below the top, if one is open
	item  int // size where its current element began
}

// scan returns how much of text belongs to the value, which is whole if depth is then zero.
func (s *shape) scan(text string) (int, error) {
	for i := 0; i < len(text); {
		if s.quoted {
			n, err := s.inString(text[i:])
			if i += n; err != nil {
				return i, err
			}
			continue
		}
		c := text[i]
		i++
		s.size++
		switch c {
		case ' ', '\t', '\r', '\n':
			continue
		case '"':
			s.quoted = true
		case '{', '[':
			if err := s.open(c); err != nil {
				return i, err
			}
		case '}', ']':
			if s.depth == s.list {
				s.list = 0
			}
			if s.depth--; s.depth == 0 {
				return i, nil
			}
		case ',', ':':
			if s.token = s.size; s.depth == s.list {
				s.item = s.size
			}
		}
		s.last = c
	}
	// Messages are the elements of a list, but the top one may hold conversations.
	if s.size-s.token > stored.MaxTurnSize || s.list > 0 && s.size-s.item > stored.MaxTurnSize {
		return len(text), errTurnSize
	}
	return len(text), nil
}

func (s *shape) open(c byte) error {
	if s.depth > 0 && s.last != ':' && s.last != ',' && s.last != '[' {
		return errBroken
	}
	if s.depth++; s.depth > jsonx.MaxDepth {
		return jsonx.ErrTooDeep
	}
	if s.token = s.size; c == '[' && s.list == 0 && s.depth > 1 {
		s.list, s.item = s.depth, s.size
	}
	return nil
}

// inString passes the rest of a string, or all of text if it does not end there.
func (s *shape) inString(text string) (int, error) {
	end := 0
	for s.quoted && end < len(text) {
		if s.escaped {
			s.escaped = false
			end++
			continue
		}
		part, _, closed := strings.Cut(text[end:], `"`)
		s.escaped = (len(part)-len(strings.TrimRight(part, `\`)))%2 == 1
		if end += len(part); closed && !s.escaped {
			s.quoted = false
			end++
		}
	}
	body := text[:end]
	if i := strings.IndexByte(body, '\n'); i >= 0 {
		return i, errBroken
	}
	if s.size += end; s.size > 1<<20 { // below that, escapes are not worth counting
		s.size -= strings.Count(body, `\`) - strings.Count(body, `\\`) + 3*strings.Count(body, `\u`)
	}
	return end, nil
}
