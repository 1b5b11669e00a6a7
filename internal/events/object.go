package events

import "github.com/histstore/histstore/internal/jsonx"

// An objectScanner follows a call's arguments piece by piece, to see where their object closes.
type objectScanner struct {
	closed   bool
	freeText bool // they begin with something else
	depth    int
	inString bool
	escaped  bool // the last byte was a backslash in a string
}

// scan returns a piece up to the end of the object, and without the space between tokens if compact is set.
func (o *objectScanner) scan(piece string, compact bool) string {
	if o.freeText {
		return piece
	}
	kept := make([]byte, 0, len(piece))
	for i := 0; i < len(piece) && !o.closed; i++ {
		c := piece[i]
		switch {
		case o.escaped:
			o.escaped = false
		case o.inString:
			o.escaped = c == '\\'
			o.inString = c != '"'
		case c == ' ' || c == '\t' || c == '\r' || c == '\n':
			if compact {
				continue
			}
		case c == '{':
			o.depth++
		case o.depth == 0:
			o.freeText = true
			return piece
		case c == '}':
			o.depth--
			o.closed = o.depth == 0
		case c == '"':
			o.inString = true
		}
		kept = append(kept, c)
	}
	return jsonx.View(kept)
}
