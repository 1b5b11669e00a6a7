package histfantasy

import (
	"encoding/json"
	"fmt"
	"maps"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/anthropic"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

type anthropicAnswer struct {
	Type       string           `json:"type"`
	Role       string           `json:"role"`
	Content    []anthropicBlock `json:"content"`
	StopReason string           `json:"stop_reason"`
	Usage      struct {
		Input      int64 `json:"input_tokens"`
		Output     int64 `json:"output_tokens"`
		CacheRead  int64 `json:"cache_read_input_tokens"`
		CacheWrite int64 `json:"cache_creation_input_tokens"`
	} `json:"usage"`
}

type anthropicBlock struct {
	Type      string  `json:"type"`
	Text      *string `json:"text,omitzero"`
	Thinking  *string `json:"thinking,omitzero"`
	Signature string  `json:"signature,omitzero"`
	Data      string  `json:"data,omitzero"`
	ID        string  `json:"id,omitzero"`
	Name      string  `json:"name,omitzero"`
	Input     any     `json:"input,omitzero"`
	ToolUseID string  `json:"tool_use_id,omitzero"`
	Content   any     `json:"content,omitzero"`
}

func (s *step) anthropicAnswer(response *fantasy.Response) anthropicAnswer {
	answer := anthropicAnswer{Type: "message", Role: "assistant", Content: []anthropicBlock{}, StopReason: stopWord(response)}
	answer.Usage.Input = response.Usage.InputTokens
	answer.Usage.Output = response.Usage.OutputTokens
	answer.Usage.CacheRead = response.Usage.CacheReadTokens
	answer.Usage.CacheWrite = response.Usage.CacheCreationTokens
	for _, content := range response.Content {
		switch c := content.(type) {
		case fantasy.TextContent:
			answer.Content = append(answer.Content, anthropicBlock{Type: "text", Text: &c.Text})
		case fantasy.ReasoningContent:
			answer.Content = append(answer.Content, thinkingBlock(c))
		case fantasy.ToolCallContent:
			block := anthropicBlock{Type: "tool_use", ID: c.ToolCallID, Name: c.ToolName, Input: arguments(c)}
			if c.ProviderExecuted {
				block.Type = serverToolUse
			}
			answer.Content = append(answer.Content, block)
		case fantasy.ToolResultContent:
			answer.Content = append(answer.Content, webSearchBlock(c))
		case fantasy.SourceContent:
			// It repeats a search's result.
		default:
			s.warnNotStored(content)
		}
	}
	return answer
}

func thinkingBlock(reasoning fantasy.ReasoningContent) anthropicBlock {
	signed := anthropic.GetReasoningMetadata(fantasy.ProviderOptions(reasoning.ProviderMetadata))
	switch {
	case signed == nil:
		return anthropicBlock{Type: "thinking", Thinking: &reasoning.Text}
	case signed.RedactedData != "":
		return anthropicBlock{Type: "redacted_thinking", Data: signed.RedactedData}
	default:
		return anthropicBlock{Type: "thinking", Thinking: &reasoning.Text, Signature: signed.Signature}
	}
}

func anthropicSignature(reasoning canonical.Block) fantasy.ProviderOptions {
	signed := &anthropic.ReasoningOptionMetadata{Signature: reasoning.Signature}
	if reasoning.Name == "redacted" {
		signed = &anthropic.ReasoningOptionMetadata{RedactedData: reasoning.Signature}
	}
	return fantasy.ProviderOptions{anthropic.Name: signed}
}

// thinkingBudget returns the call's, or zero. In fantasy an effort overrides a budget.
func (s *step) thinkingBudget() int {
	opts, _ := s.call.ProviderOptions[anthropic.Name].(*anthropic.ProviderOptions)
	if opts == nil || opts.Thinking == nil || opts.Effort != nil {
		return 0
	}
	return int(opts.Thinking.BudgetTokens)
}

// fitThinking turns thinking on a budget off where the export did, as in a tool loop that another model began.
func (s *step) fitThinking() error {
	if s.format != provider.Anthropic || s.thinkingBudget() == 0 {
		return nil
	}
	var exported struct{ Thinking struct{ Type string } }
	if err := json.Unmarshal(s.request.Body, &exported); err != nil {
		return fmt.Errorf("reading the export's thinking: %w", err)
	}
	if kind := exported.Thinking.Type; kind != "" && kind != "disabled" {
		return nil
	}
	opts := *s.call.ProviderOptions[anthropic.Name].(*anthropic.ProviderOptions)
	opts.Thinking = nil
	s.call.ProviderOptions = maps.Clone(s.call.ProviderOptions)
	s.call.ProviderOptions[anthropic.Name] = &opts
	s.warn("thinking is off for this step, as the model would refuse it")
	return nil
}
