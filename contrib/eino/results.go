package histeino

import (
	"context"
	"fmt"
	"slices"

	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
)

// savingResults stores the result of a plain tool as it returns, so that a kill during one of several calls
// loses no other's. An error is not stored: eino shows it to no model, and may run the call again from a checkpoint.
func savingResults(chat *history.Conversation) compose.ToolMiddleware {
	return compose.ToolMiddleware{Invokable: func(run compose.InvokableToolEndpoint) compose.InvokableToolEndpoint {
		return func(ctx context.Context, call *compose.ToolInput) (*compose.ToolOutput, error) {
			out, err := run(ctx, call)
			if err != nil {
				return out, err
			}
			return out, saveResult(ctx, chat, schema.ToolMessage(out.Result, call.CallID))
		}
	}}
}

// saveLastResults stores the results after the last answer that [savingResults] has not seen.
func saveLastResults(ctx context.Context, chat *history.Conversation, messages []*schema.Message) error {
	due, err := chat.Due(context.WithoutCancel(ctx))
	if err != nil {
		return fmt.Errorf("finding the calls that are due: %w", err)
	}
	start := len(messages)
	for start > 0 && !isAnswer(messages[start-1]) {
		start--
	}
	for _, m := range messages[start:] {
		if m == nil || m.Role != schema.Tool || !hasCall(due, m.ToolCallID) {
			continue
		}
		if err := saveResult(ctx, chat, m); err != nil {
			return err
		}
	}
	return nil
}

func hasCall(calls []canonical.Block, id string) bool {
	return slices.ContainsFunc(calls, func(call canonical.Block) bool { return call.RawID == id || call.ID == id })
}

// saveResult stores a result even if ctx has ended, because the tool has run all the same.
func saveResult(ctx context.Context, chat *history.Conversation, result *schema.Message) error {
	blocks, err := blocksOf(result)
	if err == nil {
		_, err = chat.Append(context.WithoutCancel(ctx), canonical.Result(result.ToolCallID, "", blocks...))
	}
	if err != nil {
		return fmt.Errorf("saving the result of call %q: %w", result.ToolCallID, err)
	}
	return nil
}
