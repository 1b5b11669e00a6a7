package lint

import (
	"slices"
	"strconv"
	"strings"

	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/jsonx"
)

// A node is a value, perhaps absent, that knows its place in the body.
type node struct {
	*jsonx.Value
	parent *node
	name   string
	index  int // of an item in a list, counted from 1; zero for a member
}

func (n *node) get(path ...string) *node {
	for _, name := range path {
		n = &node{Value: n.Get(name), parent: n, name: name}
	}
	return n
}

// field is get for Gemini, which also takes names in snake_case.
func (n *node) field(camel string) *node {
	if v := n.Field(camel); v != nil {
		return n.get(v.Name)
	}
	return n.get(camel)
}

// either returns the member named first, unless only the one named second is there.
func (n *node) either(first, second string) *node {
	if n.Get(first).Missing() && !n.Get(second).Missing() {
		return n.get(second)
	}
	return n.get(first)
}

func (n *node) items() []*node {
	out := make([]*node, len(n.Items()))
	for i, v := range n.Items() {
		out[i] = &node{Value: v, parent: n, index: i + 1}
	}
	return out
}

func (n *node) members() []*node {
	out := make([]*node, len(n.Members()))
	for i, v := range n.Members() {
		out[i] = &node{Value: v, parent: n, name: v.Name}
	}
	return out
}

// str returns a member's text.
func (n *node) str(path ...string) string { return n.Get(path...).Str() }

// present reports whether the value is in the body, even as null.
func (n *node) present() bool { return n.Value != nil }

func (n *node) emptyList() bool { return n.Kind() == jsonx.Array && n.Empty() }

// plainName holds the names that a place can show without quotes.
var plainName = ident.Grammar{Max: maxQuoted, Limited: true, Extra: "_-$"}

// maxPlaceDepth keeps a place readable, and its cost bounded.
const maxPlaceDepth = 32

// place returns the path from the body to n. A very long one loses its beginning.
func (n *node) place() string {
	if n.parent == nil {
		return "body"
	}
	var elements []string
	for ; n.parent != nil && len(elements) < maxPlaceDepth; n = n.parent {
		switch {
		case n.index > 0:
			elements = append(elements, "["+strconv.Itoa(n.index-1)+"]")
		case plainName.Legal(n.name):
			elements = append(elements, "."+n.name)
		default:
			elements = append(elements, "["+quote(n.name)+"]")
		}
	}
	slices.Reverse(elements)
	path := strings.TrimPrefix(strings.Join(elements, ""), ".")
	if n.parent != nil {
		return "..." + path
	}
	return path
}

// A set is a few words.
type set []string

func words(s string) set { return strings.Fields(s) }

func (s set) has(word string) bool { return slices.Contains(s, word) }

func (s set) String() string { return strings.Join(s, ", ") }
