package provider

import (
	"errors"
	"fmt"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
)

// ErrUndetected is the error for JSON whose format cannot be told from its shape.
var ErrUndetected = errors.New("cannot tell the format")

// evidence is what a document shows of each family: the first thing seen that only it has.
type evidence struct {
	marks  [bedrockFamily + 1]string
	vendor Format // within the chat family
}

var familyFormat = [...]Format{
	chatFamily: OpenAIChat, responsesFamily: OpenAIResponses, anthropicFamily: Anthropic, geminiFamily: Gemini, bedrockFamily: Bedrock,
}

// resolve detects the format of a request or a list of messages, or checks that
// the one given would not misread it.
func resolve(given Format, body *jsonx.Value) (Format, error) {
	if body.Get("histstore") != nil && (given == "" || given == Canonical) {
		return Canonical, nil
	}
	if given == Canonical {
		return "", errors.New(`this is not the canonical format: it has no "histstore" version`)
	}
	var e evidence
	history := e.history(body)
	for _, msg := range history.Items() {
		e.message(msg)
	}
	if given != "" {
		d, err := lookup(given)
		if err != nil {
			return "", err
		}
		if found := e.families(); len(found) > 0 && e.marks[d.family] == "" {
			return "", fmt.Errorf("this is not %s: %s belongs to %s", given, e.marks[found[0]], familyFormat[found[0]])
		}
		return given, nil
	}
	if history == nil || body == history && body.First().Any("role", "type", "parts") == nil {
		return "", noConversation(body)
	}
	return e.conclude(body)
}

func noConversation(body *jsonx.Value) error {
	if body.Any("choices", "candidates", "output", "stop_reason", "done") != nil {
		return fmt.Errorf("%w: this is a provider's response, which is appended to a conversation, not a request", ErrUndetected)
	}
	return fmt.Errorf(`%w: this JSON is no conversation; want a list of messages, or an object with "messages", "input" or "contents"`, ErrUndetected)
}

func (e *evidence) conclude(body *jsonx.Value) (Format, error) {
	if len(e.families()) == 0 || e.marks[chatFamily] != "" {
		e.settings(body)
	}
	switch found := e.families(); {
	case len(found) > 1:
		a, b := found[0], found[1]
		return "", fmt.Errorf("%w: %s belongs to %s, and %s to %s", ErrUndetected, e.marks[a], familyFormat[a], e.marks[b], familyFormat[b])
	case len(found) == 1 && found[0] != chatFamily:
		return familyFormat[found[0]], nil
	case e.vendor != "":
		return e.vendor, nil
	}
	return OpenAIChat, nil
}

func (e *evidence) families() []family {
	var found []family
	for f, mark := range e.marks {
		if mark != "" {
			found = append(found, family(f))
		}
	}
	return found
}

func (e *evidence) mark(f family, what string) {
	if e.marks[f] == "" {
		e.marks[f] = `"` + what + `"`
	}
}

func (e *evidence) has(f family, v *jsonx.Value, names ...string) {
	for _, name := range names {
		if !v.Get(name).Empty() {
			e.mark(f, name)
		}
	}
}

func (e *evidence) vendorHas(f Format, v *jsonx.Value, names ...string) {
	if !v.Any(names...).Missing() {
		e.vendor = f
	}
}

func (e *evidence) history(body *jsonx.Value) *jsonx.Value {
	if body.Kind() == jsonx.Array {
		return body
	}
	history := body.Any("messages", "contents", "input")
	switch {
	case history == nil:
	case history.Name == "contents":
		e.mark(geminiFamily, "contents")
	case history.Name == "input" && (history.Kind() == jsonx.Array || body.Get("model") != nil):
		e.mark(responsesFamily, "input")
	case history.Name == "input":
		return nil // some data set's column
	}
	return history
}

func (e *evidence) message(msg *jsonx.Value) {
	e.has(geminiFamily, msg, "parts")
	e.has(chatFamily, msg, "tool_calls", "tool_call_id", "function_call", "reasoning_content", "images")
	e.vendorHas(Mistral, msg, "prefix")
	e.vendorHas(Kimi, msg, "partial")
	if !msg.Any("images", "tool_name", "thinking").Missing() && msg.Get("images").First().Kind() != jsonx.Object {
		e.vendor = Ollama
	}
	if kind := msg.Get("type").Str(); kind == "reasoning" || strings.HasSuffix(kind, "_call") || strings.HasSuffix(kind, "_call_output") {
		e.mark(responsesFamily, kind)
	}
	for _, block := range msg.Get("content").Items() {
		e.block(block)
	}
	if msg.Get("content").Kind() != jsonx.Array && strings.EqualFold(msg.Get("role").Str(), "tool") && msg.Get("parts") == nil {
		e.mark(chatFamily, "tool")
	}
}

func (e *evidence) block(block *jsonx.Value) {
	switch kind := block.Get("type").Str(); kind {
	case "":
		e.has(bedrockFamily, block, "text", "toolUse", "toolResult", "reasoningContent", "image", "document", "video", stored.CachePoint)
	case "input_text", "output_text", "input_image", "input_file":
		e.mark(responsesFamily, kind)
	case "tool_use", "tool_result", "server_tool_use", "redacted_thinking", "mcp_tool_use":
		e.mark(anthropicFamily, kind)
	case "image", "document":
		e.has(anthropicFamily, block, "source")
	case "thinking":
		if block.Get("thinking").Kind() != jsonx.Array {
			e.mark(anthropicFamily, kind)
			break
		}
		fallthrough
	case "document_url":
		e.vendor = Mistral
		e.mark(chatFamily, kind)
	case "image_url", "video_url", "file":
		e.mark(chatFamily, kind)
	}
}

// settings decide where the messages do not.
func (e *evidence) settings(body *jsonx.Value) {
	e.has(bedrockFamily, body, "inferenceConfig", "toolConfig", "additionalModelRequestFields", "modelId")
	if e.marks[bedrockFamily] == "" {
		e.has(anthropicFamily, body, "system", "anthropic_version", "stop_sequences", "mcp_servers", "output_config")
	}
	for _, tool := range body.Get("tools").Items() {
		e.has(chatFamily, tool, "function")
		if tool.Get("function") == nil && tool.Get("name") != nil && tool.Get("parameters") == nil {
			e.mark(anthropicFamily, "tools")
		}
		if tool.Get("type").Str() == "builtin_function" {
			e.vendor = Kimi
		}
	}
	if len(e.families()) == 0 {
		e.has(anthropicFamily, body.Get("thinking"), "budget_tokens")
	}
	e.vendorHas(Mistral, body, "random_seed", "safe_prompt", "prompt_mode")
	e.vendorHas(Ollama, body, "options", "think", "keep_alive", "format")
}
