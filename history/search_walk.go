package history

import (
	"context"
	"iter"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/internal/stored"
)

// A searcher walks over conversations, and decodes only the turns that are candidates. It
// takes turns at two steps: a [skip] past the pages that have none, and reading the next page.
// Neither a transaction nor a goroutine is left when a turn is handed on.
type searcher struct {
	h           *History
	isCandidate turnFilter
	titles      bool // they are searched too

	current       *bookmark
	hadCandidates bool // on the page that was read last
}

// A bookmark is how far a search has got in a conversation.
type bookmark struct {
	c *Conversation
	pager
}

func (s *searcher) isCandidateTitle(title string) bool {
	return s.titles && s.isCandidate([]stored.Block{{Kind: canonical.KindText, Text: jsonx.Escape(title)}})
}

// unskipped yields the ids of the conversations in which a skip has stopped, and makes each the current one. An error ends it.
func (s *searcher) unskipped(ctx context.Context, ids iter.Seq2[string, error]) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for marks, idsErr := range s.bookmarks(ids) {
			for len(marks) > 0 {
				if err := s.skip(ctx, marks); err != nil {
					yield("", err)
					return
				}
				i := slices.IndexFunc(marks, func(mark *bookmark) bool { return !mark.done() })
				if i < 0 {
					break
				}
				s.current = marks[i]
				clear(marks[:i+1]) // each holds the tree of its conversation
				marks = marks[i+1:]
				if !yield(s.current.c.id, nil) {
					return
				}
			}
			if idsErr != nil {
				yield("", idsErr)
				return
			}
		}
	}
}

// bookmarks yields new ones, as many at a time as ids are read. An error comes with those before it, and ends it.
func (s *searcher) bookmarks(ids iter.Seq2[string, error]) iter.Seq2[[]*bookmark, error] {
	return func(yield func([]*bookmark, error) bool) {
		everyTurn := pager{TurnsOptions: TurnsOptions{All: true, SkipAttachments: true}}
		var marks []*bookmark
		for id, err := range ids {
			if err != nil {
				yield(marks, err)
				return
			}
			marks = append(marks, &bookmark{s.h.Conversation(id), everyTurn})
			if len(marks) < keysAtOnce {
				continue
			}
			if !yield(marks, nil) {
				return
			}
			marks = nil
		}
		yield(marks, nil)
	}
}

// eachCandidate visits the candidates in the rest of the current conversation, outside any transaction.
func (s *searcher) eachCandidate(ctx context.Context, fn func(*canonical.Turn) error) error {
	mark := s.current
	for !mark.done() {
		var turns []record.Turn
		err := mark.c.view(ctx, func(snap *snapshot) (err error) {
			turns, err = mark.nextCandidates(snap, s.isCandidate)
			return err
		})
		if err != nil {
			return err
		}
		s.hadCandidates = len(turns) > 0
		for i := range turns {
			if err := fn(&turns[i].Turn); err != nil {
				return err
			}
		}
		if mark.done() {
			break
		}
		if err := s.skip(ctx, []*bookmark{mark}); err != nil {
			return err
		}
	}
	return nil
}
