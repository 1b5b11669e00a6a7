package histfantasy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"charm.land/fantasy"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

// save stores the answer even if ctx has ended, because it is paid for.
func (s *step) save(ctx context.Context, response *fantasy.Response) error {
	answer := canonical.Turn{
		Role:   canonical.RoleAssistant,
		Blocks: s.blocks(response.Content),
		Usage:  s.usage(response.Usage),
		Stop:   strings.ReplaceAll(string(response.FinishReason), "-", "_"),
	}
	if s.format == provider.Gemini {
		answer.Blocks = placeGeminiSignatures(answer.Blocks)
	}
	if slices.ContainsFunc(answer.Blocks, isDetail) {
		answer.Wire = gatewayMessage
	}
	if _, err := s.chat.AppendAnswer(context.WithoutCancel(ctx), s.request, answer); err != nil {
		return fmt.Errorf("saving the answer: %w", err)
	}
	return nil
}

func (s *step) blocks(contents fantasy.ResponseContent) []canonical.Block {
	var blocks []canonical.Block
	lacksSearch := false // Claude may refuse thinking without the search that it followed
	for _, content := range contents {
		text, isText := content.(fantasy.TextContent)
		call, isCall := content.(fantasy.ToolCallContent)
		reasoning, isReasoning := content.(fantasy.ReasoningContent)
		switch {
		case isText:
			blocks = append(blocks, canonical.Text(text.Text))
		case isCall && !call.ProviderExecuted:
			blocks = append(blocks, canonical.Call(call.ToolCallID, call.ToolName, call.Input))
		case isReasoning && !lacksSearch:
			blocks = append(blocks, s.reasoningBlocks(reasoning)...)
		default:
			lacksSearch = s.format == provider.Anthropic
			s.warn("%s content of the answer is not stored", content.GetType())
		}
	}
	return blocks
}

// usage adds the counts that fantasy leaves out of the input or the output.
func (s *step) usage(u fantasy.Usage) canonical.Usage {
	if s.format == provider.Gemini {
		u.OutputTokens += u.ReasoningTokens
	} else {
		u.InputTokens += u.CacheReadTokens + u.CacheCreationTokens
	}
	return canonical.Usage{
		Input: int(u.InputTokens), Output: int(u.OutputTokens), Reasoning: int(u.ReasoningTokens),
		CacheRead: int(u.CacheReadTokens), CacheWrite: int(u.CacheCreationTokens),
	}
}
