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

	early *early // nil unless fn runs while the update waits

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
	f.queueMu.Lock()
	alone, wait := f.claim(conversation), f.committing
	if f.committing = true; wait {
		f.queue = append(f.queue, u)
	}
	if alone && wait {
		u.early = &early{done: make(chan struct{})}
	}
	f.queueMu.Unlock()
	defer f.unclaim(conversation)

	if wait {
		f.await(u)
	} else {
		f.lead([]*update{u}, idle)
	}
	if u.panicked != nil {
		panic(u.panicked)
	}
	return u.err
}

// await returns when u is done or withdrawn, even if fn ends the goroutine.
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

func (f *file) withdraw(u *update) bool {
	f.queueMu.Lock()
	defer f.queueMu.Unlock()
	i := slices.Index(f.queue, u)
	if i >= 0 {
		f.queue, u.err = slices.Delete(f.queue, i, i+1), u.ctx.Err()
	}
	return i >= 0
}

// lead commits a group. A goroutine of its own then takes the next, as a caller
// that had to be woken for it would leave the disk idle meanwhile.
func (f *file) lead(group []*update, now load) {
	defer func() {
		f.queueMu.Lock()
		next := f.queue
		f.queue, f.committing = nil, len(next) > 0
		f.queueMu.Unlock()
		for _, u := range group {
			close(u.done)
		}
		if len(next) > 0 {
			go f.lead(next, busy) // last, so that it runs before those just woken
		}
	}()
	if f.commit(group, now) || f.broken.Load() != nil {
		return
	}
	// Perhaps only one of them, or a part of the journal, is too large for the disk, or meets damage.
	if hadJournal := f.settleInParts(); hadJournal || len(group) > 1 {
		for i := range group {
			f.commit(group[i:i+1], stuck)
		}
	}
}
