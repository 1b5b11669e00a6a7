package history

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/record"
)

// WatchOptions say where [Conversation.Watch] begins. With neither, it begins with all that is stored.
type WatchOptions struct {
	Cursor string // of the last change that was seen
	After  int    // with no Cursor: the seq of the last turn that was seen
}

// Watch yields the conversation's changes as they are made, by this process or any other, until
// ctx ends or the conversation is deleted. An error ends it too: begin again with the last Cursor.
//
// Every turn comes once and in order, abandoned ones too. It is as [canonical.Turn.Public] returns it,
// and has its attachments as with [TurnsOptions.SkipAttachments]. Of several changes to the head or to
// labels, a watcher that is behind gets only the outcome. No transaction is open in
// the loop, so it may be slow, and may write.
func (c *Conversation) Watch(ctx context.Context, opts WatchOptions) iter.Seq2[Change, error] {
	return watching(func(yield func(Change) bool) error {
		w := &watcher{id: c.id, after: opts.After}
		if err := w.resume(opts.Cursor); err != nil {
			return err
		}
		inbox := c.h.subscribe(topic{id: c.id})
		defer c.h.unsubscribe(inbox)
		for {
			changes, err := w.next(ctx, c)
			if err != nil {
				return err
			}
			for _, change := range changes {
				if !yield(change) || change.Kind == ChangeDeleted {
					return nil
				}
			}
			if w.behind {
				continue
			}
			if _, _, err := inbox.take(ctx); err != nil {
				return err
			}
		}
	})
}

// watching makes a sequence of a function that yields changes, and returns the error that ends them.
func watching(run func(yield func(Change) bool) error) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		if err := run(func(change Change) bool { return yield(change, nil) }); err != nil {
			yield(Change{}, err)
		}
	}
}

// A position is all that a watcher has seen of a conversation. A cursor spells it.
type position struct {
	seenHeader
	time  uint64 // of the last turn, in nanoseconds, which tells it from one that a restored backup has in its place
	noted int    // the number of the latest change of notes
	draft uint64
	saves int // of the draft
}

func (p position) cursor() string {
	return encodeCursor(append(p.numbers(), p.time, uint64(p.noted), p.draft, uint64(p.saves))...)
}

// A watcher follows one conversation.
type watcher struct {
	id       string
	after    int
	seen     position // born is zero until it has begun
	resuming bool     // seen is from a cursor, and has not been checked

	changes []Change // of the present read
	behind  bool     // that read has not reached the end
}

func (w *watcher) resume(cursor string) error {
	if cursor == "" {
		return nil
	}
	n, err := decodeCursor(cursor, 9, "a conversation's watch")
	if err != nil {
		return err
	}
	count := func(n uint64) int { return int(min(n, 1<<31-1)) }
	w.seen = position{
		seenHeader: seenHeader{born: n[0], labels: n[1], last: count(n[2]), head: count(n[3]), redactions: count(n[4])},
		time:       n[5], noted: count(n[6]), draft: n[7], saves: count(n[8]),
	}
	w.resuming = true
	return nil
}

// next returns the changes that one transaction finds.
func (w *watcher) next(ctx context.Context, c *Conversation) ([]Change, error) {
	w.changes = nil
	w.behind = false
	err := c.view(ctx, w.read)
	if errors.Is(err, ErrNotFound) && w.seen.born != 0 {
		return []Change{{Kind: ChangeDeleted, Conversation: w.id}}, nil
	}
	return w.changes, err
}

// add must be called once seen includes the change.
func (w *watcher) add(change Change) {
	change.Conversation = w.id
	change.Cursor = w.seen.cursor()
	w.changes = append(w.changes, change)
}

func (w *watcher) read(s *snapshot) error {
	if err := w.checkPosition(s); err != nil {
		return err
	}
	if err := w.readHeader(s); err != nil {
		return err
	}
	if err := w.readNotes(s); err != nil || w.behind {
		return err
	}
	if err := w.readTurns(s); err != nil || w.behind {
		return err
	}
	if h := s.header; w.seen.head != h.Head {
		w.seen.head = h.Head
		w.add(Change{Kind: ChangeHead, Seq: h.Head})
	}
	return w.readDraft(s)
}

// checkPosition sets the first position, or checks that the last one is in this conversation.
func (w *watcher) checkPosition(s *snapshot) error {
	h := s.header
	switch {
	case w.seen.born == 0:
		return w.begin(s, w.after)
	case w.seen.born != h.Born:
		return s.notFound() // another has taken its id
	}
	restored, err := w.isRestored(s)
	if !restored || err != nil {
		return err
	}
	err = w.begin(s, 0)
	w.add(Change{Kind: ChangeReset})
	return err
}

// isRestored reports whether the watcher has seen something that a backup, put in the database's place, has undone.
func (w *watcher) isRestored(s *snapshot) (bool, error) {
	if w.seen.last > s.header.Last || w.seen.redactions > s.header.Redactions {
		return true, nil
	}
	if !w.resuming {
		return false, nil
	}
	w.resuming = false
	time, err := s.timeOf(w.seen.last)
	if err != nil {
		return false, err
	}
	noted, err := s.lastNoted()
	return time != w.seen.time || noted < w.seen.noted, err
}

// timeOf returns the time of a turn as a position has it, or zero for seq zero.
func (s *snapshot) timeOf(seq int) (uint64, error) {
	if seq == 0 {
		return 0, nil
	}
	t, err := s.turnWithoutSetup(seq)
	return uint64(t.Time.UnixNano()), err
}

func (w *watcher) begin(s *snapshot, after int) error {
	if after < 0 {
		return fmt.Errorf("%w: After is negative", ErrInvalid)
	}
	if after > s.header.Last {
		return s.has(after)
	}
	time, err := s.timeOf(after)
	if err != nil {
		return err
	}
	noted, err := s.lastNoted()
	w.seen = position{seenHeader: seenOf(s.header), time: time, noted: noted}
	w.seen.last = after
	w.seen.head = after
	if after == 0 {
		w.seen.labels = 0
	}
	return err
}

func (w *watcher) readHeader(s *snapshot) error {
	now := seenOf(s.header)
	if w.seen.redactions != now.redactions {
		// The turns are to be read again, with their notes. An earlier release, when it redacts, numbers those anew.
		noted, err := s.lastNoted()
		if err != nil {
			return err
		}
		w.seen.noted = noted
		w.seen.redactions = now.redactions
		w.add(Change{Kind: ChangeRedacted})
	}
	if w.seen.labels != now.labels {
		w.seen.labels = now.labels
		w.add(Change{Kind: ChangeLabels, Info: new(s.info())})
	}
	draftEnded := w.seen.draft != s.header.Draft.ID || w.seen.saves > s.header.Draft.Saves
	if w.seen.saves > 0 && draftEnded {
		w.seen.draft = 0
		w.seen.saves = 0
		w.add(Change{Kind: ChangeDraftEnd})
	}
	return nil
}

// notesAtOnce is how many changes of notes one read takes. Each brings its whole turn.
const notesAtOnce = 16

func (w *watcher) readNotes(s *snapshot) error {
	later := record.NotedAfter(s.id, w.seen.noted)
	later.Limit = notesAtOnce
	keys, err := s.keys(later)
	if err != nil {
		return err
	}
	w.behind = len(keys) == later.Limit
	var sent []int
	for _, key := range keys {
		number, seq := record.SplitNotedKey(key)
		w.seen.noted = number
		if seq > w.seen.last || slices.Contains(sent, seq) {
			continue // a turn always comes with its latest notes
		}
		sent = append(sent, seq)
		t, err := s.turnWithoutSetup(seq)
		if err != nil {
			return err
		}
		w.add(turnChange(ChangeNotes, t.Turn))
	}
	return nil
}

func (w *watcher) readTurns(s *snapshot) error {
	if w.seen.last == s.header.Last {
		return nil
	}
	page, err := s.page(span{w.seen.last + 1, min(w.seen.last+pageTurns, s.header.Last)}, false)
	for _, t := range page {
		w.seen.last = t.Seq
		w.seen.head = t.Seq
		w.seen.time = uint64(t.Time.UnixNano())
		w.add(turnChange(ChangeTurn, t.Turn))
	}
	w.behind = w.seen.last < s.header.Last
	return err
}

func turnChange(kind ChangeKind, t canonical.Turn) Change {
	return Change{Kind: kind, Seq: t.Seq, Turn: new(t.Public())}
}

func (w *watcher) readDraft(s *snapshot) error {
	draft := s.header.Draft
	if w.seen.saves == draft.Saves {
		return nil
	}
	start, err := s.draftStart()
	if err != nil {
		return err
	}
	pieces, err := s.draftPieces(w.seen.saves)
	w.seen.draft = draft.ID
	w.seen.saves = draft.Saves
	w.add(Change{Kind: ChangeDraft, Seq: start.Parent, Pieces: pieces})
	return err
}
