package histeino

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"

	"github.com/cloudwego/eino/schema"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

// eino-ext's components keep reasoning under these keys of Extra, and export no way to set them.
const (
	claudeThinking  = "_eino_claude_thinking"
	claudeSignature = "_eino_claude_thinking_signature"
	geminiSignature = "gemini_thought_signature"
)

// An answer is a model's message, with the facts that a response has beside it.
type answer struct {
	*schema.Message
	model string
	stop  string
	usage schema.TokenUsage
}

// responses spell an answer as its provider did.
var responses = map[provider.Format]func(answer) any{
	provider.Anthropic:  answer.asClaude,
	provider.Gemini:     answer.asGemini,
	provider.OpenAIChat: answer.asChat,
}

// responseBody turns an answer back into a response. Only AppendResponse stores an answer together
// with its request, by which later exports know that its signed thinking still follows the same past.
func responseBody(format provider.Format, model string, m *schema.Message) ([]byte, error) {
	if !isAnswer(m) {
		return nil, fmt.Errorf("%w: the step's last message is not the model's", history.ErrInvalid)
	}
	for _, part := range m.AssistantGenMultiContent {
		isGeminiImage := format == provider.Gemini && part.Image != nil && part.Image.Base64Data != nil
		if part.Type != schema.ChatMessagePartTypeText && !isGeminiImage {
			return nil, fmt.Errorf("%w: a part of type %q cannot be stored as %s", history.ErrInvalid, part.Type, format)
		}
	}
	meta := valueOf(m.ResponseMeta)
	return json.Marshal(responses[format](answer{m, model, meta.FinishReason, valueOf(meta.Usage)}))
}

// text is for the formats in which an answer has one text.
func (a answer) text() string {
	if a.Content != "" {
		return a.Content
	}
	text := ""
	for _, part := range a.AssistantGenMultiContent {
		text += part.Text
	}
	return text
}

// inputOf returns a call's arguments for the formats that hold them as an object. Those that are cut off go as a string.
func inputOf(call schema.ToolCall) any {
	arguments := cmp.Or(call.Function.Arguments, "{}")
	if json.Valid([]byte(arguments)) {
		return json.RawMessage(arguments)
	}
	return arguments
}

// signatureOf returns Gemini's signature in base64. It is that already in a message that has been through JSON.
func signatureOf(extra map[string]any) string {
	if signature, ok := extra[geminiSignature].([]byte); ok {
		return base64.StdEncoding.EncodeToString(signature)
	}
	signature, _ := extra[geminiSignature].(string)
	return signature
}
