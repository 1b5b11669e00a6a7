package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/cmd/histctl/internal/words"
)

func (a *app) pendingCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pending ID",
		Short: "List the calls that have no result yet",
		Long: `List the calls that have no result yet, oldest first: what is left to run after
a crash. A call whose arguments were cut off is not among them.`,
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
