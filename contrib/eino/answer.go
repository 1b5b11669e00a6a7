package histeino

import (
	"cmp"
	"encoding/base64"
	"slices"

	"github.com/cloudwego/eino/schema"

	"github.com/histstore/histstore/canonical"
)

// eino-ext's components keep reasoning under these keys of Extra, and export no way to set them.
const (
	claudeThinking  = "_eino_claude_thinking"
	claudeSignature = "_eino_claude_thinking_signature"
	geminiSignature = "gemini_thought_signature"
)

func answerOf(m *schema.Message) (canonical.Turn, error) {
	if !isAnswer(m) {
		return canonical.Turn{}, invalid("the step's last message is not the model's")
	}
	blocks, err := contentOf(m)
	if err != nil {
		return canonical.Turn{}, err
	}
	signature, _ := m.Extra[claudeSignature].(string)
	if m.ReasoningContent != "" || signature != "" {
		blocks = slices.Insert(blocks, 0, canonical.Block{Kind: canonical.KindReasoning, Text: m.ReasoningContent, Signature: signature})
	}
	for _, call := range m.ToolCalls {
		block := canonical.Call(call.ID, call.Function.Name, cmp.Or(call.Function.Arguments, "{}"))
		block.Signature = signatureOf(call.Extra)
		blocks = append(blocks, block)
	}
	meta := valueOf(m.ResponseMeta)
	// The components report no error for a stream that breaks off, but it gives no reason for its end.
	brokeOff := m.ResponseMeta != nil && meta.FinishReason == ""
	usage := usageOf(valueOf(meta.Usage))
	return canonical.Turn{Role: canonical.RoleAssistant, Blocks: blocks, Usage: usage, Stop: meta.FinishReason, Partial: brokeOff}, nil
}

// isAnswer also takes a message with no role, as Gemini's component gives none to an empty answer.
func isAnswer(m *schema.Message) bool {
	return m != nil && (m.Role == schema.Assistant || m.Role == "")
}

// contentOf returns an answer's texts and images.
func contentOf(m *schema.Message) ([]canonical.Block, error) {
	var blocks []canonical.Block
	if m.Content != "" && len(m.AssistantGenMultiContent) == 0 {
		blocks = append(blocks, canonical.Text(m.Content))
	}
	for _, part := range m.AssistantGenMultiContent {
		input := schema.MessageInputPart{Type: part.Type, Text: part.Text}
		if part.Image != nil {
			input.Image = &schema.MessageInputImage{MessagePartCommon: part.Image.MessagePartCommon}
		}
		block, err := blockOf(input)
		if err != nil {
			return nil, err
		}
		block.Signature = signatureOf(part.Extra)
		blocks = append(blocks, block)
	}
	// Gemini's stream signs its text with a last, empty part, whose signature the component puts on the message.
	if signature := signatureOf(m.Extra); signature != "" {
		if len(blocks) == 0 || blocks[len(blocks)-1].Signature != "" {
			blocks = append(blocks, canonical.Text(""))
		}
		blocks[len(blocks)-1].Signature = signature
	}
	return blocks, nil
}

// signatureOf returns Gemini's signature in base64. It is that already in a message that has been through JSON.
func signatureOf(extra map[string]any) string {
	if signature, ok := extra[geminiSignature].([]byte); ok {
		return base64.StdEncoding.EncodeToString(signature)
	}
	signature, _ := extra[geminiSignature].(string)
	return signature
}

func usageOf(u schema.TokenUsage) canonical.Usage {
	return canonical.Usage{
		Input: u.PromptTokens, Output: u.CompletionTokens, Reasoning: u.CompletionTokensDetails.ReasoningTokens,
		CacheRead: u.PromptTokenDetails.CachedTokens, CacheWrite: u.PromptTokenDetails.CacheWriteTokens,
	}
}
