package history

import (
	"context"
	"fmt"
	"time"
)

// Delete removes the conversation and all that was derived from it. Its bytes may
// stay in the file until it is compacted.
func (c *Conversation) Delete(ctx context.Context) error {
	return c.change(ctx, (*writer).delete)
}

func (w *writer) delete() error {
	return w.eachKey(func(t *table, key []byte) {
		if t == nil { // whatever it is, it belongs to this conversation
			removeKey(w.snapshot, key)
			return
		}
		t.delete(w.snapshot, key)
	})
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
	var ids []string
	err := h.each(ctx, func(c *Conversation) error {
		pruned, err := c.prune(ctx, cutoff, opts)
		if pruned && err == nil {
			ids = append(ids, c.id)
		}
		return err
	})
	return ids, err
}

func (c *Conversation) prune(ctx context.Context, cutoff time.Time, opts PruneOptions) (pruned bool, err error) {
	due := func(info Info) bool { return opts.All || info.Updated.Before(cutoff) }
	info, err := c.Info(ctx)
	if err != nil || !due(info) {
		return false, err
	}
	if opts.DryRun {
		return true, nil
	}
	err = c.change(ctx, func(w *writer) error {
		pruned = due(w.info()) // it may have been appended to meanwhile
		if !pruned {
			return nil
		}
		return w.delete()
	})
	return pruned, err
}
