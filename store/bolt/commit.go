package bolt

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.etcd.io/bbolt"

	"github.com/histstore/histstore/internal/checksum"
	"github.com/histstore/histstore/store"
)

// An update is one call of [Store.Update].
type update struct {
	ctx context.Context
	fn  func(store.Reader) ([]store.Entry, error)

	early *early // nil unless fn runs while the update waits

	wake     chan bool // true to lead the next group, false when done
	err      error
	panicked any
}

// errAbandoned is the result of an update until it has another.
var errAbandoned = errors.New("update abandoned: its goroutine exited")

// update commits fn together with all that queue while the commit before it is
// on its way to the disk. The first in the queue leads, so no timer is needed,
// and a lone writer pays nothing.
func (f *file) update(ctx context.Context, conversation string, fn func(store.Reader) ([]store.Entry, error)) error {
	u := &update{ctx: ctx, fn: fn, wake: make(chan bool, 1), err: errAbandoned}
	f.queueMu.Lock()
	f.queue = append(f.queue, u)
	follow := f.leading
	if f.leading = true; f.claim(conversation) && follow {
		u.early = &early{done: make(chan struct{})}
	}
	f.queueMu.Unlock()
	defer f.unclaim(conversation)

	f.take(u, follow)
	if u.panicked != nil {
		panic(u.panicked)
	}
	return u.err
}

// take sees u through its commit. The queue counts on it even if fn ends the goroutine.
func (f *file) take(u *update, follow bool) {
	defer func() {
		if !follow || f.await(u) {
			f.lead()
		}
	}()
	if u.early != nil {
		f.runEarly(u)
	}
}

// await waits until u is done, or is to lead.
func (f *file) await(u *update) (lead bool) {
	select {
	case lead = <-u.wake:
		return lead
	case <-u.ctx.Done():
	}
	f.queueMu.Lock()
	i := slices.Index(f.queue, u)
	withdrawn := i >= 0 && len(u.wake) == 0
	if withdrawn {
		f.queue, u.err = slices.Delete(f.queue, i, i+1), u.ctx.Err()
	}
	f.queueMu.Unlock()
	// Once u is in a group, only the commit can say whether it was written.
	return !withdrawn && <-u.wake
}

func (f *file) lead() {
	f.queueMu.Lock()
	group := f.queue
	f.queue = nil
	f.queueMu.Unlock()

	defer func() {
		for _, u := range group {
			u.wake <- false
		}
		f.queueMu.Lock()
		defer f.queueMu.Unlock()
		if f.leading = len(f.queue) > 0; f.leading {
			f.queue[0].wake <- true
		}
	}()
	if !f.commit(group) && len(group) > 1 && f.broken.Load() == nil {
		// Perhaps only one of them is too large for the disk, or meets damage.
		for i := range group {
			f.commit(group[i : i+1])
		}
	}
}

// commit writes group in one transaction, and sets the result of each update.
func (f *file) commit(group []*update) (ok bool) {
	results := make([]error, len(group))
	err := f.transact(func(t *tree) (changes, error) {
		r := &reader{path: f.path, tree: t}
		v := newVetter(t)
		for i, u := range group {
			results[i] = u.run(r, v)
		}
		return r.pending, guarded(f.path, v.vetLinks)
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
func (u *update) run(r *reader, v *vetter) error {
	if err := u.ctx.Err(); err != nil {
		return err
	}
	defer func() { u.panicked = recover() }()
	return guarded(r.path, func() error {
		cs, err := u.changes(r)
		if err != nil {
			return err
		}
		if key, err := v.vetAll(cs); err != nil {
			return r.blame(err, checksum.Conversation(key))
		}
		r.pending = r.pending.with(cs)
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

// transact commits the changes that fn makes to the last tree.
func (f *file) transact(fn func(*tree) (changes, error)) error {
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
	cs, err := fn(t)
	if err != nil {
		return f.named(err)
	}
	if len(cs) == 0 {
		return nil
	}
	f.db.AllocSize = growthStep(tx.Size())
	if err := f.write(tx, cs); err != nil {
		return f.writeFailed(err, t.meta)
	}
	f.wrote = true
	f.committed.Store(t.meta.txid + 1)
	return nil
}

// growthStep keeps a file's unused tail under two percent.
func growthStep(size int64) int { return int(min(max(size/64, 256<<10), 16<<20)) }

// write turns a panic of bbolt's, at damage that vetting missed, into an error.
func (f *file) write(tx *bbolt.Tx, cs changes) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = damage("%v", p)
		}
	}()
	return guarded(f.path, func() error { return commitChanges(tx, cs) })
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

func commitChanges(tx *bbolt.Tx, cs changes) error {
	b := tx.Bucket([]byte(bucketName))
	b.FillPercent = 1 // most keys go after their conversation's last
	err := b.SetSequence(uint64(tx.ID()))
	for i := 0; i < len(cs) && err == nil; i++ {
		c := cs[i]
		if c.stored == nil || c.rejoin {
			err = b.Delete(c.key)
		}
		if c.stored != nil && err == nil {
			err = b.Put(c.key, c.stored)
		}
	}
	if err != nil {
		return err
	}
	return tx.Commit()
}
