package history

import (
	"context"
	"fmt"
	"time"

	"github.com/histstore/histstore/internal/record"
)

// Delete removes the conversation and all that was derived from it. Its bytes may
// stay in the file until it is compacted.
func (c *Conversation) Delete(ctx context.Context) error {
	return c.change(ctx, (*writer).delete)
}

func (w *writer) delete() error {
	for _, key := range w.indexKeys() {
		w.remove(key)
	}
	return w.removeAll(record.Everything(w.id))
}

// PruneOptions choose what [History.Prune] deletes. One of OlderThan and All must be set.
type PruneOptions struct {
	OlderThan time.Duration // since the last append
	All       bool          // whatever their age: on a handle for one owner, all of that owner's
	DryRun    bool          // only say what would be deleted
}

// Prune deletes conversations, each on its own, and returns their ids, also with an error.
func (h *History) Prune(ctx context.Context, opts PruneOptions) ([]string, error) {
	if opts.All == (opts.OlderThan > 0) {
		return nil, fmt.Errorf("%w: prune needs either an age above zero or All", ErrInvalid)
	}
	cutoff := time.Now().Add(-opts.OlderThan)
	due := func(s *snapshot) bool { return opts.All || s.header.Updated.Before(cutoff) }
	var ids []string
	err := h.each(ctx, func(c *Conversation) error {
		doomed := false
		err := c.view(ctx, func(s *snapshot) error { doomed = due(s); return nil })
		if err == nil && doomed && !opts.DryRun {
			err = c.change(ctx, func(w *writer) error {
				if doomed = due(w.snapshot); !doomed { // appended to meanwhile
					return nil
				}
				return w.delete()
			})
		}
		if err == nil && doomed {
			ids = append(ids, c.id)
		}
		return err
	})
	return ids, err
}
