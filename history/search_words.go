package history

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/stored"
)

// SearchOptions are the choices of [History.SearchWith].
type SearchOptions struct {
	// Words must all be found, in any order, in one turn or in the title. Each may be a phrase, or part of a word.
	Words []string
	// PerConversation gives one hit for each conversation, in which the words may then be anywhere.
	PerConversation bool
	// System searches system turns too, which an app's users must not see.
	System bool
}

// SearchWith is [History.Search] for a search box. It covers titles too, and begins with the
// conversation that was most recently appended to. A hit shows where the first word is.
func (h *History) SearchWith(ctx context.Context, opts SearchOptions) iter.Seq2[Hit, error] {
	return searching(func(found func(Hit) error) error {
		if len(opts.Words) == 0 || slices.Contains(opts.Words, "") {
			return errEmptySearch
		}
		ids, err := h.newestFirst(ctx)
		if err != nil {
			return err
		}
		words := newWordSearch(opts)
		s := &searcher{h: h, isCandidate: words.isCandidate, titles: true}
		return h.eachOf(s.unskipped(ctx, yielding(ids)), func(c *Conversation) error {
			defer words.restart()
			return s.searchWords(ctx, c, words, found)
		})
	})
}

var errFoundOne = errors.New("the conversation has its hit")

func (s *searcher) searchWords(ctx context.Context, c *Conversation, words *wordSearch, found func(Hit) error) error {
	info, err := c.Info(ctx)
	if err != nil {
		return err
	}
	look := func(t *canonical.Turn) error {
		if !words.PerConversation {
			words.restart()
		}
		isHidden := t.Role == canonical.RoleSystem && !words.System
		if isHidden || !words.look(t) {
			return nil
		}
		if err := found(describe(words.hit, &info)); err != nil || !words.PerConversation {
			return err
		}
		return errFoundOne
	}
	title := canonical.Turn{Blocks: []canonical.Block{canonical.Text(info.Title)}}
	err = look(&title)
	if err == nil {
		err = s.eachCandidate(ctx, look)
	}
	if errors.Is(err, errFoundOne) {
		return nil
	}
	return err
}

func describe(hit Hit, info *Info) Hit {
	hit.Conversation = info.ID
	hit.Title = info.Title
	hit.Prompt = info.Prompt
	hit.Updated = info.Updated
	if hit.Seq == 0 {
		hit.Kind = ""
	}
	return hit
}

// A wordSearch looks for several words.
type wordSearch struct {
	SearchOptions
	folded  []string
	filters []*wordFilter
	found   []bool
	hit     Hit // of the first word
}

func newWordSearch(opts SearchOptions) *wordSearch {
	s := &wordSearch{SearchOptions: opts, found: make([]bool, len(opts.Words))}
	for _, word := range opts.Words {
		folded := fold(word)
		s.folded = append(s.folded, folded)
		s.filters = append(s.filters, newWordFilter(folded))
	}
	return s
}

// isCandidate is a [turnFilter]. A turn must have all the words or, where they may
// be anywhere in the conversation, one that is yet to be found.
func (s *wordSearch) isCandidate(blocks []stored.Block) bool {
	if !s.PerConversation {
		return !slices.ContainsFunc(s.filters, func(f *wordFilter) bool { return !f.passesAny(blocks) })
	}
	for i, f := range s.filters {
		if !s.found[i] && f.passesAny(blocks) {
			return true
		}
	}
	return false
}

func (s *wordSearch) restart() { clear(s.found) }

// look searches one more turn, and reports whether all the words have now been found.
func (s *wordSearch) look(t *canonical.Turn) bool {
	for i, word := range s.folded {
		if s.found[i] {
			continue
		}
		for hit := range hitsIn(t, word) {
			s.found[i] = true
			if i == 0 {
				s.hit = hit
			}
			break
		}
	}
	return !slices.Contains(s.found, false)
}
