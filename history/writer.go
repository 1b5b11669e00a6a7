package history

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/pairing"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/internal/stored"
)

// A draft is a turn with all the work done that needs no transaction.
type draft struct {
	canonical.Turn
	body   record.Body
	tokens int
}

func newDrafts(turns []canonical.Turn) ([]draft, error) {
	drafts := make([]draft, len(turns))
	for i, t := range turns {
		body, err := record.EncodeBody(&t)
		if err != nil && !errors.Is(err, ErrTooLarge) {
			err = fmt.Errorf("%w: %w", ErrInvalid, err)
		}
		if err == nil && t.Key != "" {
			err = checkName("turn key", t.Key)
		}
		if err != nil {
			return nil, fmt.Errorf("turn %d of %d: %w", i+1, len(turns), err)
		}
		drafts[i] = draft{t, body, estimateTokens(&t)}
	}
	return drafts, nil
}

// A writer changes one conversation within a transaction.
type writer struct {
	*snapshot
	h       *History
	now     time.Time
	before  *record.Header // as stored; nil if there was none
	dirty   bool           // the header has changed
	pairs   pairing.State  // at the head; its Open may lack the oldest calls
	encoded map[setupChange]uint64
}

// write runs fn, and then brings the header and the indexes up to date.
func (c *Conversation) write(t *tx, fn func(*writer) error) error {
	s, err := c.open(t)
	if err != nil {
		return err
	}
	w := &writer{snapshot: s, h: c.h, now: time.Now().UTC()}
	if s.header != nil {
		before := *s.header
		w.before, w.pairs = &before, pairsAt(before.Tip, slices.Clone(before.Open))
	}
	if err := fn(w); err != nil || !w.dirty {
		return err
	}
	w.finish()
	return nil
}

func pairsAt(link record.Link, open []pairing.Call) pairing.State {
	return pairing.State{Open: open, Calls: link.Calls, Latest: link.Latest, InRun: link.InRun}
}

func (w *writer) create(labels canonical.Labels, parent string) error {
	// Turns with no header are damage, and new ones would overwrite them.
	all := record.Everything(w.id)
	all.Limit = 1
	if _, removed := w.pending(record.CatalogKey(w.id)); !removed {
		if n, err := w.count(all); n > 0 || err != nil {
			return cmp.Or(err, w.damaged("the header", errMissing))
		}
	}
	epoch := newEpoch()
	w.header = &record.Header{Parent: parent, Created: w.now, Born: epoch, Epoch: epoch}
	w.mark(record.CatalogKey(w.id))
	return w.label(labels)
}

// newEpoch is drawn, so that a deleted conversation's heads never fit a namesake.
// It stays within what any reader of JSON holds exactly.
func newEpoch() uint64 { return 1 + rand.Uint64N(1<<53-1) }

const maxLabels = 1 << 20

func (w *writer) label(labels canonical.Labels) error {
	if w.h.scoped {
		if labels.Owner != "" && labels.Owner != w.h.owner {
			return fmt.Errorf("%w: a handle for one owner cannot name another", ErrInvalid)
		}
		labels.Owner = w.h.owner
	}
	if labels.Owner != "" {
		if err := checkName("owner", labels.Owner); err != nil {
			return err
		}
	}
	size := len(labels.Title) + len(w.header.Parent)
	for key, value := range labels.Metadata {
		size += len(key) + len(value) + 2
	}
	if size > maxLabels {
		return fmt.Errorf("the title and metadata are %w: the limit is 1 MiB", stored.ErrTooLarge)
	}
	w.header.Owner, w.header.Title, w.header.Metadata, w.dirty = labels.Owner, labels.Title, labels.Metadata, true
	return nil
}

// moveHead makes the branch that ends at seq the live one.
func (w *writer) moveHead(seq int) error {
	if seq == w.header.Head {
		return nil
	}
	link, err := w.link(seq)
	if err != nil {
		return err
	}
	w.header.Head, w.header.Tip, w.dirty = seq, link, true
	if err := w.loadOpenCalls(); err != nil {
		return err
	}
	return w.nextEpoch()
}

// nextEpoch outdates the heads that callers hold, and all state derived so far.
func (w *writer) nextEpoch() error {
	if w.dirty = true; w.before == nil || w.header.Epoch != w.before.Epoch {
		return nil
	}
	w.header.Epoch = newEpoch()
	return w.removeAll(record.Under(record.Key(w.id, record.States, "")))
}

func (w *writer) loadOpenCalls() error {
	var open []pairing.Call
	err := w.openCalls(w.header.Head, w.header.Tip.Open, func(_ *canonical.Turn, _ canonical.Block, call pairing.Call) {
		open = append(open, call)
	})
	slices.Reverse(open)
	w.pairs = pairsAt(w.header.Tip, open)
	return err
}

// add stores a turn after the head, and returns it as stored.
func (w *writer) add(d *draft) (canonical.Turn, error) {
	h, t := w.header, d.Turn
	t.Seq, t.Parent, t.Blocks = h.Last+1, h.Head, slices.Clone(t.Blocks)
	if t.Time = t.Time.UTC(); t.Time.IsZero() {
		t.Time = w.now
	}
	if t.KeepFrom < 0 || t.KeepFrom > h.Head || t.KeepFrom > 0 && !t.Summary {
		return t, fmt.Errorf("%w: KeepFrom %d is no turn before a summary", ErrInvalid, t.KeepFrom)
	}
	if err := w.assignKey(&t); err != nil {
		return t, err
	}
	setup, err := w.storeSetup(&t)
	if err != nil {
		return t, err
	}
	hidden, err := w.pair(&t)
	if err != nil {
		return t, err
	}
	link := follow(h.Tip, &t, &w.pairs)
	link.Setup, link.Tokens, link.Open = setup, h.Tip.Tokens+d.tokens, link.Open+hidden

	w.put(record.TurnKey(w.id, t.Seq), record.EncodeTurn(&t, &link, d.body))
	if t.Parent != t.Seq-1 {
		key := record.ForkKey(w.id, t.Parent, t.Seq)
		if w.mark(key); w.forked == nil {
			w.forked = map[string][][]byte{}
		}
		w.forked[w.id] = append(w.forked[w.id], key)
	}
	h.Last, h.Head, h.Tip, w.dirty = t.Seq, t.Seq, link, true
	h.Usage = h.Usage.Add(t.Usage)
	return t, nil
}

// follow returns the link of t, given its parent's and the pairing after it.
func follow(link record.Link, t *canonical.Turn, pairs *pairing.State) record.Link {
	switch {
	case t.Summary:
		link.Summary = t.Seq
	case t.Role == canonical.RoleSystem && link.Lead == t.Parent:
		link.Lead = t.Seq
	case asks(t):
		link.Ask = t.Seq
	}
	link.Open, link.Calls, link.Latest, link.InRun = len(pairs.Open), pairs.Calls, pairs.Latest, pairs.InRun
	return link
}

// asks reports whether t begins an exchange: it is the user's, and holds no result.
func asks(t *canonical.Turn) bool { return t.Role == canonical.RoleUser && !hasResult(t) }

func hasResult(t *canonical.Turn) bool {
	for i := range t.Blocks {
		if t.Blocks[i].Kind == canonical.KindResult {
			return true
		}
	}
	return false
}

// pair gives t its ids. It returns how many unanswered calls w.pairs lacks.
func (w *writer) pair(t *canonical.Turn) (hidden int, err error) {
	hidden = w.header.Tip.Open - len(w.pairs.Open)
	for i := 0; hidden > 0 && i < len(t.Blocks); i++ {
		b := &t.Blocks[i]
		named := func(c pairing.Call) bool { return c.RawID == b.RawID || c.ID == b.RawID }
		again := func(earlier canonical.Block) bool { return earlier.RawID == b.RawID }
		if b.Kind == canonical.KindResult && b.RawID != "" && (!slices.ContainsFunc(w.pairs.Open, named) || slices.ContainsFunc(t.Blocks[:i], again)) {
			hidden, err = 0, w.loadOpenCalls()
		}
	}
	w.pairs.Step(t)
	return hidden, err
}

// keptCalls is how many unanswered calls the header holds, beside the latest ones.
const keptCalls = 64

func newestCalls(s pairing.State) []pairing.Call {
	i := max(len(s.Open)-keptCalls, 0)
	for i > 0 && (s.Open[i-1].Seq >= s.Latest || s.Open[i-1].Seq == s.Open[i].Seq) {
		i--
	}
	return s.Open[i:]
}

func (w *writer) touch(at time.Time) {
	if at.After(w.header.Updated) {
		w.header.Updated = at.UTC()
	}
}

func (w *writer) finish() {
	h := w.header
	h.Open = newestCalls(w.pairs)

	// Moving the conversation that is newest already would cost a page write for
	// nothing. Another process may have overtaken it, so it is moved each second.
	if at := h.Updated.UnixMicro(); w.before == nil || h.Listed != w.h.listed.Load() || at-h.Listed > time.Second.Microseconds() {
		h.Listed = at
		for latest := w.h.listed.Load(); latest < at && !w.h.listed.CompareAndSwap(latest, at); {
			latest = w.h.listed.Load()
		}
	}
	if old, keys := record.ListKeys(w.id, w.before), record.ListKeys(w.id, h); !slices.EqualFunc(old, keys, bytes.Equal) {
		for _, key := range old {
			w.remove(key)
		}
		for _, key := range keys {
			w.mark(key)
		}
	}
	w.put(record.HeaderKey(w.id), h.Encode())
}
