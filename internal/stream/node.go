package stream

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

// A node is a JSON value that grows, each step in time that does not depend on
// its size. The zero node is absent, and is not written. An operation that needs
// another kind of value replaces what was there, so no event can make one fail.
type node struct {
	kind   jsonx.Kind
	whole  *jsonx.Value // the value, until it is changed
	pieces [][]byte     // the start of a long string, which is not copied again as it grows
	text   []byte       // the rest of a string; all still escaped, so that a split surrogate pair joins up
	names  []string     // of an object's members, in order
	byName map[string]*node
	items  []*node
}

const pieceSize = 1 << 20

var (
	null        = jsonx.Must("null")
	emptyString = jsonx.Text("")
	emptyList   = jsonx.List()
	emptyObject = jsonx.Must("{}")
	assistant   = jsonx.Text("assistant")
)

func nodeOf(v *jsonx.Value) *node { return &node{kind: v.Kind(), whole: v} }

// set replaces the value; nil removes it.
func (n *node) set(v *jsonx.Value) *node {
	*n = *nodeOf(v)
	return n
}

// ensure sets the value if there is none.
func (n *node) ensure(v *jsonx.Value) *node {
	if n.kind == jsonx.Absent {
		n.set(v)
	}
	return n
}

// update sets the value, but lets no blank undo what an earlier event said.
func (n *node) update(v *jsonx.Value) {
	if !v.Empty() || v.Kind() == jsonx.Bool || n.kind <= jsonx.Null && v != nil {
		n.set(v)
	}
}

// open makes n a value of that kind that can be changed.
func (n *node) open(kind jsonx.Kind) {
	if n.kind == kind && n.whole == nil {
		return
	}
	v := n.whole
	if *n = (node{kind: kind}); v.Kind() != kind {
		return
	}
	if kind == jsonx.String {
		n.join(v)
	}
	n.extend(v)
	for _, member := range v.Members() {
		n.at(member.Name).set(member)
	}
}

// at follows a path of members, adding those that are missing.
func (n *node) at(path ...string) *node {
	for _, name := range path {
		n.open(jsonx.Object)
		if n.byName[name] == nil {
			if n.byName == nil {
				n.byName = map[string]*node{}
			}
			n.names, n.byName[name] = append(n.names, name), &node{}
		}
		n = n.byName[name]
	}
	return n
}

// has reports whether n has a member of that name.
func (n *node) has(name string) bool { return n.kind == jsonx.Object && n.at(name).kind > jsonx.Null }

// overlay updates n's members from those of v, less the ones named.
func (n *node) overlay(v *jsonx.Value, except ...string) {
	for _, member := range v.Members() {
		if !slices.Contains(except, member.Name) {
			n.at(member.Name).update(member)
		}
	}
}

// merge is overlay, but appends to the members that are named, and to lists.
func (n *node) merge(v *jsonx.Value, joined ...string) {
	for _, member := range v.Members() {
		switch {
		case member.Kind() == jsonx.Array:
			n.at(member.Name).extend(member)
		case slices.Contains(joined, member.Name):
			n.at(member.Name).join(member)
		default:
			n.at(member.Name).update(member)
		}
	}
}

// join appends to a string. Any other value is an update.
func (n *node) join(v *jsonx.Value) {
	if v.Kind() != jsonx.String {
		n.update(v)
		return
	}
	n.open(jsonx.String)
	quoted := v.JSON()
	if len(n.text) > pieceSize {
		n.pieces, n.text = append(n.pieces, n.text), nil
	}
	n.text = append(n.text, quoted[1:len(quoted)-1]...)
}

// push adds an item to a list.
func (n *node) push(v *jsonx.Value) *node {
	n.open(jsonx.Array)
	n.items = append(n.items, nodeOf(v))
	return n.items[len(n.items)-1]
}

// extend adds the items of v, if it is a list.
func (n *node) extend(v *jsonx.Value) {
	if v.Kind() == jsonx.Array {
		n.open(jsonx.Array)
	}
	for _, item := range v.Items() {
		n.push(item)
	}
}

// last returns the last item of a list, or nil.
func (n *node) last() *node {
	if n.open(jsonx.Array); len(n.items) == 0 {
		return nil
	}
	return n.items[len(n.items)-1]
}

// slot returns the item at an index that a stream gave. An index past the end
// adds one item, however far past it is.
func (n *node) slot(index int) *node {
	if n.open(jsonx.Array); 0 <= index && index < len(n.items) {
		return n.items[index]
	}
	return n.push(emptyObject)
}

func (n *node) str() string {
	if n.whole != nil {
		return n.whole.Str()
	}
	return jsonx.Unescape(string(n.appendText(nil)))
}

// empty reports whether n is absent, null, "", [] or {}.
func (n *node) empty() bool {
	return n.whole.Empty() && len(n.text)+len(n.pieces)+len(n.items)+len(n.names) == 0
}

// settleArguments turns a call's joined arguments into the object that they
// spell. Unfinished ones stay a string; none at all are {} if the call is finished.
func (n *node) settleArguments(finished bool) {
	if n.kind != jsonx.String && !n.empty() {
		return
	}
	v, _ := jsonx.ParseString(n.str())
	switch {
	case v.Kind() == jsonx.Object:
		n.set(v)
	case n.empty() && finished:
		n.set(emptyObject)
	case n.empty():
		n.set(emptyString)
	}
}

// settleBase64 makes one encoding of joined pieces that were each padded.
func (n *node) settleBase64() {
	rest := n.str()
	if !strings.Contains(strings.TrimRight(rest, "="), "=") {
		return
	}
	var data []byte
	for rest != "" {
		_, padding, _ := strings.Cut(rest, "=")
		end := len(rest) - len(strings.TrimLeft(padding, "="))
		var err error
		if data, err = base64.StdEncoding.AppendDecode(data, []byte(rest[:end])); err != nil {
			return
		}
		rest = rest[end:]
	}
	n.set(jsonx.Text(base64.StdEncoding.EncodeToString(data)))
}

func (n *node) append(dst []byte) []byte {
	switch {
	case n.whole != nil || n.kind == jsonx.Absent:
		return n.whole.Append(dst)
	case n.kind == jsonx.String:
		return append(n.appendText(append(dst, '"')), '"')
	case n.kind == jsonx.Array:
		dst = append(dst, '[')
		for _, item := range n.items {
			dst = append(item.append(dst), ',')
		}
		return closeWith(dst, ']')
	}
	dst = append(dst, '{')
	for _, name := range n.names {
		if member := n.byName[name]; member.kind != jsonx.Absent {
			dst = append(member.append(append(append(dst, jsonx.QuoteExact(name)...), ':')), ',')
		}
	}
	return closeWith(dst, '}')
}

func (n *node) appendText(dst []byte) []byte {
	for _, piece := range n.pieces {
		dst = append(dst, piece...)
	}
	return append(dst, n.text...)
}

// size is about the length of n as JSON.
func (n *node) size() int {
	size := 2 + len(n.whole.JSON()) + len(n.text)
	for _, piece := range n.pieces {
		size += len(piece)
	}
	for _, item := range n.items {
		size += item.size()
	}
	for name, member := range n.byName {
		size += 2 + len(name) + member.size()
	}
	return size
}

func closeWith(dst []byte, bracket byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, bracket)
}
