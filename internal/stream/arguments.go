package stream

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/histstore/histstore/internal/events"
	"github.com/histstore/histstore/internal/jsonx"
)

// A fragment of a call's arguments should hold only what is new. Some servers send all the
// arguments so far each time, or send them once more at the end. One fragment cannot show which
// is meant: after {"a": the fragment {"a":1} may be a repeat, or the inside of {"a":{"a":1}}.
// So a node keeps both readings, and the choice is made at the end.

// JoinArguments adds a fragment of a call's arguments, and gives live what is new in it.
// [Node.SettleArguments] must follow the last.
func (n *Node) JoinArguments(fragment *jsonx.Value, live *events.Block) {
	if n.kind != jsonx.String || fragment.Kind() != jsonx.String {
		n.Join(fragment)
		live.Add(fragment)
		return
	}
	n.open(jsonx.String)
	length := n.size() - len(`""`)
	escaped := jsonx.Bytes(fragment.JSON())[1:]
	repeated := 0
	switch {
	case n.Tail() == "{}" && escaped[0] == '{': // some servers begin every call so
		*n = Node{}
	case length > 0 && len(escaped) > length && bytes.HasPrefix(escaped, n.appendText(nil)):
		*n = Node{kind: jsonx.String, repeats: append(n.repeats, length)}
		repeated = length
	}
	n.Join(fragment)
	live.AddAfter(fragment, repeated)
}

// SettleArguments makes joined arguments what [Node.Arguments] returns.
func (n *Node) SettleArguments(finished bool) {
	if n.kind != jsonx.String {
		return
	}
	settled := n.Arguments(finished)
	n.repeats = nil
	if settled != n.Str() {
		n.Set(jsonx.Must(string(jsonx.QuoteExact(settled))))
	}
}

// Arguments returns the text of a call's arguments. It is the fragments one after another, unless
// that is no JSON and they repeat themselves. finished says that no fragment is missing.
func (n *Node) Arguments(finished bool) string {
	if n.kind != jsonx.String {
		return string(n.append(nil))
	}
	text := withoutCopies(n.Str())
	if len(n.repeats) == 0 {
		return text
	}
	literal, ok := n.literalArguments()
	if !ok {
		return text
	}
	literal = withoutCopies(literal)
	onlyTextIsWhole := jsonx.Valid(text) && !jsonx.Valid(literal)
	if finished && onlyTextIsWhole {
		return text
	}
	return literal
}

// literalArguments returns the fragments one after another, if that could be JSON.
func (n *Node) literalArguments() (text string, ok bool) {
	escaped := jsonx.View(n.appendText(nil))
	var literal []byte
	checkAt := 0
	for _, length := range n.repeats {
		literal = append(literal, escaped[:length]...)
		// True repeats add up to the square of their length, so they are found out early.
		if len(literal) > checkAt {
			if !beginsJSON(jsonx.Unescape(string(literal))) {
				return "", false
			}
			checkAt = 2 * len(literal)
		}
	}
	text = jsonx.Unescape(string(literal) + escaped)
	return text, beginsJSON(text)
}

// beginsJSON reports whether a text is JSON values, of which the last may be unfinished.
func beginsJSON(text string) bool {
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsonx.Lenient)
	for {
		if _, err := decoder.ReadValue(); err != nil {
			return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		}
	}
}

// withoutCopies returns the object that a text begins with, if all that follows
// is that object again, or {}. Any other text stays as it is.
func withoutCopies(text string) string {
	if jsonx.Valid(text) {
		return text
	}
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsonx.Lenient)
	first, err := decoder.ReadValue()
	if err != nil || first.Kind() != '{' {
		return text
	}
	object := string(first)
	normal := jsonx.Normal(object)
	original := text[:decoder.InputOffset()]
	for {
		// What is left may be nothing, one more copy, or one that broke off.
		if rest := strings.TrimSpace(text[decoder.InputOffset():]); strings.HasPrefix(object, rest) {
			return original
		}
		next, err := decoder.ReadValue()
		if err != nil || string(next) != "{}" && jsonx.Normal(string(next)) != normal {
			return text
		}
	}
}
