package history

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/errkind"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
)

// Mend makes a salvaged database sound again. It rebuilds the headers and indexes of
// the conversations that [History.Verify] faults, from the turns that are left, and puts
// a turn that says so in the place of each lost one. It returns what was lost, each a
// [*store.CorruptError]. Run it on a copy that bolt.Salvage made, never on the only one.
//
// A conversation that needs a newer histstore or a key is left as it is, damaged or not. Mend
// does all the rest, and its error joins a [*store.NewerError] or a [*store.KeyError] for each.
func (h *History) Mend(ctx context.Context) ([]error, error) {
	var losses []error
	err := h.audit(ctx, func(f fault) error {
		if f.id == "" && f.strayKey == nil {
			return f.err
		}
		var lost []error
		err := h.commit(ctx, store.All, func(t *tx) error {
			if f.strayKey != nil {
				t.remove(f.strayKey)
				return nil
			}
			m := &mender{snapshot: &snapshot{tx: t, id: f.id}}
			err := m.mend(h)
			lost = m.lost
			return err
		})
		if err == nil {
			losses = append(losses, lost...)
		}
		return err
	})
	return losses, err
}

// A mender stores one damaged conversation again, from what is left of it.
type mender struct {
	*snapshot
	saved contents
	gaps  []span // the lost turns
	lost  []error
}

func (m *mender) mend(h *History) error {
	for _, read := range []func() error{m.checkNothingNewer, m.saveHeader, m.findLast, m.saveTurns} {
		if err := read(); err != nil {
			return err
		}
	}
	if err := m.clear(); err != nil {
		return err
	}
	if m.saved.last == 0 && m.header == nil {
		return nil
	}
	m.checkHead()
	in, err := m.saved.input(h)
	if err != nil {
		return err
	}
	return h.Conversation(m.id).write(m.tx, func(w *writer) error {
		if _, err := w.merge(in, in.unmatched()); err != nil {
			return err
		}
		if m.header != nil {
			w.header.Unknown = m.header.Unknown
		}
		return nil
	})
}

// unlessDamage returns nil if err is damage, which mending gets past, and any other error as it is.
func (m *mender) unlessDamage(err error) error {
	err = m.classify(err)
	if errkind.IsDamage(err) {
		return nil
	}
	return err
}

// checkNothingNewer looks at what mending removes without reading: the unknown tables,
// and the blobs whose turns are lost.
func (m *mender) checkNothingNewer() error {
	known, err := m.registry()
	if err != nil {
		return err
	}
	if err := m.checkTablesKnown(known); err != nil {
		return err
	}
	err = m.eachBlob(func(_ []byte, _ *record.Blob, err error) error { return m.unlessDamage(err) })
	return m.unlessDamage(err)
}

func (m *mender) saveHeader() error {
	if err := m.unlessDamage(m.readHeader()); err != nil {
		return err
	}
	owner, err := m.keyOwner()
	if err := m.unlessDamage(err); err != nil {
		return err
	}
	if m.header != nil {
		m.saved.last = m.header.Last
		return copyHeader(m.snapshot, &m.saved)
	}
	m.saved.ID = m.id
	m.saved.Owner = owner // or its data key would no longer be wrapped by that owner's key
	labels := "the owner, the title"
	if owner != "" {
		labels = "the title"
	}
	m.lose(m.damaged("the header", fmt.Errorf("it is lost, with %s and the place of the head", labels)))
	return nil
}

// findLast counts the stored turns too, as the header may be lost or out of date.
func (m *mender) findLast() error {
	turns := record.Table(m.id, record.Turns)
	turns.Reverse = true
	turns.KeysOnly = true
	newest, err := m.firstKey(turns)
	if err != nil {
		return err
	}
	m.saved.last = max(m.saved.last, record.LastInt(newest))
	if m.saved.last > 0 || m.header != nil {
		return nil
	}
	// Optional data that is left needs a conversation to belong to, so a turn stands for those that it had.
	optional, err := m.hasPrimaryEntries()
	if optional {
		m.saved.last = 1
	}
	return err
}

func (m *mender) hasPrimaryEntries() (bool, error) {
	version, err := m.version()
	if err != nil || version == record.Version1 {
		return false, err
	}
	for _, letter := range []byte{record.PrimaryTables, record.Claims} {
		key, err := m.firstKey(record.Table(m.id, letter))
		if key != nil || err != nil {
			return key != nil, err
		}
	}
	return false, nil
}

func (m *mender) saveTurns() error {
	for seq := 1; seq <= m.saved.last; seq++ {
		if err := m.saveTurn(seq); err != nil {
			return err
		}
	}
	for _, gap := range m.gaps {
		what := fmt.Sprintf("turns %d to %d", gap.first, gap.last)
		if gap.len() == 1 {
			what = fmt.Sprintf("turn %d", gap.first)
		}
		m.lost = append(m.lost, m.damaged(what, errors.New("lost")))
	}
	return nil
}

func (m *mender) saveTurn(seq int) error {
	t, err := m.turnWithoutSetup(seq)
	if err != nil {
		m.replaceTurn(seq)
		return m.unlessDamage(err)
	}
	for i := range t.Blocks {
		t.Blocks[i].ID = "" // they are derived again
	}
	if err := m.saveAttachments(&t); err != nil {
		return err
	}
	setup, err := m.storedSetup(t.Link.Setup)
	t.Setup = setup.joined
	m.saved.add(&t, setup.blobs)
	if err != nil {
		m.lose(m.classify(err))
	}
	return m.unlessDamage(err)
}

// saveAttachments reports those that are lost, unless an earlier mending has.
func (m *mender) saveAttachments(t *record.Turn) error {
	for _, ref := range t.References {
		known := ref.Media.Lost
		if err := m.load(ref); err != nil {
			return err
		}
		if ref.Media.Lost && !known {
			m.lose(m.damagedAttachment(ref.Hash, errors.New("lost")))
		}
	}
	return nil
}

// replaceTurn puts a turn that says so in the place of a lost one.
func (m *mender) replaceTurn(seq int) {
	t := canonical.User("[This turn was lost to damage.]")
	t.Seq = seq
	t.Parent = seq - 1
	t.Metadata = map[string]string{"lost": "true"}
	m.saved.add(&record.Turn{Turn: t}, nil)

	if n := len(m.gaps); n > 0 && m.gaps[n-1].last == seq-1 {
		m.gaps[n-1].last = seq
	} else {
		m.gaps = append(m.gaps, span{seq, seq})
	}
}

// checkHead moves the head to the newest turn if the header puts it at none.
func (m *mender) checkHead() {
	turns := span{1, m.saved.last}
	if m.header != nil && m.header.Head != turns.last && !turns.contains(m.header.Head) {
		m.saved.Head = turns.last
		m.lose(m.damaged("the place of the head", errors.New("lost")))
	}
}

// lose reports a loss once, however many turns meet it.
func (m *mender) lose(err error) {
	same := func(other error) bool { return other.Error() == err.Error() }
	if !slices.ContainsFunc(m.lost, same) {
		m.lost = append(m.lost, err)
	}
}

// clear removes all that storing the conversation again replaces.
func (m *mender) clear() error {
	return m.eachKey(func(t *table, key []byte) {
		if t == nil { // only version 1 gets here, where no release has a use for the key
			removeKey(m.snapshot, key)
			return
		}
		t.mend(m.snapshot, key)
	})
}
