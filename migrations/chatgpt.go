package migrations

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
)

const (
	// chatGPTReasoner is the tool in whose name the first reasoning models wrote their thoughts.
	chatGPTReasoner = "a8km123"
	// chatGPTMaxOpen bounds the calls that wait for results at once, as each node has its own list of them.
	chatGPTMaxOpen = 64
)

// isChatGPT asks for more than a mapping, which DeepSeek's export has too.
func isChatGPT(doc *jsonx.Value) bool {
	hasAuthor := func(node *jsonx.Value) bool { return node.Get("message", "author", "role") != nil }
	return hasAll(doc, "mapping", "current_node") || slices.ContainsFunc(doc.Get("mapping").Members(), hasAuthor)
}

// chatGPTChat reads a conversation of ChatGPT's data export.
type chatGPTChat struct {
	*nodeTree
	states map[*node]chatGPTState // after each node
}

// chatGPTState is what a tool's message must know of those before it.
type chatGPTState struct {
	open []*node // the latest calls that have no result, oldest first
	// result is the seq of a result that the next message may continue, or zero.
	result int
}

func readChatGPT(in *input, doc *jsonx.Value, s *session) error {
	s.ID = cmp.Or(doc.Get("conversation_id").Str(), doc.Get("id").Str())
	s.Title = doc.Get("title").Str()
	s.Created = timeOf(doc.Get("create_time"))
	s.Updated = timeOf(doc.Get("update_time"))
	keepFields(&s.Metadata, doc, "default_model_slug", "gizmo_id", "gizmo_type", "voice", "is_archived", "is_starred", "pinned_time")

	mapping := doc.Get("mapping")
	if !mapping.Empty() && mapping.Kind() != jsonx.Object {
		return fmt.Errorf("its mapping is %s, and no object", mapping.Kind())
	}
	c := chatGPTChat{nodeTree: newNodeTree(in, s), states: map[*node]chatGPTState{}}
	for _, entry := range mapping.Members() {
		if entry.Kind() != jsonx.Object {
			return fmt.Errorf("the node %.80q is %s, and no object", entry.Name, entry.Kind())
		}
		m := entry.Get("message")
		c.addNode(entry.Name, entry.Get("parent").Str(), m, timeOf(m.Get("create_time")))
	}
	return c.build(doc.Get("current_node").Str(), c.readNode)
}

func (c *chatGPTChat) readNode(n *node) ([]canonical.Turn, error) {
	role, err := chatGPTRole(n.message)
	if err != nil {
		return nil, err
	}
	blocks, err := c.blocks(n.message)
	if err != nil {
		return nil, err
	}
	turn := chatGPTTurn(n.message, role)
	before := c.stateBefore(n)
	switch {
	case role == canonical.RoleTool:
		turn.Blocks = blocks
		return c.result(n, before, turn), nil
	case role == canonical.RoleAssistant && chatGPTRecipient(n.message) != "":
		turn.Blocks = c.call(n, before, blocks)
	case len(blocks) == 0:
		c.states[n] = before
	case chatGPTIsReasoning(n.message):
		turn.Blocks = chatGPTAsReasoning(blocks)
	default:
		turn.Blocks = blocks
	}
	return c.unlessEmpty(turn), nil
}

// stateBefore lets only the oldest child continue a result, so that a later fork leaves the stored result as it is.
func (c *chatGPTChat) stateBefore(n *node) chatGPTState {
	state := c.states[n.above]
	if n.above != nil && n.above.oldestChild != n {
		state.result = 0
	}
	return state
}

// call makes a call of a message's text. It has no id but that of its message.
func (c *chatGPTChat) call(n *node, before chatGPTState, blocks []canonical.Block) []canonical.Block {
	waiting := before.open[max(0, len(before.open)+1-chatGPTMaxOpen):]
	c.states[n] = chatGPTState{open: append(slices.Clip(waiting), n)}

	text := canonical.Turn{Blocks: blocks}.Text()
	others := slices.DeleteFunc(blocks, func(b canonical.Block) bool { return b.Kind == canonical.KindText })
	return append(others, canonical.Call(n.key, chatGPTRecipient(n.message), text))
}

// result makes a result of the blocks of a tool's turn. A tool may answer one call with many messages,
// where providers take one result. So the later ones join the first, and have no turns of their own.
func (c *chatGPTChat) result(n *node, state chatGPTState, turn canonical.Turn) []canonical.Turn {
	content := turn.Blocks
	tool := n.message.Get("author", "name").Str()
	failed := n.message.Get("content", "content_type").Str() == "system_error"
	result := resultBlock("", tool, content, failed)
	i := slices.IndexFunc(state.open, func(call *node) bool { return chatGPTSameTool(chatGPTRecipient(call.message), tool) })
	switch {
	case i >= 0:
		result.RawID = state.open[i].key
		result.Name = chatGPTRecipient(state.open[i].message)
		state.open = slices.Concat(state.open[:i], state.open[i+1:])
	case len(content) == 0:
		c.skip("empty message")
		c.states[n] = state
		return nil
	case state.result > 0 && chatGPTSameTool(c.turn(state.result).Blocks[0].Name, tool):
		first := &c.turn(state.result).Blocks[0]
		first.Content = append(first.Content, content...)
		first.IsError = first.IsError || failed
		c.states[n] = state
		return nil
	}
	state.result = len(c.turns) + 1
	c.states[n] = state
	turn.Blocks = []canonical.Block{result}
	return []canonical.Turn{turn}
}

// chatGPTSameTool allows for a call to "web.run" that "web" answers.
func chatGPTSameTool(called, author string) bool {
	called, _, _ = strings.Cut(called, ".")
	author, _, _ = strings.Cut(author, ".")
	return called == author || author == ""
}

// chatGPTRecipient returns the tool that a message is for, or "".
func chatGPTRecipient(m *jsonx.Value) string {
	recipient := m.Get("recipient").Str()
	if recipient == "all" || recipient == "assistant" {
		return ""
	}
	return recipient
}

func chatGPTRole(m *jsonx.Value) (canonical.Role, error) {
	switch role := keyword(m.Get("author", "role")); {
	case chatGPTIsMemory(m):
		return canonical.RoleUser, nil
	case role == "tool" && chatGPTIsReasoning(m):
		return canonical.RoleAssistant, nil
	case role == "developer":
		return canonical.RoleSystem, nil
	default:
		return roleAmong(role, canonical.RoleSystem, canonical.RoleUser, canonical.RoleAssistant, canonical.RoleTool)
	}
}

// chatGPTIsMemory reports whether a message is what the app remembers of its user. The model is named as its author, but never said it.
func chatGPTIsMemory(m *jsonx.Value) bool {
	return m.Get("content", "content_type").Str() == "model_editable_context"
}

func chatGPTIsReasoning(m *jsonx.Value) bool {
	author := m.Get("author")
	if keyword(author.Get("role")) == "tool" {
		return author.Get("name").Str() == chatGPTReasoner
	}
	return keyword(author.Get("role")) == "assistant" && m.Get("channel").Str() == "analysis"
}

func chatGPTAsReasoning(blocks []canonical.Block) []canonical.Block {
	for i, b := range blocks {
		if b.Kind == canonical.KindText {
			blocks[i] = reasoningBlock(b.Text, "")
		}
	}
	return blocks
}

// chatGPTTurn returns a message's turn, without its blocks.
func chatGPTTurn(m *jsonx.Value, role canonical.Role) canonical.Turn {
	about := m.Get("metadata")
	turn := canonical.Turn{Role: role, Origin: canonical.Origin{Format: chatGPT}}
	keepFields(&turn.Metadata, m, "channel")
	hidden := about.Get("is_visually_hidden_from_conversation").True()
	if hidden {
		setMetadata(&turn.Metadata, "hidden", "true")
	}
	isContext := strings.HasSuffix(m.Get("content", "content_type").Str(), "_editable_context")
	if role == canonical.RoleUser && (hidden || isContext) {
		setMetadata(&turn.Metadata, stored.Injected, "true")
	}
	if role == canonical.RoleAssistant {
		turn.Origin.Provider = "openai"
		turn.Origin.Model = about.Get("model_slug").Str()
		turn.Stop = about.Get("finish_details", "type").Str()
		turn.Partial = turn.Stop == "interrupted" || m.Get("status").Str() == "finished_partial_completion"
	}
	return turn
}
