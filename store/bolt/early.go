package bolt

import "github.com/histstore/histstore/store"

// An update that must wait for a commit, and is the only one of its conversation,
// has nothing to learn from that commit. So it runs at once, on the last snapshot,
// while the disk is busy, and the leader only has to write what it returned.
type early struct {
	done    chan struct{}
	ok      bool // if not, the leader runs it as any other
	changes changes
}

// claim notes an update of a conversation, under queueMu, and reports whether it is alone.
func (f *file) claim(conversation string) bool {
	if f.claims == nil {
		f.claims = map[string]int{}
	}
	f.claims[conversation]++
	return f.claims[conversation] == 1 && f.claims[store.All] == 0
}

func (f *file) unclaim(conversation string) {
	f.queueMu.Lock()
	defer f.queueMu.Unlock()
	if f.claims[conversation]--; f.claims[conversation] == 0 {
		delete(f.claims, conversation)
	}
}

func (f *file) runEarly(u *update) {
	fn := u.fn
	u.fn = func(store.Reader) ([]store.Entry, error) { return nil, errAbandoned } // if fn never returns
	defer close(u.early.done)
	defer func() {
		if recover() != nil {
			u.fn = fn
		}
	}()
	err := f.view(func(t *tree) error {
		entries, err := fn(&reader{path: f.path, tree: t})
		if err != nil {
			return err
		}
		u.early.changes, err = newChanges(entries)
		return err
	})
	u.fn, u.early.ok = fn, err == nil
}
