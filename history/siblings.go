package history

import (
	"context"

	"github.com/histstore/histstore/canonical"
)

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
		if err != nil {
			return err
		}
		if err := s.has(seq); err != nil {
			return err
		}
		for _, other := range shape.children(shape.parent(seq)) {
			t, _, err := s.turn(other)
			if err != nil {
				return err
			}
			siblings = append(siblings, Sibling{Turn: t, Live: shape.leadsTo(other, s.header.Head), Tip: shape.tip(other)})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return siblings, nil
}
