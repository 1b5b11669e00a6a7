package history

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"iter"
	"strings"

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

// List returns conversations, the most recently appended to first. It reads no turns.
// Use [History.ForOwner] to list an owner's. If some are damaged, it returns the
// others together with the error.
func (h *History) List(ctx context.Context, opts ListOptions) (Page, error) {
	if err := h.check(); err != nil {
		return Page{}, err
	}
	prefix := record.ListPrefix(h.owner)
	r := record.Under(prefix)
	if r.Reverse, r.Limit = true, opts.Limit+1; opts.Limit <= 0 {
		r.Limit = 51
	}
	if opts.Cursor != "" {
		after, err := base64.RawURLEncoding.DecodeString(opts.Cursor)
		if err != nil || len(after) <= 8 {
			return Page{}, fmt.Errorf("%w: %.40q is no cursor of a listing", ErrInvalid, opts.Cursor)
		}
		r.To = append(bytes.Clone(prefix), after...)
	}
	var page Page
	var damage []error
	err := h.store.View(ctx, func(reader store.Reader) error {
		t := &tx{Reader: reader}
		entries, err := t.suffixes(r, len(prefix))
		if len(entries) == r.Limit {
			entries = entries[:r.Limit-1]
			page.Next = base64.RawURLEncoding.EncodeToString([]byte(entries[len(entries)-1]))
		}
		for _, entry := range entries {
			s := &snapshot{tx: t, id: entry[min(8, len(entry)):]}
			if err := s.readHeader(); err != nil || s.header == nil {
				damage = append(damage, err)
			} else if h.sees(s.header.Owner) {
				page.Conversations = append(page.Conversations, s.info())
			}
		}
		return err
	})
	return page, errors.Join(append(damage, err)...)
}

// suffixes returns the keys of a range, less their first bytes.
func (t *tx) suffixes(r store.Range, skip int) (keys []string, err error) {
	err = t.Scan(r, func(key, _ []byte) bool {
		keys = append(keys, string(key[skip:]))
		return true
	})
	return keys, err
}

// IDs yields the ids that begin with prefix: in byte order, or on a handle for one
// owner by last activity. It reads a page at a time, so the loop may write. An error ends it.
func (h *History) IDs(ctx context.Context, prefix string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		start, skip := record.CatalogKey(""), 0
		r := store.Range{From: record.CatalogKey(prefix), To: append(record.CatalogKey(prefix), 0xFF)}
		if h.scoped {
			start, skip = record.ListPrefix(h.owner), 8
			r = record.Under(start)
		}
		seen := map[string]bool{} // an append moves a conversation along its owner's list
		for r.Limit = 1024; ; {
			var keys []string
			err := h.check()
			if err == nil {
				err = h.store.View(ctx, func(reader store.Reader) (err error) {
					keys, err = (&tx{Reader: reader}).suffixes(r, len(start))
					return err
				})
			}
			if err != nil {
				yield("", err)
				return
			}
			for _, key := range keys {
				id := key[min(skip, len(key)):]
				if strings.HasPrefix(id, prefix) && !seen[id] && !yield(id, nil) {
					return
				}
				if h.scoped {
					seen[id] = true
				}
			}
			if len(keys) < r.Limit {
				return
			}
			r.From = append(append(bytes.Clone(start), keys[len(keys)-1]...), 0)
		}
	}
}

// each calls fn for every conversation. One that is deleted meanwhile is passed
// over; so is one that is damaged, whose error is returned at the end.
func (h *History) each(ctx context.Context, fn func(*Conversation) error) error {
	var damage []error
	for id, err := range h.IDs(ctx, "") {
		if err == nil {
			err = fn(h.Conversation(id))
		}
		if _, damaged := errors.AsType[*store.CorruptError](err); damaged {
			damage = append(damage, err)
		} else if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	return errors.Join(damage...)
}
