package history

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/histstore/histstore/canonical"
)

// Hit is the first place in a block, or in a title, where a search found its text.
type Hit struct {
	Conversation string         `json:"conversation"`
	Seq          int            `json:"seq"` // zero in a title, which has no Role and no Kind either
	Role         canonical.Role `json:"role"`
	Kind         canonical.Kind `json:"kind"` // of the block
	// Match is the text as it is stored, between up to 40 characters on each side.
	Before string `json:"before"`
	Match  string `json:"match"`
	After  string `json:"after"`

	// These are the conversation's, as in [Info]. Only [History.SearchWith] sets them.
	Title   string    `json:"title,omitzero"`
	Prompt  string    `json:"prompt,omitzero"`
	Updated time.Time `json:"updated,omitzero"`
}

var (
	errStop        = errors.New("the loop has ended")
	errEmptySearch = fmt.Errorf("%w: there is no text to search for", ErrInvalid)
)

// searching makes a sequence of a function that hands each hit to found, and stops if that fails.
func searching(run func(found func(Hit) error) error) iter.Seq2[Hit, error] {
	return func(yield func(Hit, error) bool) {
		err := run(func(hit Hit) error {
			if !yield(hit, nil) {
				return errStop
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStop) {
			yield(Hit{}, err)
		}
	}
}

// Search finds text in messages, arguments and results, without regard to case. It
// reads every turn, abandoned ones too, on all cores. The loop may write. An error comes last.
func (h *History) Search(ctx context.Context, text string) iter.Seq2[Hit, error] {
	return searching(func(found func(Hit) error) error {
		if text == "" {
			return errEmptySearch
		}
		wanted := fold(text)
		s := &searcher{h: h, isCandidate: newWordFilter(wanted).passesAny}
		return h.eachOf(s.unskipped(ctx, h.IDs(ctx, "")), func(c *Conversation) error {
			return s.eachCandidate(ctx, func(t *canonical.Turn) error {
				for hit := range hitsIn(t, wanted) {
					hit.Conversation = c.id
					if err := found(hit); err != nil {
						return err
					}
				}
				return nil
			})
		})
	})
}

// hitsIn yields a hit for each block of a turn that has a text, which has been folded.
func hitsIn(t *canonical.Turn, wanted string) iter.Seq[Hit] {
	return func(yield func(Hit) bool) {
		for i := range t.Blocks {
			hit, ok := findIn(&t.Blocks[i], wanted)
			hit.Seq = t.Seq
			hit.Role = t.Role
			hit.Kind = t.Blocks[i].Kind
			if ok && !yield(hit) {
				return
			}
		}
	}
}
