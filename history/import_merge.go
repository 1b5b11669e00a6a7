package history

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/histstore/histstore/canonical"
)

// merge stores the new turns of an input, and returns how many there were.
func (w *writer) merge(in *input, m *match) (added int, err error) {
	if err := w.mergeHeader(in); err != nil {
		return 0, err
	}
	for i := m.firstNew; i < len(in.prepared); i++ {
		if m.turns[i].Seq != 0 {
			continue
		}
		if err := w.mergeTurn(in, m, i); err != nil {
			return 0, err
		}
		added++
	}
	h := w.header
	head := m.seq(in.Head)
	// A log can also grow by a mere rewind. The head then follows, unless the app has moved it since.
	onlyImported := h.Head == h.ImportedHead && len(in.prepared) == h.Last
	rewound := in.Branch && onlyImported && head != h.Head
	if added == 0 && !rewound {
		return 0, nil
	}
	h.ImportedHead = head
	h.Title = cmp.Or(h.Title, in.Title)
	return added, w.moveHead(head)
}

// mergeHeader creates the conversation if need be. One that an earlier release imported gets its lineage.
func (w *writer) mergeHeader(in *input) error {
	switch {
	case w.header == nil && len(in.prepared) == 0:
		if err := w.createEmpty(in.Labels, in.Parent); err != nil {
			return err
		}
		w.header.Created = in.Created.UTC()
		w.header.Updated = cmp.Or(in.Updated, in.Created).UTC()
	case w.header == nil:
		if err := w.create(in.Labels, in.Parent); err != nil {
			return err
		}
		w.header.Created = cmp.Or(in.Created, in.prepared[0].Time, w.now).UTC()
	case w.header.ImportedHead == 0 && w.header.Last > 0:
		return nil // an app began it
	case w.header.Parent != in.Parent:
		return nil // the lineage is of another parent
	}
	return w.addLineage(in.Lineage)
}

// mergeTurn stores turn i of an input, and notes it in m.
func (w *writer) mergeTurn(in *input, m *match, i int) error {
	p := in.prepared[i]
	if in.After == 0 {
		p.KeepFrom = m.seq(p.KeepFrom)
	}
	p.Setup = m.renumberAvoided(p.Setup, i)
	if err := w.moveHead(m.seq(p.Parent)); err != nil {
		return err
	}
	stored, err := w.add(&p)
	if errors.Is(err, ErrKeyReused) && in.Branch {
		// A log has written more under the key, or has moved its turn.
		p.Key = fmt.Sprintf("%s~%d", p.Key, w.header.Last+1)
		stored, err = w.add(&p)
	}
	if err != nil {
		return fmt.Errorf("turn %d: %w", i+1, err)
	}
	m.turns[i] = stored
	w.touch(cmp.Or(in.Updated, stored.Time))
	return checkIDs(&p.Turn, &stored)
}

// checkIDs refuses a turn that came with call ids which its own facts do not give.
func checkIDs(given, stored *canonical.Turn) error {
	if given.Key != stored.Key {
		return nil // ids follow from the key
	}
	for i, b := range given.Blocks {
		if b.Kind == canonical.KindCall && b.ID != "" && b.ID != stored.Blocks[i].ID {
			return fmt.Errorf("%w: turn %d: the call id %q does not follow from its turn key, raw id and tool", ErrInvalid, given.Seq, b.ID)
		}
	}
	return nil
}
