package replay

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"sync"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/store"
)

// each visits the named conversations in order, once each, or all if none is named.
// Damage to one does not keep it from the others: it comes back at the end.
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
		if faults.add(err) {
			break
		}
		visits.Go(func() {
			defer func() { <-slots }()
			if err == nil {
				if err := visit(h.Conversation(id)); len(ids) > 0 || !errors.Is(err, history.ErrNotFound) { // else deleted since it was listed
					faults.add(err)
				}
			}
		})
	}
	visits.Wait()
	slices.SortFunc(faults.damage, func(a, b error) int { return cmp.Compare(a.Error(), b.Error()) })
	return errors.Join(append(faults.damage, faults.fatal)...)
}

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

type faults struct {
	mu     sync.Mutex
	damage []error
	fatal  error // the first of any other kind
}

// add notes err, which may be nil, and reports whether it is time to stop.
func (f *faults) add(err error) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, damaged := errors.AsType[*store.CorruptError](err); damaged {
		f.damage = append(f.damage, err)
	} else if f.fatal == nil {
		f.fatal = err
	}
	return f.fatal != nil
}
