package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/database"
	"github.com/histstore/histstore/provider"
)

func (a *app) idsCommand() *cobra.Command {
	var find string
	var to provider.Format
	cmd := &cobra.Command{
		Use:   "ids {ID | --find CALL}",
		Short: "List a conversation's call ids, or find a call by any id",
		Long: `List the ids of a conversation's tool calls: the canonical one, and the raw one
that the call arrived with. --json adds the id that each format is sent.

--find looks through the database for a raw id, a canonical one, or a spelling
such as call_… or toolu_…, and exits 1 if no call has it.`,
		Example: `  histctl ids support-42 --to mistral
  histctl ids --find call_abc123`,
		Args:              operands("[ID]"),
		ValidArgsFunction: a.completeID,
	}
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		if (len(args) == 0) == (find == "") {
			return usagef("give one of ID and --find CALL")
		}
		if err := atMostOne(cmd, "find", "to"); err != nil {
			return err
		}
		if find != "" {
			return a.findCalls(ctx, find)
		}
		return a.listCalls(ctx, args[0], to)
	})
	cmd.Flags().StringVar(&find, "find", "", "list the calls, in any conversation, that the id `CALL` could mean")
	choiceFlag(cmd, &to, "to", provider.Formats(), "also show the ids that `FORMAT` is sent")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) listCalls(ctx context.Context, id string, to provider.Format) error {
	chat, err := a.openToRead(ctx, id)
	if err != nil {
		return err
	}
	calls, err := chat.Calls(ctx)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(list(calls))
	case len(calls) == 0:
		a.notef("no calls")
	}
	t := newTable("TURN", "TOOL", "ID", "RAW ID", "SENT AS")
	for _, call := range calls {
		t.add(call.Seq, call.Tool, call.ID, call.RawID, call.Wire[to])
	}
	a.printTable(t)
	return nil
}

func (a *app) findCalls(ctx context.Context, id string) error {
	h, err := a.open(ctx, database.Read)
	if err != nil {
		return err
	}
	calls, err := h.FindCalls(ctx, id)
	if err == nil && len(calls) == 0 {
		err = fmt.Errorf("no call has the id %q", id)
	}
	return a.printFound(calls, err)
}

func (a *app) printFound(calls []history.Call, err error) error {
	if a.json {
		return errors.Join(err, a.printJSON(list(calls)))
	}
	t := newTable("CONVERSATION", "TURN", "TOOL", "ID", "RAW ID")
	for _, call := range calls {
		t.add(call.Conversation, call.Seq, call.Tool, call.ID, call.RawID)
	}
	a.printTable(t)
	return err
}
