package migrations

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/provider"
)

// claudeAIRoot is the parent that a first message names.
const claudeAIRoot = "00000000-0000-4000-8000-000000000000"

// claudeAIOldThinking is how answers held their reasoning before there were blocks for it.
var claudeAIOldThinking = regexp.MustCompile(`(?ms)\n*^<antThinking>(.*?)(?:</antThinking>\n*|\z)`)

// claudeAIMembers are those of a message that are read, or that are only for display.
var claudeAIMembers = []string{
	"uuid", "parent_message_uuid", "index", "sender", "created_at", "updated_at", "text", "content", "stop_reason",
	"attachments", "files", "files_v2", "sync_sources", "chat_feedback", "truncated", "input_mode",
}

func isClaudeAI(doc *jsonx.Value) bool { return hasAll(doc, "uuid", "chat_messages") }

// claudeAIChat reads a conversation of Claude.ai's data export.
type claudeAIChat struct {
	*nodeTree
	model string
}

func readClaudeAI(in *input, doc *jsonx.Value, s *session) error {
	s.ID = doc.Get("uuid").Str()
	s.Title = doc.Get("name").Str()
	s.Created = timeOf(doc.Get("created_at"))
	s.Updated = timeOf(doc.Get("updated_at"))
	setMetadata(&s.Metadata, "account", doc.Get("account", "uuid").Str())
	keepFields(&s.Metadata, doc, "summary", "project_uuid", "is_starred")

	messages := doc.Get("chat_messages")
	if !messages.Empty() && messages.Kind() != jsonx.Array {
		return fmt.Errorf("its chat_messages are %s, and no list", messages.Kind())
	}
	c := claudeAIChat{nodeTree: newNodeTree(in, s), model: doc.Get("model").Str()}
	for _, m := range claudeAIInOrder(messages.Items()) {
		parentID := cmp.Or(m.Get("parent_message_uuid").Str(), c.lastID()) // older exports name no parents
		if parentID == claudeAIRoot {
			parentID = ""
		}
		c.addNode(m.Get("uuid").Str(), parentID, m, timeOf(m.Get("created_at")))
	}
	return c.build(cmp.Or(doc.Get("current_leaf_message_uuid").Str(), c.lastID()), c.readNode)
}

func (c *claudeAIChat) readNode(n *node) ([]canonical.Turn, error) {
	m := n.message
	turn, err := c.turnOf(m)
	if err != nil {
		return nil, err
	}
	for _, v := range items(m.Get("content")) {
		blocks, err := c.block(v, turn.Role)
		if err != nil {
			return nil, err
		}
		turn.Blocks = append(turn.Blocks, blocks...)
	}
	if len(turn.Blocks) == 0 {
		// Beside blocks, the text is a copy of them in which the reasoning is not marked.
		turn.Blocks = claudeAIText(m.Get("text").Literal(), turn.Role)
	}
	turn.Blocks = slices.DeleteFunc(turn.Blocks, claudeAIIsEmptyThinking)
	if turn.Role == canonical.RoleUser {
		turn.Blocks = append(turn.Blocks, c.uploads(m)...)
	}
	if err := checkMembers(m, claudeAIMembers, turn.Blocks); err != nil {
		return nil, err
	}
	return append(c.unlessEmpty(turn), claudeAIInjected(m)...), nil
}

// turnOf returns a message's turn, without its blocks.
func (c *claudeAIChat) turnOf(m *jsonx.Value) (canonical.Turn, error) {
	switch sender := keyword(m.Get("sender")); sender {
	case "human", "user":
		return canonical.Turn{Role: canonical.RoleUser, Origin: canonical.Origin{Format: claudeAI}}, nil
	case "assistant":
		turn := canonical.Turn{
			Role:   canonical.RoleAssistant,
			Origin: canonical.Origin{Format: string(provider.Anthropic), Model: c.model},
			Stop:   m.Get("stop_reason").Str(),
		}
		turn.Partial = turn.Stop == "user_canceled"
		setMetadata(&turn.Metadata, "citations", claudeAICitations(m))
		keepFields(&turn.Metadata, m, "chat_feedback", "files", "files_v2")
		return turn, nil
	default:
		return canonical.Turn{}, fmt.Errorf("unknown sender %.40q", sender)
	}
}

func (c *claudeAIChat) block(v *jsonx.Value, role canonical.Role) ([]canonical.Block, error) {
	kind := v.Get("type").Str()
	switch {
	case v.Kind() != jsonx.Object:
		return claudeAIText(v.Literal(), role), nil
	case claudeAIIsDocument(v) && role == canonical.RoleUser:
		return nil, nil // it is among the uploads
	case claudeAIIsDocument(v):
		return []canonical.Block{c.file(v)}, nil
	case kind == "" && v.Get("text") != nil:
		kind = "text"
	}
	switch kind {
	case "text":
		return claudeAIText(v.Get("text").Literal(), role), nil
	case "voice_note":
		return appendText(nil, fieldLines(v, "title", "text")), nil
	case "thinking":
		return []canonical.Block{claudeAIThinking(v)}, nil
	case "redacted_thinking":
		return []canonical.Block{redactedBlock(v.Get("data").Str())}, nil
	case "tool_use":
		return []canonical.Block{canonical.Call(v.Get("id").Str(), v.Get("name").Str(), arguments(v.Get("input")))}, nil
	case "tool_result":
		return []canonical.Block{c.result(v)}, nil
	case "image":
		return []canonical.Block{c.image(v)}, nil
	case "token_budget", "flag", "injected_prompt_block": // the last gets a turn of its own
		return nil, nil
	default:
		return nil, c.unknownPart(c.firstLine, kind, v)
	}
}

func claudeAIText(text string, role canonical.Role) []canonical.Block {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	if role != canonical.RoleAssistant || !strings.Contains(text, "<antThinking>") {
		return appendText(nil, text)
	}
	var blocks []canonical.Block
	end := 0
	for _, match := range claudeAIOldThinking.FindAllStringSubmatchIndex(text, -1) {
		blocks = appendText(blocks, text[end:match[0]])
		blocks = append(blocks, reasoningBlock(text[match[2]:match[3]], ""))
		end = match[1]
	}
	return appendText(blocks, text[end:])
}

// claudeAIThinking takes the summaries where the text is withheld. The signature is not valid for those.
func claudeAIThinking(v *jsonx.Value) canonical.Block {
	if text := v.Get("thinking").Str(); text != "" || v.Get("summaries").Empty() {
		return reasoningBlock(text, v.Get("signature").Str())
	}
	var summaries []string
	for _, summary := range v.Get("summaries").Items() {
		summaries = append(summaries, summary.Get("summary").Str())
	}
	return reasoningBlock(strings.Join(summaries, "\n"), "")
}

func claudeAIIsEmptyThinking(b canonical.Block) bool {
	return b.Kind == canonical.KindReasoning && b.Text == "" && b.Signature == ""
}

func (c *claudeAIChat) result(v *jsonx.Value) canonical.Block {
	var content []canonical.Block
	for _, item := range items(v.Get("content")) {
		switch item.Get("type").Str() {
		case "text":
			content = appendText(content, item.Get("text").Literal())
		case "knowledge":
			content = appendText(content, fieldLines(item, "title", "url", "text"))
		case "image":
			content = append(content, c.image(item))
		default: // each tool has items of its own, and a model can read their JSON
			content = appendText(content, item.Literal())
		}
	}
	if len(content) == 0 {
		content = appendText(nil, fieldLines(v, "structured_content"))
	}
	return resultBlock(v.Get("tool_use_id").Str(), v.Get("name").Str(), content, v.Get("is_error").True())
}

func (c *claudeAIChat) image(v *jsonx.Value) canonical.Block {
	if source := v.Get("source"); !source.Any("data", "url").Empty() {
		mimeType := cmp.Or(source.Get("media_type").Str(), "image/*")
		return mediaBlock(mimeType, source.Get("data").Str(), source.Get("url").Str(), "")
	}
	return c.attached(c.firstLine, v.Get("file_uuid").Str(), "", "image/*")
}

// claudeAIInjected returns a turn for what the app added to a prompt, such as the date, if it added any.
func claudeAIInjected(m *jsonx.Value) []canonical.Turn {
	turn := canonical.Turn{Role: canonical.RoleUser, Origin: canonical.Origin{Format: claudeAI}}
	for _, v := range m.Get("content").Items() {
		if v.Get("type").Str() == "injected_prompt_block" {
			turn.Blocks = appendText(turn.Blocks, v.Get("prompt").Literal())
		}
	}
	if len(turn.Blocks) == 0 {
		return nil
	}
	setMetadata(&turn.Metadata, stored.Injected, "true")
	return []canonical.Turn{turn}
}

// claudeAICitations returns the addresses that a message cites, one on a line.
func claudeAICitations(m *jsonx.Value) string {
	var urls []string
	for _, v := range m.Get("content").Items() {
		for _, citation := range v.Get("citations").Items() {
			urls = append(urls, cmp.Or(citation.Get("details", "url"), citation.Get("url")).Str())
		}
	}
	slices.Sort(urls)
	return strings.TrimSpace(strings.Join(slices.Compact(urls), "\n"))
}
