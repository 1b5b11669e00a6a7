package history

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/histstore/histstore/canonical"
)

// Info is what is known of a conversation without reading its turns.
type Info struct {
	ID string `json:"id"`
	canonical.Labels
	Parent string `json:"parent,omitzero"` // the conversation it was forked or spawned from
	canonical.Lineage
	Created time.Time       `json:"created"`
	Updated time.Time       `json:"updated"` // by its last append
	Turns   int             `json:"turns"`   // abandoned ones included
	Head    Head            `json:"head"`
	Usage   canonical.Usage `json:"usage"`
	// Prompt is up to 100 characters of the first user message, on one line, to show where there is
	// no title. A conversation that an earlier release wrote gets it from [History.Upgrade].
	Prompt string `json:"prompt,omitzero"`
	// SubAgents is set only by a list that folds them, as [Conversation.SubAgents] returns them.
	SubAgents []Info `json:"sub_agents,omitempty"`
}

func (s *snapshot) info() Info {
	h := s.header
	return Info{
		ID: s.id, Labels: canonical.Labels{Owner: h.Owner, Title: h.Title, Metadata: h.Metadata}, Parent: h.Parent, Lineage: s.lineage(),
		Created: h.Created, Updated: h.Updated, Turns: h.Last, Head: s.head(), Usage: h.Usage,
		Prompt: *cmp.Or(h.Prompt, new("")),
	}
}

// Info returns the conversation's labels, counts and head.
func (c *Conversation) Info(ctx context.Context) (info Info, err error) {
	err = c.view(ctx, func(s *snapshot) error {
		info = s.info()
		return nil
	})
	return info, err
}

// Turn returns one stored turn, live or abandoned.
func (c *Conversation) Turn(ctx context.Context, seq int) (t canonical.Turn, err error) {
	err = c.view(ctx, func(s *snapshot) (err error) {
		if err := s.has(seq); err != nil {
			return err
		}
		t, err = s.wholeTurn(seq)
		return err
	})
	return t, err
}

// TurnByKey returns the stored turn with that key.
func (c *Conversation) TurnByKey(ctx context.Context, key string) (t canonical.Turn, err error) {
	// Finding a key may index other keys first, so it needs a writer, whose writes are then dropped.
	err = c.rehearse(ctx, func(w *writer) error {
		seq, err := w.findKey(key)
		if err != nil {
			return err
		}
		if seq == 0 {
			return fmt.Errorf("conversation %q: turn key %q: %w", w.id, key, ErrNotFound)
		}
		t, err = w.wholeTurn(seq)
		return err
	})
	return t, err
}
