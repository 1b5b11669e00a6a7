package bolt

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/histstore/histstore/store"
)

// A change is a write, encoded. A nil stored value deletes the key.
type change struct {
	key, stored []byte
	rejoin      bool // delete the key first; see [vetter.vetAll]
}

// changes are in key order, one for each key.
type changes []change

const (
	maxKeySize   = 4096
	maxValueSize = 1 << 30
)

// newChanges copies entries, which may refer to a transaction's memory.
func newChanges(entries []store.Entry) (changes, error) {
	writes := make([]change, len(entries))
	for i, e := range entries {
		if len(e.Key) == 0 || len(e.Key) > maxKeySize {
			return nil, fmt.Errorf("key has %d bytes, and must have 1 to %d", len(e.Key), maxKeySize)
		}
		if inJournal(e.Key) {
			return nil, fmt.Errorf("key %.80q is kept for the back end's own use", e.Key)
		}
		if len(e.Value) > maxValueSize {
			return nil, fmt.Errorf("value has %d bytes, and the limit is %d", len(e.Value), maxValueSize)
		}
		writes[i] = change{key: e.Key, stored: e.Value}
	}
	cs := latest(writes) // first, so that no overwritten value is encoded
	for i, c := range cs {
		if cs[i].key = bytes.Clone(c.key); c.stored != nil {
			cs[i].stored = encode(c.key, c.stored)
		}
	}
	return cs, nil
}

// latest returns the last write of each key. It sorts them, because bbolt splits no node
// before the commit: inserting at random into one that keeps growing takes quadratic time.
func latest(writes []change) changes {
	order := make([]int, len(writes))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(byKey(writes[a], writes[b]), b-a) // the last write comes first, and wins
	})
	cs := make(changes, 0, len(writes))
	for _, i := range order {
		if len(cs) == 0 || byKey(cs[len(cs)-1], writes[i]) != 0 {
			cs = append(cs, writes[i])
		}
	}
	return cs
}

func byKey(a, b change) int { return bytes.Compare(a.key, b.key) }

func (cs changes) search(key []byte) (int, bool) {
	return slices.BinarySearchFunc(cs, key, func(c change, key []byte) int { return bytes.Compare(c.key, key) })
}

func (cs changes) within(keys store.Range) changes {
	if keys.To != nil {
		end, _ := cs.search(keys.To)
		cs = cs[:end]
	}
	start, _ := cs.search(keys.From)
	return cs[start:]
}

// merge appends to dst the changes of cs and those of later, which win.
func merge(dst, cs, later changes) changes {
	dst = slices.Grow(dst, len(cs)+len(later))
	for i, c := range later {
		if len(cs) == 0 {
			return append(dst, later[i:]...)
		}
		n, replaced := cs.search(c.key)
		if dst = append(append(dst, cs[:n]...), c); replaced {
			n++
		}
		cs = cs[n:]
	}
	return append(dst, cs...)
}

// A pile is changes that grow by merges, between two buffers.
type pile struct{ changes, spare changes }

// add takes over the memory of later.
func (p *pile) add(later changes) {
	if len(p.changes) == 0 {
		p.changes = later
		return
	}
	p.changes, p.spare = merge(p.spare[:0], p.changes, later), p.changes
}

// overlay visits the entries that scan does, as cs has changed them.
func (cs changes) overlay(keys store.Range, visit visitor, scan func(visitor) error) error {
	cs = cs.within(keys)
	if len(cs) == 0 {
		return scan(visit)
	}
	next, dir := 0, 1
	if keys.Reverse {
		next, dir = len(cs)-1, -1
	}
	more := true
	// catchUp visits the changes up to key, or all if it is nil.
	catchUp := func(key []byte) (replaced bool) {
		for ; more && 0 <= next && next < len(cs); next += dir {
			c := cs[next]
			if key != nil && bytes.Compare(c.key, key) == dir {
				break
			}
			replaced = bytes.Equal(c.key, key)
			more = c.stored == nil || visit(c.key, c.stored)
		}
		return replaced
	}
	err := scan(func(key, stored []byte) bool {
		if !catchUp(key) && more {
			more = visit(key, stored)
		}
		return more
	})
	if err == nil {
		catchUp(nil)
	}
	return err
}
