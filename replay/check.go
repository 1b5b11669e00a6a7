package replay

import (
	"context"
	"errors"
	"fmt"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/pairing"
)

// Report is the outcome of [Check] or [Rebuild]. Abandoned turns count too.
type Report struct {
	Conversations int          `json:"conversations"`
	Turns         int          `json:"turns"`
	Calls         int          `json:"calls"`
	Differences   []Difference `json:"differences"` // never nil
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
	pairing.Tree(c.Turns, func(derived canonical.Turn, _ *pairing.State) {
		for i, stored := range c.Turns[derived.Seq-1].Blocks {
			if stored.Kind == canonical.KindCall {
				r.Calls++
			}
			if id := derived.Blocks[i].ID; id != stored.ID {
				r.Differences = append(r.Differences, Difference{c.ID, derived.Seq, stored.Kind, stored.ID, id})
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
func Rebuild(ctx context.Context, from, into *history.History, ids ...string) (Report, error) {
	report := Report{Differences: []Difference{}}
	b := batch{into: into}
	err := each(ctx, from, ids, func(chat *history.Conversation) error {
		whole, err := chat.Dump(ctx)
		if err != nil || !report.check(whole) {
			return err
		}
		return b.add(ctx, whole)
	})
	err = errors.Join(err, b.flush(ctx))
	return report, errors.Join(append(b.refused, err)...)
}

// A batch shares one commit among many conversations.
type batch struct {
	into    *history.History
	waiting []canonical.Conversation
	size    int
	refused []error
}

const batchBytes = 4 << 20

func (b *batch) add(ctx context.Context, c canonical.Conversation) error {
	b.waiting = append(b.waiting, c)
	for i := range c.Turns {
		b.size += weight(c.Turns[i].Blocks)
	}
	if b.size < batchBytes {
		return nil
	}
	return b.flush(ctx)
}

// weight is roughly the memory that blocks take.
func weight(blocks []canonical.Block) int {
	n := 256
	for i := range blocks {
		b := &blocks[i]
		n += len(b.Text) + len(b.Arguments) + len(b.Signature) + len(b.Wire.Form) + weight(b.Content)
		if b.Media != nil {
			n += len(b.Media.Data)
		}
	}
	return n
}

func (b *batch) flush(ctx context.Context) error {
	if len(b.waiting) == 0 {
		return nil
	}
	done, err := b.into.ImportAll(ctx, b.waiting, history.ImportOptions{})
	b.waiting, b.size = nil, 0
	for _, d := range done {
		if d.Err != nil {
			b.refused = append(b.refused, fmt.Errorf("rebuild %q: %w", d.ID, d.Err))
		}
	}
	return err
}
