package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/cmd/histctl/internal/render"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/database"
)

func (a *app) searchCommand() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use:   "search TEXT",
		Short: "Find text in messages, arguments and results",
		Long: `Find text in messages, arguments and results, without regard to case, and print
the conversation, the turn and what surrounds it. Abandoned turns count too.`,
		Example: `  histctl search "order 1042"
  histctl search refund --owner ann --limit 10`,
		Args:              operands("TEXT"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.run(func(ctx context.Context, args []string) error { return a.search(ctx, args[0], limit) }),
	}
	numberFlag(cmd, &limit, "limit", "stop after `N` matches")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) search(ctx context.Context, text string, limit int) error {
	h, err := a.open(ctx, database.Read)
	if err != nil {
		return err
	}
	if a.json {
		hits, err := collect(h.Search(ctx, text), limit)
		return errors.Join(err, a.printJSON(list(hits)))
	}
	found := 0
	for hit, err := range h.Search(ctx, text) {
		if err != nil {
			return err
		}
		a.printHit(hit)
		found++
		if found == limit {
			break
		}
	}
	if found == 0 {
		a.notef("no matches")
	}
	return nil
}

func (a *app) printHit(hit history.Hit) {
	a.line(fmt.Sprintf("%s  %s  %s%s%s", a.paint(cyan, hit.Conversation), a.paint(dim, fmt.Sprintf("turn %d, %s:", hit.Seq, hit.Role)),
		render.SafeLine(hit.Before), a.paint(red, hit.Match), render.SafeLine(hit.After)))
}
