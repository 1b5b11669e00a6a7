package history

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/errkind"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
)

// ListOptions choose a page of [History.List].
type ListOptions struct {
	Limit  int    // zero means 50
	Cursor string // the Next of the page before; empty for the first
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
	limit := opts.Limit
	if limit <= 0 {
		limit = defaultListLimit
	}
	prefix := record.ListPrefix(h.owner)
	r := record.Under(prefix)
	r.Reverse = true
	r.Limit = limit + 1 // the one more tells whether there is another page
	if opts.Cursor != "" {
		// A cursor is the rest of the last key listed: a time of 8 bytes, and an id.
		last, err := base64.RawURLEncoding.DecodeString(opts.Cursor)
		if err != nil || len(last) <= 8 {
			return Page{}, fmt.Errorf("%w: %.40q is no cursor of a listing", ErrInvalid, opts.Cursor)
		}
		r.To = slices.Concat(prefix, last)
	}
	var page Page
	var unreadable []error
	err := h.read(ctx, func(t *tx) error {
		keys, scanErr := t.keys(r)
		if len(keys) > limit {
			keys = keys[:limit]
			page.Next = base64.RawURLEncoding.EncodeToString(keys[limit-1][len(prefix):])
		}
		for _, key := range keys {
			s := &snapshot{tx: t, id: record.IndexedID(key)}
			if err := s.readHeader(); err != nil {
				unreadable = append(unreadable, t.classify(err))
			} else if s.header != nil && h.sees(s.header.Owner) {
				page.Conversations = append(page.Conversations, s.info())
			}
		}
		return scanErr
	})
	return page, errors.Join(append(unreadable, err)...)
}

// IDs yields the ids that begin with prefix: in byte order, or on a handle for one
// owner by last activity. It reads a page at a time, so the loop may write. An error ends it.
func (h *History) IDs(ctx context.Context, prefix string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		if err := h.check(); err != nil {
			yield("", err)
			return
		}
		rest := store.Range{From: record.CatalogKey(prefix), To: append(record.CatalogKey(prefix), 0xFF)}
		if h.scoped {
			rest = record.Under(record.ListPrefix(h.owner))
		}
		rest.Limit = keysAtOnce
		seen := map[string]bool{} // an append moves a conversation along its owner's list
		for {
			var keys [][]byte
			err := h.read(ctx, func(t *tx) (err error) {
				keys, err = t.keys(rest)
				return err
			})
			if err != nil {
				yield("", err)
				return
			}
			for _, key := range keys {
				id := record.IndexedID(key)
				if seen[id] || !strings.HasPrefix(id, prefix) {
					continue
				}
				if h.scoped {
					seen[id] = true
				}
				if !yield(id, nil) {
					return
				}
			}
			if len(keys) < rest.Limit {
				return
			}
			rest.From = after(keys[len(keys)-1])
		}
	}
}

// each calls fn for every conversation. One that is deleted meanwhile is passed over.
// So is one that is damaged, or needs a newer histstore or a key, whose error is returned at the end.
func (h *History) each(ctx context.Context, fn func(*Conversation) error) error {
	var unreadable []error
	for id, err := range h.IDs(ctx, "") {
		if err == nil {
			err = fn(h.Conversation(id))
		}
		switch {
		case errkind.IsUnreadable(err):
			unreadable = append(unreadable, err)
		case err != nil && !errors.Is(err, ErrNotFound):
			return err
		}
	}
	return errors.Join(unreadable...)
}
