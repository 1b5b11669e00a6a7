package bolt

import (
	"slices"

	"github.com/histstore/histstore/internal/errkind"
)

// This file decides when changes go into the journal, and flushes it: it writes the
// journal's changes under their own keys, and deletes its entries.

// A load is how things stand as a group is committed.
type load int

const (
	idle     load = iota // the group has not had to wait
	busy                 // it has waited for the commit before it
	retrying             // its commit has failed, and all that can be flushed has been
)

// The bounds on the journal limit the commit that flushes it, and the work of each reader.
const (
	minJournalGroup   = 12 // the fewest updates that begin a journal
	maxJournalBytes   = 2 << 20
	maxJournalChanges = 4096
)

// accepts reports whether the changes of a group are to go into the journal.
func (j *journal) accepts(cs changes, updates int, now load) bool {
	if now == retrying {
		// What is left in the journal would hide a change of the same key in the pages.
		return j.entries > 0
	}
	size := j.size
	for _, c := range cs {
		size += len(c.key) + len(c.stored)
	}
	if size > maxJournalBytes || len(j.changes)+len(cs) > maxJournalChanges {
		return false
	}
	return updates >= minJournalGroup || now == busy && j.entries > 0
}

// hasLastKey reports whether cs end with a put of a key that is in the journal. The last
// key of an append is the conversation's header, so this holds from its second append on.
func (j *journal) hasLastKey(cs changes) bool {
	if len(cs) == 0 {
		return false
	}
	last := cs[len(cs)-1]
	if last.deletes() {
		return false
	}
	_, found := j.changes.search(last.key)
	return found
}

// planJournaled returns the batch that adds cs to the journal.
func (s *snapshot) planJournaled(cs changes) (batch, error) {
	after, writes := s.journal.with(cs)
	return s.plan(writes, after)
}

// planFlush returns the batch that flushes the journal, and writes cs after its changes.
func (s *snapshot) planFlush(cs changes) (batch, error) {
	// The journal's own keys sort before all others, so the result is in order.
	writes := merge(s.journal.deletions(), s.journal.changes, cs)
	return s.plan(writes, journal{})
}

// flushInParts is for a journal that cannot be flushed at once, for damage or lack of room.
// It leaves in the journal only the changes that fail by themselves, so that other writes
// can go on.
//
// The journal stays whole until the last commit. So readers see no difference while some
// of its changes are in the pages too.
func (f *file) flushInParts() (hadJournal bool) {
	var j journal
	err := f.view(func(s *snapshot) error {
		j = s.journal
		return nil
	})
	if err != nil || j.entries == 0 {
		return false
	}
	failed := f.writeInParts(j.changes)
	if len(failed) < len(j.changes) {
		// If this fails, the journal is as good as before.
		_ = f.transact(func(s *snapshot) (batch, error) {
			after, writes := journal{}.with(failed)
			return s.plan(merge(nil, j.deletions(), writes), after)
		})
	}
	return true
}

// fewChanges is a part so small that halving it would save no room.
const fewChanges = 16

// writeInParts writes cs to the pages, halving any part that fails. It returns the
// changes that it could not write.
func (f *file) writeInParts(cs changes) (failed changes) {
	err := f.transact(func(s *snapshot) (batch, error) {
		return s.plan(slices.Clone(cs), s.journal) // planning changes them, and readers share them
	})
	if err == nil {
		return nil
	}
	halvingMayHelp := len(cs) > fewChanges || len(cs) > 1 && errkind.IsDamage(err)
	if !halvingMayHelp {
		return cs
	}
	half := len(cs) / 2
	return slices.Concat(f.writeInParts(cs[:half]), f.writeInParts(cs[half:]))
}
