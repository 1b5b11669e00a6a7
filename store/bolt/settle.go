package bolt

import (
	"errors"
	"slices"

	"github.com/histstore/histstore/store"
)

// A load is how things stand as a group is committed.
type load int

const (
	idle  load = iota // it has not had to wait
	busy              // it has waited for the commit before it
	stuck             // all that can be settled has been
)

// The bounds on the journal limit the commit that settles it, and what each reader lays over the tree.
const (
	journalGroup   = 12 // the fewest updates that begin a journal
	journalBytes   = 2 << 20
	journalChanges = 4096
)

// takes reports whether the changes of a group are to go into the journal.
func (j *journal) takes(cs changes, updates int, now load) bool {
	if now == stuck {
		return j.entries > 0 // it would hide them anywhere else
	}
	size := j.size
	for _, c := range cs {
		size += len(c.key) + len(c.stored)
	}
	fits := size <= journalBytes && len(j.changes)+len(cs) <= journalChanges
	return fits && (updates >= journalGroup || now == busy && j.entries > 0)
}

// continues reports whether cs end with a key that is in the journal, as a conversation's header is.
func (j *journal) continues(cs changes) bool {
	if len(cs) == 0 || cs[len(cs)-1].stored == nil {
		return false
	}
	_, found := j.changes.search(cs[len(cs)-1].key)
	return found
}

// postpone returns the batch that adds cs to the journal.
func (t *tree) postpone(cs changes) (batch, error) {
	j, writes := t.journal.with(cs)
	return t.batch(writes, j)
}

// settle returns the batch that empties the journal, and writes cs after its changes.
func (t *tree) settle(cs changes) (batch, error) {
	return t.batch(merge(t.journal.deletions(), t.journal.changes, cs), journal{})
}

// settleInParts is for a journal that cannot be settled at once, for damage or lack of room.
// It leaves in it only what fails alone, so that other writes go on. Until then the journal
// stays whole, and hides that some of its changes are in place already.
func (f *file) settleInParts() (hadJournal bool) {
	var j journal
	if f.view(func(t *tree) error { j = t.journal; return nil }) != nil || j.entries == 0 {
		return false
	}
	if left := f.settlePart(j.changes); len(left) < len(j.changes) {
		_ = f.transact(func(t *tree) (batch, error) { // if it fails, the journal is as good as before
			rest, writes := journal{}.with(left)
			return t.batch(merge(nil, j.deletions(), writes), rest)
		})
	}
	return true
}

// fewChanges is a part so small that halving it would save no room.
const fewChanges = 16

// settlePart returns the changes that it could not write.
func (f *file) settlePart(cs changes) changes {
	err := f.transact(func(t *tree) (batch, error) { return t.batch(slices.Clone(cs), t.journal) })
	if err == nil {
		return nil
	}
	if _, damaged := errors.AsType[*store.CorruptError](err); len(cs) == 1 || !damaged && len(cs) <= fewChanges {
		return cs
	}
	return slices.Concat(f.settlePart(cs[:len(cs)/2]), f.settlePart(cs[len(cs)/2:]))
}
