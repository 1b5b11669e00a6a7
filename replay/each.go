package replay

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"sync"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/errkind"
)

// each visits the named conversations in order, once each, or all if none is named.
// A damaged conversation does not stop the others: its error is returned at the end.
func each(ctx context.Context, h *history.History, ids []string, visit func(*history.Conversation) error) error {
	return eachAtOnce(ctx, h, ids, 1, visit)
}

// eachAtOnce is each with up to n visits under way.
func eachAtOnce(ctx context.Context, h *history.History, ids []string, n int, visit func(*history.Conversation) error) error {
	var (
		visits sync.WaitGroup
		slots  = make(chan struct{}, n)
		faults faults
	)
	for id, err := range named(ctx, h, ids) {
		slots <- struct{}{}
		faults.add(err)
		if faults.isFatal() {
			break
		}
		visits.Go(func() {
			defer func() { <-slots }()
			if err != nil {
				return
			}
			err := visit(h.Conversation(id))
			deletedSinceListed := len(ids) == 0 && errors.Is(err, history.ErrNotFound)
			if !deletedSinceListed {
				faults.add(err)
			}
		})
	}
	visits.Wait()
	slices.SortFunc(faults.damage, func(a, b error) int { return cmp.Compare(a.Error(), b.Error()) })
	return errors.Join(append(faults.damage, faults.fatal)...)
}

// named yields ids without repeats, or every id in h if there are none.
func named(ctx context.Context, h *history.History, ids []string) iter.Seq2[string, error] {
	if len(ids) == 0 {
		return h.IDs(ctx, "")
	}
	return func(yield func(string, error) bool) {
		seen := map[string]bool{}
		for _, id := range ids {
			if !seen[id] && !yield(id, nil) {
				return
			}
			seen[id] = true
		}
	}
}

// faults gathers the errors of visits. Damage lets the other visits go on, and any other error is fatal.
type faults struct {
	mu     sync.Mutex
	damage []error
	fatal  error // the first of any other kind
}

// add notes err, which may be nil.
func (f *faults) add(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if errkind.IsUnreadable(err) {
		f.damage = append(f.damage, err)
	} else if f.fatal == nil {
		f.fatal = err
	}
}

func (f *faults) isFatal() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.fatal != nil
}
