package history

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
)

// ListOptions choose a page of [History.List].
type ListOptions struct {
	Limit  int     // zero means 50
	Cursor string  // the Next of the page before; empty for the first
	Where  *Filter // nil means all
	// Fold lists sub-agents in their parent's [Info.SubAgents], and not as rows of the page.
	// One whose ancestors are all deleted stays a row. Limit and Where apply only to the rows.
	Fold bool
}

// Filter chooses conversations. Each field that is set must hold.
type Filter struct {
	Since, Until time.Time         // of the last append; Until is not included
	Source       string            // as in [canonical.Lineage]
	Metadata     map[string]string // each key must be there; an empty value matches any
}

func (f *Filter) allows(info *Info) bool {
	if f == nil {
		return true
	}
	for key, want := range f.Metadata {
		if got, has := info.Metadata[key]; !has || want != "" && got != want {
			return false
		}
	}
	return isBetween(info.Updated, f.Since, f.Until) && (f.Source == "" || f.Source == info.Source)
}

// isBetween includes since, and not until. A zero time is no bound.
func isBetween(when, since, until time.Time) bool {
	return !when.Before(since) && (until.IsZero() || when.Before(until))
}

// Page is a part of a listing.
type Page struct {
	Conversations []Info
	Next          string // empty on the last page
}

const defaultListLimit = 50

// List returns conversations, the most recently appended to first. It reads no turns.
// Use [History.ForOwner] to list an owner's. If some are damaged, or need a newer
// histstore or a key, it returns the others together with the error.
func (h *History) List(ctx context.Context, opts ListOptions) (Page, error) {
	if err := h.check(); err != nil {
		return Page{}, err
	}
	if opts.Limit <= 0 {
		opts.Limit = defaultListLimit
	}
	l := &lister{h: h, ListOptions: opts, prefix: record.ListPrefix(h.owner)}
	err := l.begin()
	for err == nil && !l.done {
		err = h.read(ctx, l.readSome)
	}
	return l.page, errors.Join(append(l.unreadable, err)...)
}

// A lister fills one page. If it must pass over many conversations, that takes several transactions.
type lister struct {
	h *History
	ListOptions
	prefix []byte      // of the keys of the handle's list
	rest   store.Range // yet to read
	done   bool

	page       Page
	unreadable []error
}

func (l *lister) begin() error {
	l.rest = record.Under(l.prefix)
	l.rest.Reverse = true
	l.rest.Limit = min(l.Limit, keysAtOnce) + 1 // the one more tells whether there is another page
	if l.Where != nil && !l.Where.Since.IsZero() {
		l.rest.From = record.ListKey(l.h.owner, l.Where.Since.Add(-listLag).UnixMicro(), "")
	}
	if l.Where != nil && !l.Where.Until.IsZero() {
		l.rest.To = record.ListKey(l.h.owner, l.Where.Until.UnixMicro()+1, "")
	}
	if l.Cursor == "" {
		return nil
	}
	// A cursor is the rest of the last key listed: a time of 8 bytes, and an id.
	last, err := base64.RawURLEncoding.DecodeString(l.Cursor)
	if err != nil || len(last) <= 8 {
		return fmt.Errorf("%w: %.40q is no cursor of a listing", ErrInvalid, l.Cursor)
	}
	l.rest.To = slices.Concat(l.prefix, last)
	return nil
}

func (l *lister) readSome(t *tx) error {
	keys, scanErr := t.keys(l.rest)
	l.done = len(keys) < l.rest.Limit
	for _, key := range keys {
		if len(l.page.Conversations) == l.Limit {
			l.page.Next = base64.RawURLEncoding.EncodeToString(l.rest.To[len(l.prefix):])
			l.done = true
			break
		}
		if err := l.add(t, record.IndexedID(key)); err != nil {
			l.unreadable = append(l.unreadable, t.classify(err))
		}
		l.rest.To = key
	}
	l.rest.Limit = min(2*l.rest.Limit, keysAtOnce)
	return scanErr
}

// add puts a conversation on the page, if it belongs there.
func (l *lister) add(t *tx, id string) error {
	s := &snapshot{tx: t, id: id}
	if err := s.readHeader(); err != nil || s.header == nil || !l.h.sees(s.header.Owner) {
		return err
	}
	info := s.info()
	if !l.Where.allows(&info) || l.Fold && l.h.hasPlaceUnderParent(s) {
		return nil
	}
	var err error
	if l.Fold {
		// One that cannot be read is reported where the list has it.
		var family []subAgent
		family, err = l.h.subAgents(t, id)
		info.SubAgents, _ = readable(family)
	}
	l.page.Conversations = append(l.page.Conversations, info)
	return err
}

// hasPlaceUnderParent reports whether a conversation is a sub-agent of one that the handle can list.
func (h *History) hasPlaceUnderParent(s *snapshot) bool {
	visited := []string{s.id}
	for {
		ancestor, err := h.nearestAncestor(s)
		if err != nil || ancestor == nil || ancestor.header == nil {
			return len(visited) > 1
		}
		if slices.Contains(visited, ancestor.id) {
			return false // imported parents can form a loop, of which none would be listed
		}
		visited = append(visited, ancestor.id)
		s = ancestor
	}
}
