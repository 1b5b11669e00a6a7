package histfantasy

import (
	"charm.land/fantasy"

	"github.com/histstore/histstore/canonical"
)

type chatAnswer struct {
	Choices [1]struct {
		Message      chatMessage `json:"message"`
		FinishReason string      `json:"finish_reason"`
	} `json:"choices"`
	Usage struct {
		Input         int64         `json:"prompt_tokens"`
		Output        int64         `json:"completion_tokens"`
		InputDetails  inputDetails  `json:"prompt_tokens_details"`
		OutputDetails outputDetails `json:"completion_tokens_details"`
	} `json:"usage"`
}

type inputDetails struct {
	CacheRead int64 `json:"cached_tokens"`
}

type outputDetails struct {
	Reasoning int64 `json:"reasoning_tokens"`
}

type chatMessage struct {
	Role      string     `json:"role"`
	Content   string     `json:"content"`
	Reasoning string     `json:"reasoning_content,omitzero"`
	Details   []detail   `json:"reasoning_details,omitempty"`
	Calls     []chatCall `json:"tool_calls,omitempty"`
}

type chatCall struct {
	ID       string       `json:"id"`
	Type     string       `json:"type"`
	Function chatFunction `json:"function"`
}

type chatFunction struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

func (s *step) chatAnswer(response *fantasy.Response) chatAnswer {
	var answer chatAnswer
	answer.Usage.Input = response.Usage.InputTokens + response.Usage.CacheReadTokens // fantasy has subtracted them
	answer.Usage.Output = response.Usage.OutputTokens
	answer.Usage.InputDetails.CacheRead = response.Usage.CacheReadTokens
	answer.Usage.OutputDetails.Reasoning = response.Usage.ReasoningTokens

	message := chatMessage{Role: "assistant"}
	for _, content := range response.Content {
		switch c := content.(type) {
		case fantasy.TextContent:
			message.Content += c.Text
		case fantasy.ReasoningContent:
			details := s.details(c)
			message.Details = append(message.Details, details...)
			if details == nil {
				message.Reasoning += c.Text
			}
		case fantasy.ToolCallContent:
			if c.ProviderExecuted {
				s.warnNotStored(content)
				continue
			}
			message.Calls = append(message.Calls, chatCall{c.ToolCallID, "function", chatFunction{c.ToolName, c.Input}})
		default:
			s.warnNotStored(content)
		}
	}
	answer.Choices[0].Message = message
	answer.Choices[0].FinishReason = stopWord(response)
	return answer
}

// chatParts converts an exported answer. Its texts are joined, as fantasy would send only the last.
func (s *step) chatParts(answer canonical.Turn) []fantasy.MessagePart {
	parts := chatReasoning(answer.Blocks)
	if text := answer.Text(); text != "" {
		parts = append(parts, fantasy.TextPart{Text: text})
	}
	for _, block := range answer.Blocks {
		if block.Kind == canonical.KindReasoning || block.Kind == canonical.KindText {
			continue
		}
		if block.Signature != "" {
			s.warn("the signature of call %q is left out, as fantasy cannot send it", block.RawID)
		}
		parts = s.appendBlock(parts, block)
	}
	return parts
}
