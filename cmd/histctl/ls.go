package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/cmd/histctl/internal/words"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/database"
)

// infoJSON is a conversation in ls --json and wherever else one is described.
type infoJSON struct {
	ID       string            `json:"id"`
	Owner    string            `json:"owner"`
	Title    string            `json:"title"`
	Metadata map[string]string `json:"metadata"`
	Parent   string            `json:"parent"`
	Created  time.Time         `json:"created"`
	Updated  time.Time         `json:"updated"`
	Turns    int               `json:"turns"`
	Head     int               `json:"head"`
	Usage    canonical.Usage   `json:"usage"`
}

func newInfoJSON(c history.Info) infoJSON {
	return infoJSON{
		ID: c.ID, Owner: c.Owner, Title: c.Title, Metadata: object(c.Metadata), Parent: c.Parent,
		Created: c.Created, Updated: c.Updated, Turns: c.Turns, Head: c.Head.Seq, Usage: c.Usage,
	}
}

func (a *app) lsCommand() *cobra.Command {
	var page history.ListOptions
	cmd := &cobra.Command{
		Use:   "ls",
		Short: "List conversations, the most recent first",
		Long: `List conversations, the most recently appended to first.

With --limit, stderr gets the cursor of the next page, if there is one.`,
		Example: `  histctl ls
  histctl ls --owner ann --limit 20 --json`,
		Args:              operands(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.run(func(ctx context.Context, _ []string) error { return a.ls(ctx, page) }),
	}
	numberFlag(cmd, &page.Limit, "limit", "list at most `N` (default: all)")
	cmd.Flags().StringVar(&page.Cursor, "cursor", "", "go on from `CURSOR`, which the page before gave")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) ls(ctx context.Context, opts history.ListOptions) error {
	h, err := a.open(ctx, database.Read)
	if err != nil {
		return err
	}
	page, err := database.List(ctx, h, opts)
	if err != nil && len(page.Conversations) == 0 {
		return err
	}
	// Damaged conversations do not hide the others.
	err = errors.Join(err, a.printInfos(page.Conversations))
	if page.Next != "" {
		a.notef("next page: --cursor %s", page.Next)
	}
	return err
}

func (a *app) printInfos(infos []history.Info) error {
	if a.json {
		all := make([]infoJSON, len(infos))
		for i, info := range infos {
			all[i] = newInfoJSON(info)
		}
		return a.printJSON(all)
	}
	if len(infos) == 0 {
		a.notef("no conversations")
	}
	t := newTable("ID", "UPDATED", "TURNS", "TOKENS", "OWNER", "TITLE")
	for _, c := range infos {
		t.add(c.ID, words.Time(c.Updated), c.Turns, c.Usage.Input+c.Usage.Output, c.Owner, words.Fit(c.Title, 60))
	}
	a.printTable(t)
	return nil
}
