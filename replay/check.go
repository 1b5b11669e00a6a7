package replay

import (
	"context"
	"errors"
	"fmt"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/importer"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/pairing"
)

// Report is the outcome of [Check] or [Rebuild]. Abandoned turns count too.
type Report struct {
	Conversations int          `json:"conversations"`
	Turns         int          `json:"turns"`
	Calls         int          `json:"calls"`
	Differences   []Difference `json:"differences"` // never nil

	// LostAttachments counts those whose bytes are lost to damage. A rebuilt conversation lacks them too.
	LostAttachments int `json:"lost_attachments,omitempty"`
}

// Difference is a stored id that the stored facts do not give.
type Difference struct {
	Conversation string         `json:"conversation"`
	Seq          int            `json:"turn"`
	Kind         canonical.Kind `json:"kind"` // a call or a result
	// Stored and Derived are call ids. For a result that answers no call, one is empty.
	Stored  string `json:"stored"`
	Derived string `json:"derived"`
}

// String describes the difference on one line.
func (d Difference) String() string {
	return fmt.Sprintf("conversation %q, turn %d: a %s is stored with the id %q, but replay gives %q", d.Conversation, d.Seq, d.Kind, d.Stored, d.Derived)
}

// Check derives every call id again and pairs every result again, in the named
// conversations or in all, and compares the outcome with what is stored.
//
// Differences are no error. If some conversations are too damaged to read, the
// report covers the others, and comes together with the error.
func Check(ctx context.Context, h *history.History, ids ...string) (Report, error) {
	report := Report{Differences: []Difference{}}
	err := each(ctx, h, ids, func(chat *history.Conversation) error {
		whole, err := chat.Dump(ctx)
		if err == nil {
			report.check(whole)
		}
		return err
	})
	return report, err
}

// check adds a conversation to the report, and says whether it is sound.
func (r *Report) check(c canonical.Conversation) bool {
	before := len(r.Differences)
	r.Conversations++
	r.Turns += len(c.Turns)
	pairing.Tree(c.Turns, func(derived canonical.Turn, _ pairing.Counts) {
		r.LostAttachments += media.CountLost(derived.Blocks)
		for i, stored := range c.Turns[derived.Seq-1].Blocks {
			if stored.Kind == canonical.KindCall {
				r.Calls++
			}
			if id := derived.Blocks[i].ID; id != stored.ID {
				r.Differences = append(r.Differences, Difference{Conversation: c.ID, Seq: derived.Seq, Kind: stored.Kind, Stored: stored.ID, Derived: id})
			}
		}
	})
	return len(r.Differences) == before
}

// Rebuild is [Check], and also replays each conversation into another database,
// where it has the same ids and the same exports. It is safe to repeat, and
// then adds only what is new.
//
// A conversation with a difference is not copied. Nor is one whose id the other
// database uses for other turns: that is [history.ErrDiverged], and stops no other.
// Optional data that a later release wrote is left out.
func Rebuild(ctx context.Context, from, into *history.History, ids ...string) (Report, error) {
	report := Report{Differences: []Difference{}}
	batcher := importer.Batcher{Send: func(b importer.Batch) error { return b.Commit(ctx, into, false) }}
	var refused []error
	err := each(ctx, from, ids, func(chat *history.Conversation) error {
		whole, err := chat.Dump(ctx)
		if err != nil {
			return err
		}
		sound := report.check(whole)
		if !sound {
			return nil
		}
		return batcher.Add(importer.Item{Conversation: &whole, Done: func(result history.Imported) error {
			if result.Err != nil {
				refused = append(refused, fmt.Errorf("rebuild %q: %w", result.ID, result.Err))
			}
			return nil
		}})
	})
	err = errors.Join(err, batcher.Flush())
	return report, errors.Join(append(refused, err)...)
}
