package bolt

import (
	"errors"
	"fmt"
	"slices"

	"go.etcd.io/bbolt"

	"github.com/histstore/histstore/internal/errkind"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt/internal/pages"
)

// commit writes group in one transaction, and sets the result of each update.
func (f *file) commit(group []*update, now load) (ok bool) {
	results := make([]error, len(group))
	err := f.transact(func(s *snapshot) (batch, error) {
		r := &reader{path: f.path, snapshot: s}
		p := newPlanner(s)
		for i, u := range group {
			results[i] = u.run(r, p, now)
		}
		cs := r.pending.changes
		switch {
		case len(cs) == 0:
			return batch{}, nil
		case s.journal.accepts(cs, len(group), now):
			return s.planJournaled(cs)
		case s.journal.entries > 0:
			return s.planFlush(cs)
		default:
			return p.finish(cs, journal{})
		}
	})
	for i, u := range group {
		ranWell := results[i] == nil && u.panicked == nil
		switch {
		case err == nil:
			u.err = results[i]
		case ranWell && isUnconfirmed(err):
			u.err = fmt.Errorf("%w: %w", store.ErrInDoubt, err)
		default:
			// Even an update's own error may rest on writes of the group that are now void.
			u.err = err
		}
	}
	return err == nil
}

// run adds the writes of u to those pending in r, all or none.
func (u *update) run(r *reader, p *planner, now load) error {
	if err := u.ctx.Err(); err != nil {
		return err
	}
	defer func() { u.panicked = recover() }()
	return guarded(r.path, func() error {
		cs, err := u.changes(r)
		if err != nil {
			return err
		}
		// While there is a journal, the batch is planned afresh, and planning here only tells
		// the caller of damage. It is enough to do that when a conversation enters the journal.
		if now == retrying || !r.snapshot.journal.hasLastKey(cs) {
			if err := p.add(cs); err != nil {
				return r.fail(err, "")
			}
		}
		r.pending.add(cs)
		return nil
	})
}

// changes returns what u writes: the result of its early run, or else of running it now.
func (u *update) changes(r *reader) (changes, error) {
	if u.early != nil {
		<-u.early.done
		if u.early.ok {
			return slices.Clone(u.early.changes), nil // they are needed again if the group fails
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
	changes     changes
	fillPercent float64 // how full to leave a page that splits
	journal     journal // as it is afterwards
}

// transact commits the batch that plan makes for the last snapshot.
func (f *file) transact(plan func(*snapshot) (batch, error)) error {
	if err := f.broken.Load(); err != nil {
		return *err
	}
	tx, s, err := f.begin(true)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // fails after a commit
	if err := s.RequireFreelist(); err != nil {
		return f.withPath(err)
	}
	if err := f.settle(s.Meta); err != nil {
		return fmt.Errorf("write %s: %w", f.path, err)
	}
	var b batch
	err = guarded(f.path, func() (err error) {
		b, err = plan(s)
		return err
	})
	if err != nil {
		return f.withPath(err)
	}
	if len(b.changes) == 0 {
		return nil
	}
	txID := s.Meta.TxID + 1
	f.journals.put(txID, b.journal) // now, as readers see the commit before write returns
	f.db.AllocSize = growthStep(tx.Size(), b.journal)
	if err := f.write(tx, b); err != nil {
		return f.writeFailed(err, s.Meta)
	}
	f.wrote = true
	f.committed.Store(txID)
	f.preallocate(s.Meta.Size())
	return nil
}

// write commits b. If bbolt panics at damage that the checks missed, that becomes an error.
func (f *file) write(tx *bbolt.Tx, b batch) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = pages.Damage("%v", p)
		}
	}()
	return guarded(f.path, func() error { return b.commit(tx) })
}

// writeFailed has the file reopened unless bbolt has cleanly rolled back.
//
// A commit takes effect by its meta page, which bbolt writes once all else is synced.
// So it has failed for certain only if both meta pages are readable, and neither is its own.
func (f *file) writeFailed(cause error, before pages.Meta) error {
	err := fmt.Errorf("write %s: %w", f.path, cause)
	after, valid := pages.NewestMeta(f.os, f.pageSize)
	unconfirmed := after != before || valid < 2
	if unconfirmed || errkind.IsDamage(cause) || !f.mapped() {
		f.broken.Store(&err) // later updates get this error, and are not in doubt
	}
	if unconfirmed {
		return unconfirmedError{err}
	}
	return err
}

// An unconfirmedError is that of a commit which may have taken effect. The file is
// then broken, so that the commit's updates are not tried again.
type unconfirmedError struct{ err error }

func (e unconfirmedError) Error() string { return e.err.Error() }
func (e unconfirmedError) Unwrap() error { return e.err }

func isUnconfirmed(err error) bool {
	_, ok := errors.AsType[unconfirmedError](err)
	return ok
}

// mapped reports whether bbolt has a mapping: it loses it if a larger one fails.
func (f *file) mapped() bool { return f.db.View(func(*bbolt.Tx) error { return nil }) == nil }

func (b batch) commit(tx *bbolt.Tx) error {
	bucket := tx.Bucket([]byte(pages.BucketName))
	bucket.FillPercent = b.fillPercent
	sequence := pages.Sequence(uint64(tx.ID()), b.journal.entries > 0)
	if err := bucket.SetSequence(sequence); err != nil {
		return err
	}
	for _, c := range b.changes {
		if c.deletes() || c.deleteFirst {
			if err := bucket.Delete(c.key); err != nil {
				return err
			}
		}
		if !c.deletes() {
			if err := bucket.Put(c.key, c.stored); err != nil {
				return err
			}
		}
	}
	return tx.Commit()
}
