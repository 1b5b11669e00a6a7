package history

import (
	"cmp"
	"context"
	"errors"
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
	importAll := func(r store.Reader) []store.Entry {
		t := &tx{Reader: r}
		for i, in := range inputs {
			mark, err := len(t.entries), in.err
			if err == nil {
				done[i], err = h.importOne(t, in)
			}
			if err != nil {
				t.undo(mark)
				done[i] = Imported{ID: in.ID, Err: err}
			}
		}
		return t.entries
	}
	var err error
	if opts.DryRun {
		err = h.store.View(ctx, func(r store.Reader) error { importAll(r); return nil })
	} else {
		err = h.store.Update(ctx, lock, func(r store.Reader) ([]store.Entry, error) { return importAll(r), nil })
	}
	if err != nil {
		return nil, err
	}
	return done, nil
}

// An input is a conversation to import, as a tree: drafts[i] has Seq i+1.
type input struct {
	canonical.Conversation
	ImportOptions
	drafts  []draft
	digests []digest // made only if something is stored to compare with
	err     error
}

func (h *History) newInput(c canonical.Conversation, opts ImportOptions) *input {
	in := &input{Conversation: c, ImportOptions: opts}
	if in.Head = cmp.Or(c.Head, len(c.Turns)); h.scoped {
		in.Owner = cmp.Or(c.Owner, h.owner)
	}
	switch {
	case len(c.Turns) == 0:
		in.err = fmt.Errorf("%w: the conversation has no turns", ErrInvalid)
	case in.Head < 1 || in.Head > len(c.Turns):
		in.err = fmt.Errorf("%w: the head, %d, is none of the %d turns", ErrInvalid, c.Head, len(c.Turns))
	case c.ID != "":
		in.err = checkName("conversation id", c.ID)
	}
	if in.err == nil {
		in.drafts, in.err = newDrafts(c.Turns)
	}
	for i := range in.drafts {
		d := &in.drafts[i]
		if c.Turns[0].Seq == 0 {
			d.Seq, d.Parent = i+1, i
		}
		if d.Seq != i+1 || d.Parent < 0 || d.Parent > i || d.KeepFrom < 0 || d.KeepFrom > i {
			in.err = fmt.Errorf("%w: turn %d has seq %d and parent %d: seqs count from 1, and a turn refers only to earlier ones", ErrInvalid, i+1, d.Seq, d.Parent)
			break
		}
	}
	return in
}

func (in *input) digest(i int) digest {
	for len(in.digests) <= i {
		in.digests = append(in.digests, digestOf(&in.drafts[len(in.digests)].Turn))
	}
	return in.digests[i]
}

func (h *History) importOne(t *tx, in *input) (done Imported, err error) {
	if done.ID = in.ID; in.ID == "" {
		if done.ID, err = h.chooseID(t, in); err != nil {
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
		done.Created, done.Turns = w.header == nil, m.turns
		done.Added, err = w.merge(in, m)
		done.Seq = m.turns[in.Head-1].Seq
		return err
	})
	return done, err
}

// merge stores the new turns of an input, and returns how many there were.
func (w *writer) merge(in *input, m *match) (added int, err error) {
	if w.header == nil {
		if err := w.create(in.Labels, in.Parent); err != nil {
			return 0, err
		}
		w.header.Created = cmp.Or(in.Created, in.drafts[0].Time, w.now).UTC()
	}
	for i := m.firstNew; i < len(in.drafts); i++ {
		if m.turns[i].Seq != 0 {
			continue
		}
		d := in.drafts[i]
		d.KeepFrom = m.seq(d.KeepFrom)
		if err := w.moveHead(m.seq(d.Parent)); err != nil {
			return 0, err
		}
		m.turns[i], err = w.add(&d)
		if errors.Is(err, ErrKeyReused) && in.Branch {
			d.Key = fmt.Sprintf("%s~%d", d.Key, w.header.Last+1) // a log wrote more under it, or moved it
			m.turns[i], err = w.add(&d)
		}
		if err != nil {
			return 0, fmt.Errorf("turn %d: %w", i+1, err)
		}
		if err := checkIDs(&d.Turn, &m.turns[i]); err != nil {
			return 0, err
		}
		added++
		w.touch(cmp.Or(in.Updated, m.turns[i].Time))
	}
	// A log can also grow by a mere rewind. The head then follows, unless the app has moved it since.
	h, head := w.header, m.seq(in.Head)
	rewound := in.Branch && h.Head == h.ImportedHead && len(in.drafts) == h.Last
	if added > 0 || rewound && head != h.Head {
		h.ImportedHead, h.Title = head, cmp.Or(h.Title, in.Title)
		err = w.moveHead(head)
	}
	return added, err
}

// checkIDs refuses a turn that came with call ids which its own facts do not give.
func checkIDs(given, stored *canonical.Turn) error {
	for i, b := range given.Blocks {
		if b.Kind == canonical.KindCall && b.ID != "" && b.ID != stored.Blocks[i].ID && given.Key == stored.Key {
			return fmt.Errorf("%w: turn %d: the call id %q does not follow from its turn key, raw id and tool", ErrInvalid, given.Seq, b.ID)
		}
	}
	return nil
}
