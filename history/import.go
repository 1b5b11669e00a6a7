package history

import (
	"context"
	"fmt"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/parallel"
	"github.com/histstore/histstore/store"
)

// ImportOptions are the choices of [History.Import].
type ImportOptions struct {
	// Branch stores input that differs from the conversation of its ID as a new
	// branch of it, and moves the head there, in place of failing with [ErrDiverged].
	Branch bool
	// DryRun says what would happen, and stores nothing.
	DryRun bool
	// After makes a list of turns follow the stored turn with this seq, in place of beginning
	// at the root. It needs an ID. A summary's KeepFrom is then a stored seq too.
	After int
}

// Imported is the outcome of an import.
type Imported struct {
	ID      string
	Seq     int  // of the input's head
	Added   int  // how many turns were new
	Created bool // the conversation was new
	// Turns are the input's, in its order, with their stored seqs, keys and ids.
	Turns []canonical.Turn
	Err   error // why it was not stored; only [History.ImportAll] sets it
}

// Import stores a conversation, whole or not at all, and is safe to repeat. Input
// that is stored already changes nothing, and input that extends a stored
// conversation continues it.
//
// Without an ID, the conversation is filed under its [canonical.ContextID]. Chats
// that only start alike stay apart: each further one gets a suffix.
func (h *History) Import(ctx context.Context, c canonical.Conversation, opts ImportOptions) (Imported, error) {
	done, err := h.ImportAll(ctx, []canonical.Conversation{c}, opts)
	if err != nil {
		return Imported{}, err
	}
	if done[0].Err != nil {
		return Imported{}, done[0].Err
	}
	return done[0], nil
}

// ImportAll imports conversations in order, in one commit, which is much faster
// than one each. One that fails has its Err set, and fails no other.
func (h *History) ImportAll(ctx context.Context, conversations []canonical.Conversation, opts ImportOptions) ([]Imported, error) {
	if err := h.check(); err != nil {
		return nil, err
	}
	inputs := make([]*input, len(conversations))
	workers := parallel.Workers(len(inputs), 1)
	parallel.Do(workers, func(first int) {
		for i := first; i < len(inputs); i += workers {
			inputs[i] = h.newInput(conversations[i], opts)
		}
	})
	lock := store.All
	if len(inputs) == 1 && inputs[0].err == nil {
		lock = inputs[0].ID // which is All if the id is yet to be chosen
	}
	done := make([]Imported, len(inputs))
	importAll := func(t *tx) error {
		for i, in := range inputs {
			done[i] = h.importOrUndo(t, in)
		}
		return nil
	}
	var err error
	if opts.DryRun {
		err = h.read(ctx, importAll)
	} else {
		err = h.commit(ctx, lock, importAll)
	}
	if err != nil {
		return nil, err
	}
	return done, nil
}

// importOrUndo leaves none of an input's writes in the transaction if it fails.
func (h *History) importOrUndo(t *tx, in *input) Imported {
	if in.err != nil {
		return Imported{ID: in.ID, Err: in.err}
	}
	before := len(t.entries)
	done, err := h.importOne(t, in)
	if err != nil {
		t.undo(before)
		return Imported{ID: in.ID, Err: t.classify(err)}
	}
	return done
}

func (h *History) importOne(t *tx, in *input) (done Imported, err error) {
	done.ID = in.ID
	if in.ID == "" {
		done.ID, err = h.chooseID(t, in)
		if err != nil {
			return done, err
		}
	}
	err = h.Conversation(done.ID).write(t, func(w *writer) error {
		m, err := w.match(in)
		switch {
		case err != nil:
			return err
		case w.header != nil && in.Owner != "" && in.Owner != w.header.Owner:
			return fmt.Errorf("conversation %q %w: it has another owner", w.id, ErrDiverged)
		case m.diverged && !in.Branch:
			return fmt.Errorf("conversation %q %w, at turn %d of the input", w.id, ErrDiverged, m.firstNew+1)
		}
		done.Created = w.header == nil
		done.Turns = m.turns
		done.Added, err = w.merge(in, m)
		done.Seq = m.seq(in.Head)
		return err
	})
	return done, err
}
