package bolt

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt/internal/pages"
)

// A change is a write, encoded. A nil stored value deletes the key.
type change struct {
	key, stored []byte
	deleteFirst bool // delete the key before it is put; see [isStranded]
}

func (c change) deletes() bool { return c.stored == nil }

// changes are in key order, one for each key.
type changes []change

const maxValueSize = 1 << 30

// newChanges copies entries, which may refer to a transaction's memory.
func newChanges(entries []store.Entry) (changes, error) {
	writes := make([]change, len(entries))
	for i, e := range entries {
		if len(e.Key) == 0 || len(e.Key) > pages.MaxKeySize {
			return nil, fmt.Errorf("key has %d bytes, and must have 1 to %d", len(e.Key), pages.MaxKeySize)
		}
		if isJournalKey(e.Key) {
			return nil, fmt.Errorf("key %.80q is kept for the back end's own use", e.Key)
		}
		if len(e.Value) > maxValueSize {
			return nil, fmt.Errorf("value has %d bytes, and the limit is %d", len(e.Value), maxValueSize)
		}
		writes[i] = change{key: e.Key, stored: e.Value}
	}
	cs := latest(writes) // first, so that no overwritten value is encoded
	for i, c := range cs {
		cs[i].key = bytes.Clone(c.key)
		if !c.deletes() {
			cs[i].stored = pages.Encode(c.key, c.stored)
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

// eachPut calls fn for each change that is no deletion, until it fails.
func (cs changes) eachPut(fn func(key, stored []byte) error) error {
	for _, c := range cs {
		if c.deletes() {
			continue
		}
		if err := fn(c.key, c.stored); err != nil {
			return err
		}
	}
	return nil
}

// merge appends to dst the changes of cs and those of later, which win.
func merge(dst, cs, later changes) changes {
	dst = slices.Grow(dst, len(cs)+len(later))
	for i, c := range later {
		if len(cs) == 0 {
			return append(dst, later[i:]...)
		}
		n, replaced := cs.search(c.key)
		dst = append(dst, cs[:n]...)
		dst = append(dst, c)
		if replaced {
			n++
		}
		cs = cs[n:]
	}
	return append(dst, cs...)
}

// A changeBuffer collects the changes of a group. Each merge goes from one of its
// two slices to the other, so that it seldom allocates.
type changeBuffer struct{ changes, spare changes }

// add takes over the memory of later.
func (b *changeBuffer) add(later changes) {
	if len(b.changes) == 0 {
		b.changes = later
		return
	}
	merged := merge(b.spare[:0], b.changes, later)
	b.spare = b.changes
	b.changes = merged
}

// overlay visits the entries that scan does, as cs has changed them.
func (cs changes) overlay(keys store.Range, visit pages.Visitor, scan func(pages.Visitor) error) error {
	cs = cs.within(keys)
	if len(cs) == 0 {
		return scan(visit)
	}
	next := 0
	step := 1
	if keys.Reverse {
		next = len(cs) - 1
		step = -1
	}
	more := true
	// catchUp visits the changes up to key, or all if it is nil. It reports whether one is of key itself.
	catchUp := func(key []byte) (replaced bool) {
		for ; more && 0 <= next && next < len(cs); next += step {
			c := cs[next]
			if key != nil && bytes.Compare(c.key, key) == step {
				break // the scan has yet to reach c
			}
			replaced = bytes.Equal(c.key, key)
			more = c.deletes() || visit(c.key, c.stored)
		}
		return replaced
	}
	err := scan(func(key, stored []byte) bool {
		replaced := catchUp(key)
		if more && !replaced {
			more = visit(key, stored)
		}
		return more
	})
	if err == nil {
		catchUp(nil)
	}
	return err
}
