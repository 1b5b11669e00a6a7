package history

import (
	"context"
	"math/rand/v2"

	"github.com/histstore/histstore/internal/record"
)

// Head is where a conversation stands.
type Head struct {
	Seq int `json:"seq"`
	// Epoch changes when the conversation is created, rewound, branched or redacted.
	Epoch uint64 `json:"epoch"`
}

// accepts reports whether got is the head that a caller expects. An Epoch of zero matches any.
func (h Head) accepts(got Head) bool {
	return h.Seq == got.Seq && (h.Epoch == 0 || h.Epoch == got.Epoch)
}

func (s *snapshot) head() Head {
	if s.header == nil {
		return Head{}
	}
	return Head{s.header.Head, s.header.Epoch}
}

// Rewind moves the head to any stored turn, back or across to another branch. No turn is lost.
func (c *Conversation) Rewind(ctx context.Context, seq int) error {
	return c.change(ctx, func(w *writer) error {
		if err := w.has(seq); err != nil {
			return err
		}
		return w.moveHead(seq)
	})
}

// moveHead makes the branch that ends at seq the live one.
func (w *writer) moveHead(seq int) error {
	if seq == w.header.Head {
		return nil
	}
	link, err := w.link(seq)
	if err != nil {
		return err
	}
	if err := w.moveCalls(seq, link); err != nil {
		return err
	}
	w.header.Head = seq
	w.header.Tip = link
	return w.nextEpoch()
}

// nextEpoch outdates the heads that callers hold, and all state derived so far.
// Once in a transaction is enough.
func (w *writer) nextEpoch() error {
	w.dirty = true
	if w.before == nil || w.header.Epoch != w.before.Epoch {
		return nil
	}
	w.header.Epoch = newEpoch()
	return w.removeAll(record.Table(w.id, record.States))
}

// newEpoch is random, so that the heads of a deleted conversation never fit a new one
// with the same id. It stays below 2^53, which any reader of JSON holds exactly.
func newEpoch() uint64 { return 1 + rand.Uint64N(1<<53-1) }
