package histeino

import "github.com/cloudwego/eino/schema"

type claudeResponse struct {
	Type    string        `json:"type"`
	Role    string        `json:"role"`
	Model   string        `json:"model"`
	Content []claudeBlock `json:"content"`
	Stop    string        `json:"stop_reason,omitzero"`
	Usage   struct {
		Input      int `json:"input_tokens"`
		CacheRead  int `json:"cache_read_input_tokens"`
		CacheWrite int `json:"cache_creation_input_tokens"`
		Output     int `json:"output_tokens"`
		Details    struct {
			Thinking int `json:"thinking_tokens"`
		} `json:"output_tokens_details"`
	} `json:"usage"`
}

type claudeBlock struct {
	Type      string  `json:"type"`
	Thinking  *string `json:"thinking,omitzero"`
	Signature string  `json:"signature,omitzero"`
	Text      string  `json:"text,omitzero"`
	ID        string  `json:"id,omitzero"`
	Name      string  `json:"name,omitzero"`
	Input     any     `json:"input,omitzero"`
}

func (a answer) asClaude() any {
	r := claudeResponse{Type: "message", Role: "assistant", Model: a.model, Content: []claudeBlock{}, Stop: a.stop}
	signature, _ := a.Extra[claudeSignature].(string)
	if a.ReasoningContent != "" || signature != "" {
		r.Content = append(r.Content, claudeBlock{Type: "thinking", Thinking: &a.ReasoningContent, Signature: signature})
	}
	if text := a.text(); text != "" {
		r.Content = append(r.Content, claudeBlock{Type: "text", Text: text})
	}
	for _, call := range a.ToolCalls {
		r.Content = append(r.Content, claudeBlock{Type: "tool_use", ID: call.ID, Name: call.Function.Name, Input: inputOf(call)})
	}
	r.Usage.CacheRead = a.usage.PromptTokenDetails.CachedTokens
	r.Usage.CacheWrite = a.usage.PromptTokenDetails.CacheWriteTokens
	r.Usage.Input = a.usage.PromptTokens - r.Usage.CacheRead - r.Usage.CacheWrite
	r.Usage.Output = a.usage.CompletionTokens
	r.Usage.Details.Thinking = a.usage.CompletionTokensDetails.ReasoningTokens
	return r
}

type geminiResponse struct {
	Model      string `json:"modelVersion"`
	Candidates [1]struct {
		Content struct {
			Role  string       `json:"role"`
			Parts []geminiPart `json:"parts"`
		} `json:"content"`
		Stop string `json:"finishReason,omitzero"`
	} `json:"candidates"`
	Usage struct {
		Input     int `json:"promptTokenCount"`
		CacheRead int `json:"cachedContentTokenCount"`
		Output    int `json:"candidatesTokenCount"`
		Thoughts  int `json:"thoughtsTokenCount"`
	} `json:"usageMetadata"`
}

type geminiPart struct {
	Text      *string     `json:"text,omitzero"`
	Thought   bool        `json:"thought,omitzero"`
	Blob      *geminiBlob `json:"inlineData,omitzero"`
	Call      *geminiCall `json:"functionCall,omitzero"`
	Signature string      `json:"thoughtSignature,omitzero"`
}

type geminiBlob struct {
	Type string `json:"mimeType"`
	Data string `json:"data"`
}

type geminiCall struct {
	ID   string `json:"id,omitzero"`
	Name string `json:"name"`
	Args any    `json:"args"`
}

func (a answer) asGemini() any {
	parts := a.geminiContent()
	for _, call := range a.ToolCalls {
		parts = append(parts, geminiPart{Call: &geminiCall{call.ID, call.Function.Name, inputOf(call)}, Signature: signatureOf(call.Extra)})
	}
	r := geminiResponse{Model: a.model}
	r.Candidates[0].Content.Role = "model"
	r.Candidates[0].Content.Parts = parts
	r.Candidates[0].Stop = a.stop
	r.Usage.Input = a.usage.PromptTokens
	r.Usage.CacheRead = a.usage.PromptTokenDetails.CachedTokens
	r.Usage.Thoughts = a.usage.CompletionTokensDetails.ReasoningTokens
	r.Usage.Output = a.usage.CompletionTokens - r.Usage.Thoughts
	return r
}

// geminiContent returns the parts before the calls.
func (a answer) geminiContent() []geminiPart {
	parts := []geminiPart{}
	if a.ReasoningContent != "" {
		parts = append(parts, geminiPart{Text: &a.ReasoningContent, Thought: true})
	}
	if a.Content != "" && len(a.AssistantGenMultiContent) == 0 {
		parts = append(parts, geminiPart{Text: &a.Content})
	}
	for _, out := range a.AssistantGenMultiContent {
		part := geminiPart{Signature: signatureOf(out.Extra)}
		if out.Image != nil {
			part.Blob = &geminiBlob{out.Image.MIMEType, valueOf(out.Image.Base64Data)}
		} else {
			part.Text = &out.Text
		}
		parts = append(parts, part)
	}
	// A stream signs its text with a last, empty part, whose signature the component puts on the message.
	signature := signatureOf(a.Extra)
	if signature == "" {
		return parts
	}
	if len(parts) == 0 || parts[len(parts)-1].Signature != "" {
		parts = append(parts, geminiPart{Text: new("")})
	}
	parts[len(parts)-1].Signature = signature
	return parts
}

type chatResponse struct {
	Model   string `json:"model"`
	Choices [1]struct {
		Message struct {
			Role      string     `json:"role"`
			Content   string     `json:"content"`
			Reasoning string     `json:"reasoning_content,omitzero"`
			Calls     []chatCall `json:"tool_calls,omitzero"`
		} `json:"message"`
		Stop string `json:"finish_reason,omitzero"`
	} `json:"choices"`
	Usage struct {
		Input         int                            `json:"prompt_tokens"`
		Output        int                            `json:"completion_tokens"`
		InputDetails  schema.PromptTokenDetails      `json:"prompt_tokens_details"`
		OutputDetails schema.CompletionTokensDetails `json:"completion_tokens_details"`
	} `json:"usage"`
}

type chatCall struct {
	ID       string              `json:"id"`
	Type     string              `json:"type"`
	Function schema.FunctionCall `json:"function"`
}

func (a answer) asChat() any {
	r := chatResponse{Model: a.model}
	message := &r.Choices[0].Message
	message.Role = "assistant"
	message.Content = a.text()
	message.Reasoning = a.ReasoningContent
	for _, call := range a.ToolCalls {
		message.Calls = append(message.Calls, chatCall{call.ID, "function", call.Function})
	}
	r.Choices[0].Stop = a.stop
	r.Usage.Input = a.usage.PromptTokens
	r.Usage.Output = a.usage.CompletionTokens
	r.Usage.InputDetails = a.usage.PromptTokenDetails
	r.Usage.OutputDetails = a.usage.CompletionTokensDetails
	return r
}
