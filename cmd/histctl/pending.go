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
		Long: `List the calls that have no result yet, oldest first: what is left to run after
a crash. A call whose arguments were cut off is not among them. The calls of
OpenAI's shell, computer, apply_patch and tool_search tools are, and so are its
requests for an MCP approval.`,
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
	calls, err := chat.Pending(ctx)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(callsJSON(calls))
	case len(calls) == 0:
		a.notef("no calls are pending")
	}
	t := newTable("ID", "TOOL", "ARGUMENTS")
	for _, call := range calls {
		t.add(call.ID, call.Name, words.Fit(call.Arguments, previewWidth))
	}
	a.printTable(t)
	return nil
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
