package histfantasy

import (
	"charm.land/fantasy"
	"charm.land/fantasy/providers/openai"
)

type responsesAnswer struct {
	ID         string          `json:"id,omitzero"`
	Status     string          `json:"status"`
	Output     []responsesItem `json:"output"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details,omitzero"`
	Usage struct {
		Input         int64         `json:"input_tokens"`
		Output        int64         `json:"output_tokens"`
		InputDetails  inputDetails  `json:"input_tokens_details"`
		OutputDetails outputDetails `json:"output_tokens_details"`
	} `json:"usage"`
}

type responsesItem struct {
	Type      string          `json:"type"`
	ID        string          `json:"id,omitzero"`
	Role      string          `json:"role,omitzero"`
	Content   []responsesText `json:"content,omitzero"`
	Summary   []responsesText `json:"summary,omitzero"`
	Encrypted *string         `json:"encrypted_content,omitzero"`
	CallID    string          `json:"call_id,omitzero"`
	Name      string          `json:"name,omitzero"`
	Arguments *string         `json:"arguments,omitzero"`
}

type responsesText struct {
	Type        string     `json:"type"`
	Text        string     `json:"text"`
	Annotations []struct{} `json:"annotations,omitzero"`
}

func (s *step) responsesAnswer(response *fantasy.Response) responsesAnswer {
	answer := responsesAnswer{Status: "completed", Output: []responsesItem{}}
	if reason := response.FinishReason; reason != fantasy.FinishReasonStop && reason != fantasy.FinishReasonToolCalls {
		answer.Status = "incomplete"
		answer.Incomplete.Reason = stopWord(response)
	}
	if metadata, ok := response.ProviderMetadata[openai.Name].(*openai.ResponsesProviderMetadata); ok {
		answer.ID = metadata.ResponseID
	}
	answer.Usage.Input = response.Usage.InputTokens + response.Usage.CacheReadTokens // fantasy has subtracted them
	answer.Usage.Output = response.Usage.OutputTokens
	answer.Usage.InputDetails.CacheRead = response.Usage.CacheReadTokens
	answer.Usage.OutputDetails.Reasoning = response.Usage.ReasoningTokens

	for _, content := range response.Content {
		switch c := content.(type) {
		case fantasy.TextContent:
			text := responsesText{Type: "output_text", Text: c.Text, Annotations: []struct{}{}}
			answer.Output = append(answer.Output, responsesItem{Type: "message", Role: "assistant", Content: []responsesText{text}})
		case fantasy.ReasoningContent:
			answer.Output = append(answer.Output, s.reasoningItem(c))
		case fantasy.ToolCallContent:
			if c.ProviderExecuted {
				s.warnNotStored(content)
				continue
			}
			answer.Output = append(answer.Output, responsesItem{Type: "function_call", CallID: c.ToolCallID, Name: c.ToolName, Arguments: &c.Input})
		default:
			s.warnNotStored(content)
		}
	}
	return answer
}

func (s *step) reasoningItem(reasoning fantasy.ReasoningContent) responsesItem {
	metadata := openai.GetReasoningMetadata(fantasy.ProviderOptions(reasoning.ProviderMetadata))
	if metadata == nil {
		metadata = &openai.ResponsesReasoningMetadata{Summary: []string{reasoning.Text}}
	}
	item := responsesItem{Type: "reasoning", ID: metadata.ItemID, Encrypted: metadata.EncryptedContent, Summary: []responsesText{}}
	if s.streamed && item.Encrypted != nil {
		// fantasy takes it from the item's first event, where OpenAI says that it may be incomplete. A later export would send it.
		item.Encrypted = nil
		s.warn("encrypted reasoning is not stored, as fantasy's stream may have only part of it")
	}
	for _, text := range metadata.Summary {
		if text != "" {
			item.Summary = append(item.Summary, responsesText{Type: "summary_text", Text: text})
		}
	}
	return item
}
