package history

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/histstore/histstore/internal/errkind"
)

// Watch yields the changes to the handle's list of conversations, as they are made by this process
// or any other, until ctx ends. Use [History.ForOwner] to watch an owner's. It reads no turns,
// and passes over conversations that cannot be read. It fails if it loses the key to one.
//
// cursor is that of the last change that was seen, or empty. If it is empty, or the list has changed
// since, the watch begins with a [ChangeReset], and then a [ChangeListed] for each conversation,
// newest first. So the changes alone are enough to keep a copy of the list.
func (h *History) Watch(ctx context.Context, cursor string) iter.Seq2[Change, error] {
	return watching(func(yield func(Change) bool) error {
		if err := h.check(); err != nil {
			return err
		}
		if cursor != "" {
			if _, err := decodeCursor(cursor, 1, "a list's watch"); err != nil {
				return err
			}
		}
		w := &listWatcher{h: h, inbox: h.subscribe(topic{owner: h.owner}), seen: map[string]seenHeader{}}
		defer h.unsubscribe(w.inbox)
		if err := w.begin(ctx, cursor); err != nil {
			return err
		}
		for {
			for _, change := range w.changes {
				if !yield(change) {
					return nil
				}
			}
			if err := w.wait(ctx); err != nil {
				return err
			}
		}
	})
}

// A listWatcher follows a list.
type listWatcher struct {
	h     *History
	inbox *inbox
	seen  map[string]seenHeader
	sum   uint64 // of seen, in any order; it is the cursor

	newcomer ChangeKind // for a conversation that was not seen before
	changes  []Change
}

func (w *listWatcher) begin(ctx context.Context, cursor string) error {
	w.add(Change{Kind: ChangeReset})
	w.newcomer = ChangeListed
	if err := w.readAll(ctx); err != nil {
		return err
	}
	w.newcomer = ChangeCreated
	if cursor == encodeCursor(w.sum) {
		w.changes = nil
	}
	return nil
}

// wait finds the next changes. There may turn out to be none.
func (w *listWatcher) wait(ctx context.Context) error {
	w.changes = nil
	ids, all, err := w.inbox.take(ctx)
	switch {
	case err != nil:
		return err
	case all:
		return w.readAll(ctx)
	}
	return w.read(ctx, ids)
}

func (w *listWatcher) readAll(ctx context.Context) error {
	ids, err := w.h.newestFirst(ctx)
	if err != nil {
		return err
	}
	gone := maps.Clone(w.seen)
	for _, id := range ids {
		delete(gone, id)
	}
	return w.read(ctx, append(ids, slices.Sorted(maps.Keys(gone))...))
}

func (w *listWatcher) read(ctx context.Context, ids []string) error {
	// An owner's topic says nothing of a conversation that is gone, so each is followed from before it is read.
	if w.h.scoped {
		for _, id := range ids {
			w.h.notifier.follow(w.inbox, id)
		}
	}
	return w.h.eachHeader(ctx, ids, func(s *snapshot, unreadable error) error {
		_, known := w.seen[s.id]
		switch {
		case unreadable == nil:
			w.compare(s)
		case known && errkind.IsLocked(unreadable):
			return unreadable // the keys have changed, and the watch would hear nothing more
		}
		return nil
	})
}

// compare adds a change for each way in which a conversation differs from what was seen of it.
func (w *listWatcher) compare(s *snapshot) {
	var now seenHeader
	if s.header != nil && w.h.sees(s.header.Owner) {
		now = seenOf(s.header)
	} else {
		w.h.notifier.unfollow(w.inbox, s.id)
	}
	seen := w.seen[s.id]
	if seen.born != 0 && seen.born != now.born {
		seen = seenHeader{}
		w.setSeen(s.id, seen)
		w.add(Change{Kind: ChangeDeleted, Conversation: s.id})
	}
	// report must be called once seen includes the change, so that its cursor does too.
	report := func(kind ChangeKind, seq int) {
		w.setSeen(s.id, seen)
		w.add(Change{Kind: kind, Conversation: s.id, Seq: seq, Info: new(s.info())})
	}
	if seen.born != now.born {
		seen = now
		report(w.newcomer, 0)
	}
	if seen.redactions != now.redactions {
		seen.redactions = now.redactions
		report(ChangeRedacted, 0)
	}
	if seen.labels != now.labels {
		seen.labels = now.labels
		report(ChangeLabels, 0)
	}
	if seen.last != now.last {
		seen.last = now.last
		seen.head = now.last
		report(ChangeTurn, now.last)
	}
	if seen.head != now.head {
		seen.head = now.head
		report(ChangeHead, now.head)
	}
}

// setSeen forgets the conversation if h is zero.
func (w *listWatcher) setSeen(id string, h seenHeader) {
	sumOf := func(h seenHeader) uint64 { return sum64(appendNumbers([]byte(id), h.numbers()...)) }
	if old, known := w.seen[id]; known {
		w.sum ^= sumOf(old)
		delete(w.seen, id)
	}
	if h.born != 0 {
		w.sum ^= sumOf(h)
		w.seen[id] = h
	}
}

func (w *listWatcher) add(change Change) {
	change.Cursor = encodeCursor(w.sum)
	w.changes = append(w.changes, change)
}
