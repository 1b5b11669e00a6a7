package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/cmd/histctl/internal/words"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/pairing"
)

func (a *app) pendingCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pending ID",
		Short: "List the calls that have no result yet",
		Long: `List the calls that have no result yet, oldest first. A call is stale once the
user has spoken since, perhaps to decline it. After a crash, run only the others.

A call whose arguments were cut off is not listed. The calls of OpenAI's shell,
computer, apply_patch and tool_search tools are, and so are its requests for an
MCP approval.`,
		Example:           `  histctl pending support-42 --json`,
		Args:              operands("ID"),
		ValidArgsFunction: a.completeID,
		RunE:              a.run(a.pending),
	}
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) pending(ctx context.Context, args []string) error {
	chat, err := a.openToRead(ctx, args[0])
	if err != nil {
		return err
	}
	calls, err := pendingCalls(ctx, chat)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(calls)
	case len(calls) == 0:
		a.notef("no calls are pending")
	}
	t := newTable("ID", "TOOL", "ARGUMENTS")
	for _, call := range calls {
		tool := call.Tool
		if call.Stale {
			tool += " (stale)"
		}
		t.add(call.ID, tool, words.Fit(call.Arguments, previewWidth))
	}
	a.printTable(t)
	return nil
}

// pendingJSON is a call as pending --json prints it.
type pendingJSON struct {
	callJSON
	Stale bool `json:"stale"`
}

// pendingCalls reads the due calls last, so that one which is answered meanwhile is not offered to be run.
func pendingCalls(ctx context.Context, chat *history.Conversation) ([]pendingJSON, error) {
	pending, err := chat.Pending(ctx)
	if err != nil {
		return nil, err
	}
	due, err := chat.Due(ctx)
	if err != nil {
		return nil, err
	}
	isDue := map[string]bool{}
	for _, call := range due {
		isDue[call.ID] = true
	}
	calls := make([]pendingJSON, len(pending))
	for i, call := range callsJSON(pending) {
		calls[i] = pendingJSON{callJSON: call, Stale: !isDue[call.ID]}
	}
	return calls, nil
}

// answersCall reports whether a stored result has a call. One for a built-in call is
// stored unpaired, so the turns before it are paired again.
func answersCall(ctx context.Context, chat *history.Conversation, result *canonical.Turn) bool {
	if result.Blocks[0].ID != "" {
		return true
	}
	var builtins pairing.Builtins
	for t, err := range chat.Turns(ctx, history.TurnsOptions{Before: result.Seq, SkipAttachments: true}) {
		if err != nil {
			return false // the result is stored, and only a warning depends on this
		}
		builtins.Blocks(&t)
	}
	return builtins.Blocks(result)[0].ID != ""
}
