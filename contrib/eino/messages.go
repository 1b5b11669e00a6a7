package histeino

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cloudwego/eino/schema"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

// A messageWriter turns the turns of an export into eino's messages. The export
// has made every repair, so it only deals with what a component cannot send.
type messageWriter struct {
	format    provider.Format
	messages  []*schema.Message
	report    []provider.Change
	userSpoke bool
}

func (w *messageWriter) note(kind provider.ChangeKind, what string) {
	w.report = append(w.report, provider.Change{Kind: kind, Detail: what + " is left out, as eino's component cannot send it"})
}

// add fits a message to the components, which demand a little more than their providers.
func (w *messageWriter) add(m *schema.Message) {
	parts := len(m.UserInputMultiContent) + len(m.AssistantGenMultiContent) + len(m.ToolCalls)
	if m.Content == "" && parts == 0 {
		w.note(provider.ChangeEmptyContent, "an empty message")
		return
	}
	if m.Role == schema.Assistant && !w.userSpoke && w.format == provider.Anthropic {
		w.report = append(w.report, provider.Change{Kind: provider.ChangeOrder, Detail: "a user message is put first, as eino's component demands"})
		w.add(schema.UserMessage("Continue."))
	}
	w.userSpoke = w.userSpoke || m.Role == schema.User
	w.messages = append(w.messages, m)
}

func (w *messageWriter) addTurn(turn canonical.Turn) {
	switch turn.Role {
	case canonical.RoleSystem:
		w.add(schema.SystemMessage(turn.Text()))
	case canonical.RoleAssistant:
		w.addAnswer(turn.Blocks)
	default:
		w.addInput(turn.Blocks)
	}
}

// addInput gives each result a message of its own, and the user one for the rest.
func (w *messageWriter) addInput(blocks []canonical.Block) {
	var rest []canonical.Block
	for _, b := range blocks {
		if b.Kind == canonical.KindResult {
			w.addResult(b)
		} else {
			rest = append(rest, b)
		}
	}
	if len(rest) > 0 {
		w.addContent(&schema.Message{Role: schema.User}, rest)
	}
}

func (w *messageWriter) addResult(result canonical.Block) {
	content := slices.DeleteFunc(result.Content, func(b canonical.Block) bool { return b.Kind == canonical.KindText && b.Text == "" })
	if len(content) == 0 {
		// Claude's component sends an empty result as a user's text, which leaves its call unanswered.
		content = []canonical.Block{canonical.Text("(no output)")}
	}
	if result.IsError {
		// eino's messages have no flag for it.
		content = slices.Insert(content, 0, canonical.Text("Error:"))
	}
	w.addContent(&schema.Message{Role: schema.Tool, ToolCallID: result.RawID, ToolName: result.Name}, content)
}

// addContent uses parts only beside an attachment, as not every component takes them in a result.
func (w *messageWriter) addContent(m *schema.Message, blocks []canonical.Block) {
	var parts []schema.MessageInputPart
	var texts []string
	for _, b := range blocks {
		if w.canAttach(b) {
			parts = append(parts, attachmentOf(b.Media))
			continue
		}
		text := w.textOf(b)
		texts = append(texts, text)
		parts = append(parts, schema.MessageInputPart{Type: schema.ChatMessagePartTypeText, Text: text})
	}
	if len(texts) == len(parts) {
		m.Content = strings.Join(texts, "\n")
	} else {
		m.UserInputMultiContent = parts
	}
	w.add(m)
}

// textOf returns a block's text, or a text that names it.
func (w *messageWriter) textOf(b canonical.Block) string {
	switch {
	case b.Kind == canonical.KindText || b.Text != "":
		return b.Text
	case b.Kind == canonical.KindMedia:
		name := cmp.Or(b.Media.Name, b.Media.URL, b.Media.Type)
		w.note(provider.ChangeMedia, "the attachment "+name)
		return "[An attachment could not be included: " + name + "]"
	}
	w.note(provider.ChangeForeignData, fmt.Sprintf("a %q block", b.Name))
	return "[" + b.Name + "]"
}

func (w *messageWriter) addAnswer(blocks []canonical.Block) {
	m := &schema.Message{Role: schema.Assistant}
	var texts []string
	var parts []schema.MessageOutputPart
	for _, b := range blocks {
		switch {
		case b.Kind == canonical.KindReasoning:
			w.addReasoning(m, b)
		case b.Kind == canonical.KindCall:
			function := schema.FunctionCall{Name: b.Name, Arguments: b.Arguments}
			m.ToolCalls = append(m.ToolCalls, schema.ToolCall{ID: b.RawID, Type: "function", Function: function, Extra: w.signed(b)})
		case w.canAttach(b) && w.format == provider.Gemini && kindOf(b.Media) == "image":
			image := &schema.MessageOutputImage{MessagePartCommon: commonOf(b.Media)}
			parts = append(parts, schema.MessageOutputPart{Type: schema.ChatMessagePartTypeImageURL, Image: image, Extra: w.signed(b)})
		default:
			text := w.textOf(b)
			texts = append(texts, text)
			parts = append(parts, schema.MessageOutputPart{Type: schema.ChatMessagePartTypeText, Text: text, Extra: w.signed(b)})
		}
	}
	m.Content = strings.Join(texts, "\n")
	if w.format == provider.Gemini {
		// Only Gemini signs parts, and OpenAI's component drops the calls of a message that has any.
		m.AssistantGenMultiContent = parts
	}
	w.add(m)
}

func (w *messageWriter) addReasoning(m *schema.Message, b canonical.Block) {
	if w.format != provider.Anthropic {
		m.ReasoningContent += b.Text
		if b.Signature != "" {
			w.note(provider.ChangeReasoning, "the signature of a thought")
		}
		return
	}
	if b.Text == "" || m.ReasoningContent != "" {
		w.note(provider.ChangeReasoning, "thinking that has no text, or is an answer's second,")
		return
	}
	m.ReasoningContent = b.Text
	m.Extra = map[string]any{claudeThinking: b.Text, claudeSignature: b.Signature}
}

// standardBase64 respells the URL-safe base64 that Gemini takes too, and its component does not.
var standardBase64 = strings.NewReplacer("-", "+", "_", "/")

// signed returns the Extra that carries the signature of a block that is not reasoning.
func (w *messageWriter) signed(b canonical.Block) map[string]any {
	if b.Signature == "" {
		return nil
	}
	if w.format != provider.Gemini {
		w.note(provider.ChangeReasoning, "the signature of a call")
		return nil
	}
	return map[string]any{geminiSignature: standardBase64.Replace(b.Signature)}
}
