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
		parent := shape.parent(seq)
		live := shape.branch(s.header.Head)
		tips := shape.tips(parent)
		for _, other := range shape.children(parent) {
			t, err := s.wholeTurn(other)
			if err != nil {
				return err
			}
			siblings = append(siblings, Sibling{Turn: t, Live: onBranch(live, other), Tip: tips[other]})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return siblings, nil
}
