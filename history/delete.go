package history

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
)

// Delete removes the conversation and all that was derived from it. Its bytes may
// stay in the file until it is compacted. It also removes one whose owner's key is gone.
// Its sub-agents stay: see [Conversation.DeleteWith].
func (c *Conversation) Delete(ctx context.Context) error {
	if err := c.check(); err != nil {
		return err
	}
	return c.h.commit(ctx, c.id, c.deleteIn)
}

// DeleteOptions are the choices of [Conversation.DeleteWith].
type DeleteOptions struct {
	SubAgents bool // delete them too, at any depth
	DryRun    bool // only say what would be deleted
}

// Deleted is the outcome of a deletion.
type Deleted struct {
	IDs  []string `json:"ids"`            // the conversation's own comes first
	Left []string `json:"left,omitempty"` // the sub-agents that stay
}

// DeleteWith is [Conversation.Delete] with options. A family is deleted in one commit.
func (c *Conversation) DeleteWith(ctx context.Context, opts DeleteOptions) (Deleted, error) {
	if err := c.check(); err != nil {
		return Deleted{}, err
	}
	var done Deleted
	remove := func(t *tx) error {
		family, err := c.h.subAgents(t, c.id)
		if err != nil {
			return err
		}
		done = Deleted{IDs: []string{c.id}, Left: idsOf(family)}
		if opts.SubAgents {
			done = Deleted{IDs: append(done.IDs, done.Left...)}
		}
		for _, id := range done.IDs {
			if err := c.h.Conversation(id).deleteIn(t); err != nil {
				return err
			}
		}
		return nil
	}
	var err error
	switch {
	case opts.DryRun:
		err = c.h.read(ctx, remove)
	case opts.SubAgents:
		err = c.h.commit(ctx, store.All, remove)
	default:
		err = c.h.commit(ctx, c.id, remove)
	}
	if err != nil {
		return Deleted{}, err
	}
	return done, nil
}

func (c *Conversation) deleteIn(t *tx) error {
	s, err := c.openExisting(t)
	if owner, _ := lockedOwner(err); owner != "" {
		err = s.standInHeader(owner)
	}
	if err != nil {
		return err
	}
	return s.delete()
}

func (s *snapshot) delete() error {
	s.outdated = append(s.outdated, s.id)
	return s.eachKey(func(t *table, key []byte) {
		if t == nil { // whatever it is, it belongs to this conversation
			removeKey(s, key)
			return
		}
		t.delete(s, key)
	})
}

// lockedOwner reports whether err is that of a conversation whose key is missing or wrong, and whose it is.
func lockedOwner(err error) (owner string, locked bool) {
	e, ok := errors.AsType[*store.KeyError](err)
	if !ok || e.Conversation == "" {
		return "", false
	}
	return e.Owner, true
}

// standInHeader gives a conversation that cannot be decrypted as much of a header as places it in the lists.
func (s *snapshot) standInHeader(owner string) error {
	key, err := s.findListed(owner)
	s.header = &record.Header{Owner: owner}
	if key != nil {
		s.header.Listed = record.ListedAt(key, s.id)
	}
	return err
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
	if owner, _ := lockedOwner(err); owner != "" && opts.All {
		err = nil // its age does not matter
	}
	if err != nil || !due(info) {
		return false, err
	}
	if opts.DryRun {
		return true, nil
	}
	if opts.All {
		return true, c.Delete(ctx)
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
