package histfantasy

import (
	"slices"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/google"
)

type geminiAnswer struct {
	Candidates [1]struct {
		Content struct {
			Role  string       `json:"role"`
			Parts []geminiPart `json:"parts"`
		} `json:"content"`
		FinishReason string `json:"finishReason"`
	} `json:"candidates"`
	Usage struct {
		Input     int64 `json:"promptTokenCount"`
		Output    int64 `json:"candidatesTokenCount"`
		CacheRead int64 `json:"cachedContentTokenCount"`
		Reasoning int64 `json:"thoughtsTokenCount"`
	} `json:"usageMetadata"`
}

type geminiPart struct {
	Text      *string    `json:"text,omitzero"`
	Thought   bool       `json:"thought,omitzero"`
	Call      geminiCall `json:"functionCall,omitzero"`
	Signature []byte     `json:"thoughtSignature,omitempty"`
}

type geminiCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Args any    `json:"args"`
}

func (s *step) geminiAnswer(response *fantasy.Response) geminiAnswer {
	var answer geminiAnswer
	answer.Usage.Input = response.Usage.InputTokens
	answer.Usage.Output = response.Usage.OutputTokens
	answer.Usage.CacheRead = response.Usage.CacheReadTokens
	answer.Usage.Reasoning = response.Usage.ReasoningTokens

	parts := []geminiPart{}
	var signatures []geminiSignature
	for _, content := range response.Content {
		switch c := content.(type) {
		case fantasy.TextContent:
			parts = append(parts, geminiPart{Text: &c.Text})
		case fantasy.ToolCallContent:
			parts = append(parts, geminiPart{Call: geminiCall{c.ToolCallID, c.ToolName, arguments(c)}})
		case fantasy.ReasoningContent:
			if c.Text != "" {
				parts = append(parts, geminiPart{Text: &c.Text, Thought: true})
			}
			signed := google.GetReasoningMetadata(fantasy.ProviderOptions(c.ProviderMetadata))
			if signed != nil && signed.Signature != "" {
				signatures = append(signatures, geminiSignature{signed, len(parts)})
			}
		default:
			s.warnNotStored(content)
		}
	}
	for _, signature := range signatures {
		parts = signature.place(parts)
	}
	candidate := &answer.Candidates[0]
	candidate.Content.Role = "model"
	candidate.Content.Parts = parts
	candidate.FinishReason = stopWord(response)
	return answer
}

// A geminiSignature is one that fantasy has moved from a text or a call to the reasoning before it.
type geminiSignature struct {
	*google.ReasoningMetadata
	next int // the index of the part after that reasoning
}

// place puts the signature back on its call, or else on the next text or call. With none, it gets an empty text.
func (g geminiSignature) place(parts []geminiPart) []geminiPart {
	i := slices.IndexFunc(parts[g.next:], func(p geminiPart) bool {
		return !p.Thought && (g.ToolID == "" || g.ToolID == p.Call.ID)
	})
	if i < 0 {
		return append(parts, geminiPart{Text: new(""), Signature: []byte(g.Signature)})
	}
	parts[g.next+i].Signature = []byte(g.Signature)
	return parts
}

// appendGeminiSignature adds the reasoning from which fantasy signs the next text or call.
func (s *step) appendGeminiSignature(parts []fantasy.MessagePart, signature string) []fantasy.MessagePart {
	raw, err := decodeBase64(signature)
	if err != nil {
		s.warn("a signature that is no base64 is left out")
		return parts
	}
	signed := &google.ReasoningMetadata{Signature: string(raw)}
	return append(parts, fantasy.ReasoningPart{ProviderOptions: fantasy.ProviderOptions{google.Name: signed}})
}
