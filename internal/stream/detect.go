package stream

import (
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

// A family is the formats whose answers have one shape.
type family struct {
	name     string
	whole    func(*jsonx.Value) bool // tells a response from a first event
	assemble func(*draft) assembler
	split    func(*eventWriter, *jsonx.Value) // nil if its streams are not server-sent events
}

var (
	chatFamily = &family{"openai-chat", func(v *jsonx.Value) bool {
		return v.Get("choices").First().Get("delta") == nil && v.Get("object").Str() != chunkObject ||
			v.Get("choices").First().Get("message") != nil
	}, newChat, splitChat}
	responsesFamily = &family{"openai-responses", has("output"), newResponses, splitResponses}
	anthropicFamily = &family{"anthropic", has("content"), newAnthropic, splitAnthropic}
	geminiFamily    = &family{"gemini", func(*jsonx.Value) bool { return true }, newGemini, splitGemini}
	bedrockFamily   = &family{"bedrock", has("output"), newBedrock, nil}
	ollamaFamily    = &family{"ollama", func(v *jsonx.Value) bool { return v.Get("done").True() }, newOllama, nil}

	families = map[string]*family{
		"openai-chat":      chatFamily,
		"mistral":          chatFamily,
		"kimi":             chatFamily,
		"deepseek":         chatFamily,
		"openai-responses": responsesFamily,
		"anthropic":        anthropicFamily,
		"gemini":           geminiFamily,
		"bedrock":          bedrockFamily,
		"ollama":           ollamaFamily,
	}
)

func has(name string) func(*jsonx.Value) bool {
	return func(v *jsonx.Value) bool { return v.Get(name) != nil }
}

// familyOf returns the family that a response or an event belongs to, or nil.
func familyOf(e event) *family {
	v, kind := e.data, e.kind()
	switch {
	case v.Get("choices").Kind() == jsonx.Array:
		return chatFamily
	case v.Any("candidates", "promptFeedback", "usageMetadata", "prompt_feedback", "usage_metadata") != nil:
		return geminiFamily
	case strings.HasPrefix(kind, "response.") || v.Get("output").Kind() == jsonx.Array:
		return responsesFamily
	case strings.HasPrefix(kind, "message_") || strings.HasPrefix(kind, "content_block_"),
		v.Get("content").Kind() == jsonx.Array && (v.Get("type").Str() == "message" || v.Get("stop_reason") != nil):
		return anthropicFamily
	case kind == "messageStart" || kind == "messageStop" || strings.HasPrefix(kind, "contentBlock") || v.Get("output", "message") != nil:
		return bedrockFamily
	case v.Get("message").Kind() == jsonx.Object && v.Get("done").Kind() == jsonx.Bool:
		return ollamaFamily
	}
	return nil
}

// chatVendor names the format of a chat response or chunk by fields that only one vendor has.
func chatVendor(v *jsonx.Value) string {
	choice := firstChoice(v.Get("choices"))
	thinks := func(chunk *jsonx.Value) bool { return chunk.Get("thinking").Kind() == jsonx.Array }
	switch {
	case v.Get("usage", "prompt_cache_hit_tokens") != nil:
		return "deepseek"
	case !choice.Get("usage").Missing():
		return "kimi"
	case choice.Get("finish_reason").Str() == "model_length",
		slices.ContainsFunc(choice.Any("delta", "message").Get("content").Items(), thinks):
		return "mistral"
	}
	return chatFamily.name
}

// firstChoice returns the choice or candidate with index 0, or nil.
func firstChoice(choices *jsonx.Value) *jsonx.Value {
	for _, choice := range choices.Items() {
		if choice.Get("index").Int() == 0 {
			return choice
		}
	}
	return nil
}

// keepFirstChoice drops a response's other choices, and returns the error of the first.
func keepFirstChoice(resp *jsonx.Value) error {
	choices := resp.Any("choices", "candidates")
	first := firstChoice(choices)
	if first != nil {
		choices.Replace(jsonx.List(first))
	}
	return choiceError(first)
}
