package lint

import (
	"iter"
	"slices"

	"github.com/histstore/histstore/internal/jsonx"
)

// The roles of the flat reading.
const (
	system    = "system"
	user      = "user"
	assistant = "assistant"
	toolRole  = "tool"
)

// A message is one message, content or item of the history.
type message struct {
	*node
	role    string
	content *node
	parts   []*part
}

type partKind int

const (
	otherPart partKind = iota
	textPart
	callPart
	resultPart
	reasoningPart
	mediaPart
	markerPart // Bedrock's cache point
)

// A part is a block, a call, or a string that stands for a block.
type part struct {
	*node
	kind      partKind
	text      string
	signature string

	// Of a call or a result.
	id, name string
	value    *node   // the arguments, or what was returned
	inner    []*part // a result's blocks
	failed   bool
	byName   bool // its form needs no id
	builtIn  bool // a call to one of the provider's tools, with no name or arguments of the usual kind

	// Of media.
	class    string // image, audio, video or document
	mimeType string // as the format spells it
	payload  *node  // the base64 or the URL
}

// A tool is a function that the request defines.
type tool struct {
	*node
	schema *node
}

func (m *message) has(kind partKind) bool { return m.first(kind) != nil }

func (m *message) first(kind partKind) *part {
	if i := slices.IndexFunc(m.parts, func(p *part) bool { return p.kind == kind }); i >= 0 {
		return m.parts[i]
	}
	return nil
}

// says reports whether m has a part that is neither empty text nor reasoning.
func (m *message) says() bool {
	return slices.ContainsFunc(m.parts, func(p *part) bool {
		return p.kind != reasoningPart && (p.kind != textPart || p.text != "")
	})
}

// parts yields the parts of all messages that are of a kind.
func (c *checker) parts(kind partKind) iter.Seq2[*message, *part] {
	return func(yield func(*message, *part) bool) {
		for m, p := range c.everyPart {
			if p.kind == kind && !yield(m, p) {
				return
			}
		}
	}
}

// everyPart yields the parts of the system prompt and of all messages, and those inside results.
func (c *checker) everyPart(yield func(*message, *part) bool) {
	for _, m := range append([]*message{{role: system, parts: c.system}}, c.messages...) {
		for _, p := range m.parts {
			if !yield(m, p) {
				return
			}
			for _, inner := range p.inner {
				if !yield(m, inner) {
					return
				}
			}
		}
	}
}

// last returns the last message, or an empty one.
func (c *checker) last() *message {
	if len(c.messages) == 0 {
		return &message{node: c.body}
	}
	return c.messages[len(c.messages)-1]
}

// openLoop returns the messages since the last one from the user that holds no result.
func (c *checker) openLoop() []*message {
	for i, m := range slices.Backward(c.messages) {
		if m.role == user && !m.has(resultPart) {
			return c.messages[i+1:]
		}
	}
	return c.messages
}

// objects returns the objects in a list that may be missing, and reports whatever else is there.
func (c *checker) objects(list *node) []*node {
	if list.Missing() || !c.expect(ruleShape, list, jsonx.Array) {
		return nil
	}
	return slices.DeleteFunc(list.items(), func(item *node) bool { return !c.expect(ruleShape, item, jsonx.Object) })
}

// blocksOf reads each object of a list.
func (c *checker) blocksOf(list *node, read func(*checker, *node) *part) []*part {
	var parts []*part
	for _, block := range c.objects(list) {
		parts = append(parts, read(c, block))
	}
	return parts
}

// addMessage adds a message with no parts yet.
func (c *checker) addMessage(n *node, content string) *message {
	m := &message{node: n, role: n.str("role"), content: n.get(content)}
	switch m.role {
	case "developer":
		m.role = system
	case "model":
		m.role = assistant
	case "function":
		m.role = toolRole
	}
	c.messages = append(c.messages, m)
	return m
}
