package stream

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

// A Node is a JSON value that grows, each step in time that does not depend on
// its size. The zero Node is absent, and is not written. An operation that needs
// another kind of value replaces what was there, so no event can make one fail.
type Node struct {
	kind   jsonx.Kind
	whole  *jsonx.Value // the value, until it is changed
	pieces [][]byte     // the start of a long string, which is not copied again as it grows
	text   []byte       // the rest of a string; all still escaped, so that a split surrogate pair joins up
	names  []string     // of an object's members, in order
	byName map[string]*Node
	items  []*Node

	repeats []int // of a call's arguments: the lengths of the starts of the string that a fragment said again
}

const pieceSize = 1 << 20

// Values that assemblers and writers share. They must not be changed.
var (
	Null        = jsonx.Must("null")
	EmptyString = jsonx.Text("")
	EmptyList   = jsonx.List()
	EmptyObject = jsonx.Must("{}")
)

// NodeOf returns a node that begins as v, and never changes it.
func NodeOf(v *jsonx.Value) *Node { return &Node{kind: v.Kind(), whole: v} }

// Kind returns the type of the value.
func (n *Node) Kind() jsonx.Kind { return n.kind }

// Names returns the names of an object's members.
func (n *Node) Names() []string { return n.names }

// Set replaces the value; nil removes it.
func (n *Node) Set(v *jsonx.Value) *Node {
	*n = *NodeOf(v)
	return n
}

// Ensure sets the value if there is none.
func (n *Node) Ensure(v *jsonx.Value) *Node {
	if n.kind == jsonx.Absent {
		n.Set(v)
	}
	return n
}

// Update sets the value, but lets no blank undo what an earlier event said.
func (n *Node) Update(v *jsonx.Value) {
	saysSomething := !v.Empty() || v.Kind() == jsonx.Bool
	if saysSomething || v != nil && n.kind <= jsonx.Null {
		n.Set(v)
	}
}

// open makes n a value of that kind that can be changed.
func (n *Node) open(kind jsonx.Kind) {
	if n.kind == kind && n.whole == nil {
		return
	}
	v := n.whole
	*n = Node{kind: kind}
	if v.Kind() != kind {
		return
	}
	if kind == jsonx.String {
		n.Join(v)
	}
	n.Extend(v)
	for _, member := range v.Members() {
		n.At(member.Name).Set(member)
	}
}

// At follows a path of members, adding those that are missing.
func (n *Node) At(path ...string) *Node {
	for _, name := range path {
		n.open(jsonx.Object)
		if n.byName[name] == nil {
			if n.byName == nil {
				n.byName = map[string]*Node{}
			}
			n.names = append(n.names, name)
			n.byName[name] = &Node{}
		}
		n = n.byName[name]
	}
	return n
}

// Has reports whether n has a member of that name.
func (n *Node) Has(name string) bool { return n.kind == jsonx.Object && n.At(name).kind > jsonx.Null }

// Overlay updates n's members from those of v, less the ones named.
func (n *Node) Overlay(v *jsonx.Value, except ...string) {
	for _, member := range v.Members() {
		if !slices.Contains(except, member.Name) {
			n.At(member.Name).Update(member)
		}
	}
}

// FillFrom gives n the members of other that it lacks, less the ones named.
func (n *Node) FillFrom(other *Node, except ...string) {
	for _, name := range other.names {
		if member := other.At(name); n.At(name).Empty() && !member.Empty() && !slices.Contains(except, name) {
			*n.At(name) = *member
		}
	}
}

// Merge is Overlay, but appends to the members that are named, and to lists.
func (n *Node) Merge(v *jsonx.Value, joined ...string) {
	for _, member := range v.Members() {
		switch {
		case member.Kind() == jsonx.Array:
			n.At(member.Name).Extend(member)
		case slices.Contains(joined, member.Name):
			n.At(member.Name).Join(member)
		default:
			n.At(member.Name).Update(member)
		}
	}
}

// Join appends to a string. Any other value is an [Node.Update].
func (n *Node) Join(v *jsonx.Value) {
	if v.Kind() != jsonx.String {
		n.Update(v)
		return
	}
	n.open(jsonx.String)
	quoted := v.JSON()
	if len(n.text) > pieceSize {
		n.pieces = append(n.pieces, n.text)
		n.text = nil
	}
	n.text = append(n.text, quoted[1:len(quoted)-1]...)
}

// Push adds an item to a list.
func (n *Node) Push(v *jsonx.Value) *Node {
	n.open(jsonx.Array)
	n.items = append(n.items, NodeOf(v))
	return n.items[len(n.items)-1]
}

// Extend adds the items of v, if it is a list.
func (n *Node) Extend(v *jsonx.Value) {
	if v.Kind() == jsonx.Array {
		n.open(jsonx.Array)
	}
	for _, item := range v.Items() {
		n.Push(item)
	}
}

// Prune removes the items of a list that have been made absent.
func (n *Node) Prune() {
	n.items = slices.DeleteFunc(n.items, func(item *Node) bool { return item.kind == jsonx.Absent })
}

// Last returns the last item of a list, or nil.
func (n *Node) Last() *Node {
	n.open(jsonx.Array)
	if len(n.items) == 0 {
		return nil
	}
	return n.items[len(n.items)-1]
}

// Item returns the item at an index that a stream gave. An index past the end
// adds one item, however far past it is.
func (n *Node) Item(index int) *Node {
	n.open(jsonx.Array)
	if 0 <= index && index < len(n.items) {
		return n.items[index]
	}
	return n.Push(EmptyObject)
}

// Str returns the text of a string, or "".
func (n *Node) Str() string {
	if n.whole != nil {
		return n.whole.Str()
	}
	return jsonx.Unescape(string(n.appendText(nil)))
}

// StrOf returns the text of a member, or "". Unlike [Node.At] it adds none, so the order of members stays.
func (n *Node) StrOf(name string) string {
	if member := n.byName[name]; member != nil {
		return member.Str()
	}
	return n.whole.Get(name).Str()
}

// Value returns what n holds by now, or nil. It takes time in proportion to the size of that.
func (n *Node) Value() *jsonx.Value {
	if n.whole != nil {
		return n.whole
	}
	v, _ := jsonx.Parse(n.append(nil)) // too deep a value fails when the answer ends
	return v
}

// Tail returns the end of a string that was joined, still escaped, without the cost of [Node.Str].
func (n *Node) Tail() string { return jsonx.View(n.text) }

// Empty reports whether n is absent, null, "", [] or {}.
func (n *Node) Empty() bool {
	return n.whole.Empty() && len(n.text)+len(n.pieces)+len(n.items)+len(n.names) == 0
}

// ParseArguments turns a call's joined arguments into the object that they
// spell. Unfinished ones stay a string; none at all are {} if the call is finished.
func (n *Node) ParseArguments(finished bool) {
	if n.kind != jsonx.String && !n.Empty() {
		return
	}
	n.SettleArguments(finished)
	v, _ := jsonx.ParseString(n.Str())
	switch {
	case v.Kind() == jsonx.Object:
		n.Set(v)
	case n.Empty() && finished:
		n.Set(EmptyObject)
	case n.Empty():
		n.Set(EmptyString)
	}
}

// JoinBase64 makes one encoding of joined pieces that were each padded.
func (n *Node) JoinBase64() {
	rest := n.Str()
	if !strings.Contains(strings.TrimRight(rest, "="), "=") {
		return
	}
	var data []byte
	for rest != "" {
		_, padding, _ := strings.Cut(rest, "=")
		end := len(rest) - len(strings.TrimLeft(padding, "="))
		var err error
		data, err = base64.StdEncoding.AppendDecode(data, []byte(rest[:end]))
		if err != nil {
			return
		}
		rest = rest[end:]
	}
	n.Set(jsonx.Text(base64.StdEncoding.EncodeToString(data)))
}

func (n *Node) append(dst []byte) []byte {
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
			dst = append(dst, jsonx.QuoteExact(name)...)
			dst = append(dst, ':')
			dst = append(member.append(dst), ',')
		}
	}
	return closeWith(dst, '}')
}

func (n *Node) appendText(dst []byte) []byte {
	for _, piece := range n.pieces {
		dst = append(dst, piece...)
	}
	return append(dst, n.text...)
}

// size is about the length of n as JSON.
func (n *Node) size() int {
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
