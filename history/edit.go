package history

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/histstore/histstore/canonical"
)

// LabelChange names the labels to set. Those that are nil or not named stay, and
// an empty value removes one.
type LabelChange struct {
	Owner, Title *string
	Metadata     map[string]string
}

// Label changes the conversation's owner, title or metadata. A handle for one owner keeps that owner.
func (c *Conversation) Label(ctx context.Context, change LabelChange) error {
	return c.change(ctx, func(w *writer) error {
		h := w.header
		labels := canonical.Labels{Owner: *cmp.Or(change.Owner, &h.Owner), Title: *cmp.Or(change.Title, &h.Title), Metadata: map[string]string{}}
		maps.Copy(labels.Metadata, h.Metadata)
		for key, value := range change.Metadata {
			if labels.Metadata[key] = value; value == "" {
				delete(labels.Metadata, key)
			}
		}
		return w.label(labels)
	})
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

// Sibling is one of the versions of a turn.
type Sibling struct {
	Turn canonical.Turn `json:"turn"`
	Live bool           `json:"live"`
	// Tip is the newest turn that it leads to. Rewind there to switch to this version.
	Tip int `json:"tip"`
}

// Siblings returns the turns that have the same parent as that seq, itself included, oldest first.
func (c *Conversation) Siblings(ctx context.Context, seq int) ([]Sibling, error) {
	var siblings []Sibling
	err := c.view(ctx, func(s *snapshot) error {
		shape, err := s.tree()
		if err = cmp.Or(err, s.has(seq)); err != nil {
			return err
		}
		for _, other := range shape.children(shape.parent(seq)) {
			t, _, err := s.turn(other)
			if err != nil {
				return err
			}
			siblings = append(siblings, Sibling{t, shape.leadsTo(other, s.header.Head), shape.tip(other)})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return siblings, nil
}

// ForkOptions are the choices of [Conversation.Fork].
type ForkOptions struct {
	ID string // of the copy; empty means a new UUIDv7
	At int    // the seq that becomes its head; zero means this one's head
}

// Fork copies the turns up to a seq, and the labels, into a new conversation. Seqs,
// keys and call ids stay as they are, so its exports hit the same prompt cache.
func (c *Conversation) Fork(ctx context.Context, opts ForkOptions) (*Conversation, error) {
	fork := c.h.NewConversation()
	fork.id = cmp.Or(opts.ID, fork.id)
	var whole canonical.Conversation
	err := c.view(ctx, func(s *snapshot) (err error) {
		at := cmp.Or(opts.At, s.header.Head)
		if err = s.has(at); err == nil {
			whole, err = s.dump(at)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	whole.ID, whole.Parent, whole.Head, whole.Created, whole.Updated = fork.id, c.id, 0, time.Now(), time.Now()
	in := c.h.newInput(whole, ImportOptions{})
	if in.err != nil {
		return nil, in.err
	}
	err = fork.update(ctx, func(w *writer) error {
		if w.header != nil {
			return fmt.Errorf("%w: conversation %q exists already", ErrInvalid, fork.id)
		}
		_, err := w.merge(in, in.unmatched())
		return err
	})
	if err != nil {
		return nil, err
	}
	return fork, nil
}
