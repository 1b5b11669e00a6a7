package bolt

import (
	"errors"
	"fmt"
	"slices"

	"go.etcd.io/bbolt"

	"github.com/histstore/histstore/store"
)

// commit writes group in one transaction, and sets the result of each update.
func (f *file) commit(group []*update, now load) (ok bool) {
	results := make([]error, len(group))
	err := f.transact(func(t *tree) (batch, error) {
		r := &reader{path: f.path, tree: t}
		v := newVetter(t)
		for i, u := range group {
			results[i] = u.run(r, v, now)
		}
		switch cs := r.pending.changes; {
		case len(cs) == 0:
			return batch{}, nil
		case t.journal.takes(cs, len(group), now):
			return t.postpone(cs)
		case t.journal.entries > 0:
			return t.settle(cs)
		default:
			return v.batch(cs, journal{})
		}
	})
	for i, u := range group {
		// Even a refusal may rest on writes of the group that are now void.
		if u.err = err; err == nil {
			u.err = results[i]
		}
	}
	return err == nil
}

// run adds the writes of u to those pending in r, all or none.
func (u *update) run(r *reader, v *vetter, now load) error {
	if err := u.ctx.Err(); err != nil {
		return err
	}
	defer func() { u.panicked = recover() }()
	return guarded(r.path, func() error {
		cs, err := u.changes(r)
		if err != nil {
			return err
		}
		// A journal's batch is vetted anew, so this only tells the caller of damage: once will do.
		if now == stuck || !r.tree.journal.continues(cs) {
			if err := v.vetAll(cs); err != nil {
				return r.blame(err, "")
			}
		}
		r.pending.add(cs)
		return nil
	})
}

func (u *update) changes(r *reader) (changes, error) {
	if u.early != nil {
		if <-u.early.done; u.early.ok {
			return slices.Clone(u.early.changes), nil // a failed group is tried again
		}
	}
	entries, err := u.fn(r)
	if err != nil {
		return nil, err
	}
	return newChanges(entries)
}

// A batch is what one commit writes.
type batch struct {
	changes changes
	fill    float64 // how full to leave a page that splits
	journal journal // as it is afterwards
}

// batch vets cs, and may mark them.
func (t *tree) batch(cs changes, after journal) (batch, error) {
	v := newVetter(t)
	if err := v.vetAll(cs); err != nil {
		return batch{}, err
	}
	return v.batch(cs, after)
}

// batch ends the vetting of cs, which vetAll has seen.
func (v *vetter) batch(cs changes, after journal) (batch, error) {
	return batch{cs, v.growth.fill(), after}, v.vetLinks()
}

// transact commits the changes that fn makes to the last tree.
func (f *file) transact(fn func(*tree) (batch, error)) error {
	if err := f.broken.Load(); err != nil {
		return *err
	}
	tx, t, err := f.begin(true)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // fails after a commit
	if t.free == nil {
		return f.named(damage("the list of free pages is unreadable"))
	}
	var b batch
	if err := guarded(f.path, func() (err error) { b, err = fn(t); return err }); err != nil {
		return f.named(err)
	}
	if len(b.changes) == 0 {
		return nil
	}
	// Readers see the commit before write returns.
	f.journals.keep(t.meta.txid+1, b.journal)
	f.db.AllocSize = growthStep(tx.Size(), b.journal)
	if err := f.write(tx, b); err != nil {
		return f.writeFailed(err, t.meta)
	}
	f.wrote = true
	f.committed.Store(t.meta.txid + 1)
	f.prepareRoom(int64(len(t.data)))
	return nil
}

// write turns a panic of bbolt's, at damage that vetting missed, into an error.
func (f *file) write(tx *bbolt.Tx, b batch) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = damage("%v", p)
		}
	}()
	return guarded(f.path, func() error { return b.commit(tx) })
}

// writeFailed has the file reopened unless bbolt has cleanly rolled back.
func (f *file) writeFailed(cause error, before meta) error {
	err := fmt.Errorf("write %s: %w", f.path, cause)
	_, damaged := errors.AsType[*store.CorruptError](cause)
	if m, _ := newestMeta(f.os, f.pageSize); damaged || m != before || !f.mapped() {
		f.broken.Store(&err)
	}
	return err
}

// mapped reports whether bbolt has a mapping: it loses it if a larger one fails.
func (f *file) mapped() bool { return f.db.View(func(*bbolt.Tx) error { return nil }) == nil }

func (b batch) commit(tx *bbolt.Tx) error {
	bucket := tx.Bucket([]byte(bucketName))
	bucket.FillPercent = b.fill
	sequence := uint64(tx.ID())
	if b.journal.entries > 0 {
		sequence |= journalFlag
	}
	err := bucket.SetSequence(sequence)
	for i := 0; i < len(b.changes) && err == nil; i++ {
		c := b.changes[i]
		if c.stored == nil || c.rejoin {
			err = bucket.Delete(c.key)
		}
		if c.stored != nil && err == nil {
			err = bucket.Put(c.key, c.stored)
		}
	}
	if err != nil {
		return err
	}
	return tx.Commit()
}
