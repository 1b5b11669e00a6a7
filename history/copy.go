package history

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/record"
)

// Dump returns the whole conversation, abandoned turns included. [History.Import]
// takes it, in any database, and gives the same ids and exports. Optional data that a
// newer histstore has stored with the conversation is left out. An attachment that is lost has Lost set.
func (c *Conversation) Dump(ctx context.Context) (canonical.Conversation, error) {
	var whole contents
	err := c.view(ctx, func(s *snapshot) error {
		whole.last = s.header.Last
		return s.eachTable(func(t *table) error { return t.dump(s, &whole) })
	})
	return whole.Conversation, err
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
	now := time.Now()
	copied := contents{Conversation: canonical.Conversation{ID: fork.id, Parent: c.id, Created: now, Updated: now}}
	err := c.view(ctx, func(s *snapshot) error {
		copied.last = cmp.Or(opts.At, s.header.Head)
		isEmpty := s.header.Last == 0 && opts.At == 0
		if !isEmpty {
			if err := s.has(copied.last); err != nil {
				return err
			}
		}
		copied.Lineage = canonical.Lineage{Copied: copied.last, Source: s.header.Lineage.Source}
		return s.eachTable(func(t *table) error { return t.fork(s, &copied) })
	})
	if err != nil {
		return nil, err
	}
	in, err := copied.input(c.h)
	if err != nil {
		return nil, err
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

// contents is what has been read of a conversation, to be handed out or stored again.
type contents struct {
	canonical.Conversation
	last      int        // the seq of the last turn to read
	originals []original // one for each turn, if they are to be stored again
}

// An original is what a turn's records hold and a [canonical.Turn] has no place for.
type original struct {
	unknown record.TurnFields
	setup   *record.Setup
}

func copyHeader(s *snapshot, c *contents) error {
	c.ID = s.id
	c.Parent = s.header.Parent
	c.Lineage = s.header.Lineage
	c.Created = s.header.Created
	c.Updated = s.header.Updated
	c.Head = s.header.Head
	return copyLabels(s, c)
}

func copyLabels(s *snapshot, c *contents) error {
	c.Labels = s.info().Labels
	return nil
}

func copyTurns(s *snapshot, c *contents) error {
	return s.eachTurn(c.last, func(t *record.Turn) error {
		c.Turns = append(c.Turns, t.Turn)
		return s.load(t.References...)
	})
}

// copyTurnRecords is copyTurns with the unknown fields of the turns and their setups.
func copyTurnRecords(s *snapshot, c *contents) error {
	return s.eachTurn(c.last, func(t *record.Turn) error {
		setup, err := s.storedSetup(t.Link.Setup)
		c.add(t, setup.blobs)
		return cmp.Or(err, s.load(t.References...))
	})
}

func (c *contents) add(t *record.Turn, setup *record.Setup) {
	c.Turns = append(c.Turns, t.Turn)
	c.originals = append(c.originals, original{t.Unknown, setup})
}

// input makes the contents ready to be stored again, with their primary unknown fields.
func (c *contents) input(h *History) (*input, error) {
	in := h.newInput(c.Conversation, ImportOptions{})
	if in.err != nil {
		return nil, in.err
	}
	var splitter record.Splitter
	for i, o := range c.originals {
		p := &in.prepared[i]
		p.originalSetup = o.setup
		if len(o.unknown) == 0 {
			continue
		}
		body, err := splitter.EncodeBody(&p.Turn, o.unknown.Primary())
		if err != nil {
			return nil, fmt.Errorf("turn %d: %w", p.Seq, err)
		}
		p.body = body
	}
	return in, nil
}
