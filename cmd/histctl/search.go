package main

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/spf13/cobra"

	"github.com/histstore/histstore/cmd/histctl/internal/render"
	"github.com/histstore/histstore/cmd/histctl/internal/words"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/database"
)

type searcher struct {
	*app
	limit           int
	titles          bool
	perConversation bool
}

func (a *app) searchCommand() *cobra.Command {
	s := &searcher{app: a}
	cmd := &cobra.Command{
		Use:   "search TEXT...",
		Short: "Find text in messages, arguments and results",
		Long: `Find text in messages, arguments and results, without regard to case, and print
the conversation, the turn and what surrounds it. Abandoned turns count too.

Several texts must all be in one turn, in any order; with --per-conversation,
anywhere in one conversation. Both imply --titles.`,
		Example: `  histctl search "order 1042"
  histctl search refund --owner ann --limit 10
  histctl search oslo train --per-conversation`,
		Args:              operands("TEXT..."),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.run(s.search),
	}
	numberFlag(cmd, &s.limit, "limit", "stop after `N` matches")
	cmd.Flags().BoolVar(&s.titles, "titles", false, "search titles too, and begin with the newest conversation")
	cmd.Flags().BoolVar(&s.perConversation, "per-conversation", false, "print one line for each conversation, with its date")
	a.jsonFlag(cmd)
	return cmd
}

func (s *searcher) hits(ctx context.Context, h *history.History, texts []string) iter.Seq2[history.Hit, error] {
	if len(texts) == 1 && !s.titles && !s.perConversation {
		return h.Search(ctx, texts[0])
	}
	return h.SearchWith(ctx, history.SearchOptions{Words: texts, PerConversation: s.perConversation, System: true})
}

func (s *searcher) search(ctx context.Context, texts []string) error {
	h, err := s.open(ctx, database.Read)
	if err != nil {
		return err
	}
	if s.json {
		hits, err := collect(s.hits(ctx, h, texts), s.limit)
		return errors.Join(err, s.printJSON(list(hits)))
	}
	collectLessOften() // not for JSON, which keeps every hit
	found := 0
	for hit, err := range s.hits(ctx, h, texts) {
		if err != nil {
			return err
		}
		s.printHit(hit)
		found++
		if found == s.limit {
			break
		}
	}
	if found == 0 {
		s.notef("no matches")
	}
	return nil
}

func (s *searcher) printHit(hit history.Hit) {
	line := s.paint(cyan, hit.Conversation) + "  "
	if s.perConversation {
		line += words.Time(hit.Updated) + "  "
	}
	if s.perConversation && hit.Seq != 0 && hit.Title != "" {
		line += s.paint(bold, words.Fit(hit.Title, 40)) + "  "
	}
	place := "title:"
	if hit.Seq != 0 {
		place = fmt.Sprintf("turn %d, %s:", hit.Seq, hit.Role)
	}
	s.line(line + s.paint(dim, place) + "  " + render.SafeLine(hit.Before) + s.paint(red, hit.Match) + render.SafeLine(hit.After))
}
