package bolt

import (
	"context"
	"errors"
	"slices"

	"github.com/histstore/histstore/store"
)

// An update is one call of [Store.Update].
type update struct {
	ctx context.Context
	fn  func(store.Reader) ([]store.Entry, error)

	early *earlyRun // nil unless fn runs while the update waits

	done     chan struct{}
	err      error
	panicked any
}

// errAbandoned is the result of an update until it has another.
var errAbandoned = errors.New("update abandoned: its goroutine exited")

// update commits fn together with all that queue while the commit before it is
// on its way to the disk. One that finds no commit under way makes its own at
// once, so no timer is needed, and a lone writer pays nothing.
func (f *file) update(ctx context.Context, conversation string, fn func(store.Reader) ([]store.Entry, error)) error {
	u := &update{ctx: ctx, fn: fn, done: make(chan struct{}), err: errAbandoned}
	queued := f.enqueue(u, conversation)
	defer f.unregister(conversation)
	if queued {
		f.await(u)
	} else {
		f.commitGroup([]*update{u}, idle)
	}
	if u.panicked != nil {
		panic(u.panicked)
	}
	return u.err
}

// enqueue puts u in the queue if a commit is under way. If none is, the caller must make one.
func (f *file) enqueue(u *update, conversation string) (queued bool) {
	f.queueMu.Lock()
	defer f.queueMu.Unlock()
	alone := f.register(conversation)
	if !f.committing {
		f.committing = true
		return false
	}
	if alone {
		u.early = &earlyRun{done: make(chan struct{})}
	}
	f.queue = append(f.queue, u)
	return true
}

// await returns when u is done or withdrawn, even if its function ends the goroutine.
func (f *file) await(u *update) {
	defer func() {
		select {
		case <-u.done:
		case <-u.ctx.Done():
			if !f.withdraw(u) {
				<-u.done // once u is in a group, only the commit can say whether it was written
			}
		}
	}()
	if u.early != nil {
		f.runEarly(u)
	}
}

// withdraw takes u out of the queue, and reports whether it was still there.
func (f *file) withdraw(u *update) bool {
	f.queueMu.Lock()
	defer f.queueMu.Unlock()
	i := slices.Index(f.queue, u)
	if i < 0 {
		return false
	}
	f.queue = slices.Delete(f.queue, i, i+1)
	u.err = u.ctx.Err()
	return true
}

// commitGroup commits a group, and then sees to the next one.
func (f *file) commitGroup(group []*update, now load) {
	defer f.finishGroup(group)
	if f.commit(group, now) || f.broken.Load() != nil {
		return
	}
	// Perhaps only one update, or a part of the journal, is too large for the disk or meets damage.
	hadJournal := f.flushInParts()
	if hadJournal || len(group) > 1 {
		for i := range group {
			f.commit(group[i:i+1], retrying)
		}
	}
}

// finishGroup wakes the callers of a group. A new goroutine commits the updates that have
// queued meanwhile, as the disk would be idle while one of their callers was woken to do it.
func (f *file) finishGroup(group []*update) {
	f.queueMu.Lock()
	next := f.queue
	f.queue = nil
	f.committing = len(next) > 0
	f.queueMu.Unlock()
	for _, u := range group {
		close(u.done)
	}
	if len(next) > 0 {
		go f.commitGroup(next, busy) // last, because Go runs the newest goroutine first
	}
}
