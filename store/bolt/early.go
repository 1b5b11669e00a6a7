package bolt

import "github.com/histstore/histstore/store"

// An earlyRun is the result of an update's function, run while the update waits.
//
// If an update is the only one of its conversation, the commit that it waits for
// cannot change what it reads. So it runs at once, on the last snapshot, while the
// disk is busy, and its group has only to write what it returned.
type earlyRun struct {
	done    chan struct{}
	ok      bool // if not, the update runs again in its group, as any other
	changes changes
}

// register counts an update of a conversation, and reports whether it is the only
// one. The caller holds queueMu.
func (f *file) register(conversation string) (alone bool) {
	if f.underWay == nil {
		f.underWay = map[string]int{}
	}
	f.underWay[conversation]++
	return f.underWay[conversation] == 1 && f.underWay[store.All] == 0
}

func (f *file) unregister(conversation string) {
	f.queueMu.Lock()
	defer f.queueMu.Unlock()
	f.underWay[conversation]--
	if f.underWay[conversation] == 0 {
		delete(f.underWay, conversation)
	}
}

func (f *file) runEarly(u *update) {
	// If fn ends this goroutine, it must not run again and end the group's too. So
	// u gets it back only once it has returned or panicked.
	fn := u.fn
	u.fn = func(store.Reader) ([]store.Entry, error) { return nil, errAbandoned }
	defer close(u.early.done)
	defer func() {
		if recover() != nil {
			u.fn = fn
		}
	}()
	err := f.view(func(s *snapshot) error {
		entries, err := fn(&reader{path: f.path, snapshot: s})
		if err != nil {
			return err
		}
		u.early.changes, err = newChanges(entries)
		return err
	})
	u.fn = fn
	u.early.ok = err == nil
}
