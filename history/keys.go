package history

import (
	"fmt"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/record"
)

// Only callers' keys are indexed as a rule: an entry for each minted key would
// cost every append a page write at a random place.

// looksMinted reports whether key has the shape of a version 5 UUID, as minted keys do.
func looksMinted(key string) bool { return len(key) == 36 && key[8] == '-' && key[14] == '5' }

func (w *writer) indexKey(key string) []byte { return record.Key(w.id, record.Keys, key) }

// findKey returns the seq of the turn with that key, or zero.
func (w *writer) findKey(key string) (int, error) {
	if looksMinted(key) {
		if err := w.indexMintedKeys(); err != nil {
			return 0, err
		}
	}
	value, err := w.Get(w.indexKey(key))
	return record.LastInt(value), err
}

func (w *writer) indexMintedKeys() error {
	h := w.header
	for h.Indexed < h.Last {
		page, err := w.storedOrPending(span{h.Indexed + 1, h.Last})
		if err != nil {
			return err
		}
		for _, t := range page {
			w.put(w.indexKey(t.Key), record.AppendInt(nil, t.Seq))
		}
		h.Indexed += len(page)
		w.dirty = true
	}
	return nil
}

// assignKey mints a key for t, or checks that its own is free.
func (w *writer) assignKey(t *canonical.Turn) error {
	minted := canonical.TurnKey(w.id, t.Seq)
	if t.Key != "" && t.Key != minted {
		return w.addKey(t)
	}
	t.Key = minted
	if !w.header.Lookalike {
		return nil
	}
	taken, err := w.Get(w.indexKey(minted))
	if taken == nil {
		return err
	}
	t.Key = minted + "-2" // a caller gave the minted key to an earlier turn
	return w.addKey(t)
}

// addKey indexes the key of a new turn, unless another has it.
func (w *writer) addKey(t *canonical.Turn) error {
	seq, err := w.findKey(t.Key)
	if err != nil {
		return err
	}
	if seq != 0 {
		return w.keyReused(t.Key, seq)
	}
	w.put(w.indexKey(t.Key), record.AppendInt(nil, t.Seq))
	h := w.header
	if looksMinted(t.Key) {
		h.Lookalike = true
	}
	if h.Indexed == t.Seq-1 {
		h.Indexed = t.Seq
	}
	return nil
}

func (w *writer) keyReused(key string, seq int) error {
	return fmt.Errorf("conversation %q: %w: %q is turn %d", w.id, ErrKeyReused, key, seq)
}
