package history

import (
	"fmt"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/record"
)

// Only callers' keys are indexed as a rule: an entry for each minted key would
// cost every append a page write at a random place.

func looksMinted(key string) bool { return len(key) == 36 && key[8] == '-' && key[14] == '5' }

func (w *writer) indexKey(key string) []byte { return record.Key(w.id, record.Keys, key) }

// findKey returns the seq of the turn with that key, or zero.
func (w *writer) findKey(key string) (int, error) {
	for h := w.header; looksMinted(key) && h.Indexed < h.Last; w.dirty = true {
		page, err := w.storedOrPending(span{h.Indexed + 1, h.Last})
		if err != nil {
			return 0, err
		}
		for _, t := range page {
			w.put(w.indexKey(t.Key), record.AppendInt(nil, t.Seq))
		}
		h.Indexed += len(page)
	}
	value, err := w.Get(w.indexKey(key))
	return record.LastInt(value), err
}

// storedOrPending is page, but also sees the turns that this transaction wrote.
func (s *snapshot) storedOrPending(p span) ([]canonical.Turn, error) {
	if _, unwritten := s.pending(record.TurnKey(s.id, p.last)); !unwritten {
		turns, _, err := s.page(p, false)
		return turns, err
	}
	t, _, err := s.turn(p.first)
	return []canonical.Turn{t}, err
}

// assignKey mints a key for t, or checks that its own is free.
func (w *writer) assignKey(t *canonical.Turn) error {
	h, minted := w.header, canonical.TurnKey(w.id, t.Seq)
	if t.Key == "" || t.Key == minted {
		if t.Key = minted; !h.Lookalike {
			return nil
		}
		taken, err := w.Get(w.indexKey(minted))
		if taken == nil {
			return err
		}
		t.Key = minted + "-2" // a caller took it in advance
	}
	seq, err := w.findKey(t.Key)
	if err != nil {
		return err
	}
	if seq != 0 {
		return w.keyReused(t.Key, seq)
	}
	w.put(w.indexKey(t.Key), record.AppendInt(nil, t.Seq))
	if h.Lookalike = h.Lookalike || looksMinted(t.Key); h.Indexed == t.Seq-1 {
		h.Indexed = t.Seq
	}
	return nil
}

func (w *writer) keyReused(key string, seq int) error {
	return fmt.Errorf("conversation %q: %w: %q is turn %d", w.id, ErrKeyReused, key, seq)
}
