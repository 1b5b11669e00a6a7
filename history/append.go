package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/histstore/histstore/canonical"
)

// root is the parent of a first turn, where zero would mean the head.
const root = -1

// AppendOptions are the choices of [Conversation.AppendWith].
type AppendOptions struct {
	// Parent is the seq of the turn to append under. Zero means the head. The head
	// moves only if the turns are stored, and what followed Parent stays stored.
	Parent int
	// Replace is the seq of a turn to take the place of, as its sibling: this is how to edit.
	Replace int
	// IfHead makes the append fail with a [*ConflictError] unless the head is
	// there. An Epoch of zero matches any; a Seq of zero means a new conversation.
	IfHead *Head
	// Labels are set if this append creates the conversation.
	Labels canonical.Labels
}

// Appended is the outcome of an append.
type Appended struct {
	// Turns are as stored, with their seqs, keys and call ids.
	Turns []canonical.Turn
	// Duplicate says that they were stored already, under the same key.
	Duplicate bool
	Head      Head
}

// Append stores turns after the head, all or none, and durably. It gives calls
// their ids and pairs results with them.
//
// A turn with a Key is safe to append again: the same content comes back as a
// duplicate, and other content is [ErrKeyReused]. A result or an exported answer
// never creates a conversation, so one that arrives after a deletion is [ErrNotFound].
func (c *Conversation) Append(ctx context.Context, turns ...canonical.Turn) (Appended, error) {
	return c.AppendWith(ctx, AppendOptions{}, turns...)
}

// AppendWith is [Conversation.Append] with options.
func (c *Conversation) AppendWith(ctx context.Context, opts AppendOptions, turns ...canonical.Turn) (Appended, error) {
	if len(turns) > 0 && turns[0].Request != nil && turns[0].Seq == 0 && opts.Parent+opts.Replace == 0 {
		opts.Parent = turns[0].Parent // an answer to an earlier turn, which AppendResponse handed back
	}
	return c.append(ctx, opts, turns, func(w *writer) bool {
		return w.header != nil || turns[0].Request == nil && !hasResult(&turns[0])
	})
}

// append stores turns if found says that the conversation is the one meant.
func (c *Conversation) append(ctx context.Context, opts AppendOptions, turns []canonical.Turn, found func(*writer) bool) (Appended, error) {
	if len(turns) == 0 {
		return Appended{}, fmt.Errorf("%w: there is no turn to append", ErrInvalid)
	}
	drafts, err := newDrafts(turns)
	if err != nil {
		return Appended{}, err
	}
	var done Appended
	err = c.update(ctx, func(w *writer) (err error) {
		if !found(w) {
			return w.notFound()
		}
		if done.Turns, err = w.duplicates(drafts); err == nil {
			if done.Duplicate = done.Turns != nil; !done.Duplicate {
				done.Turns, err = w.append(drafts, opts)
			}
		}
		done.Head = w.head()
		return err
	})
	if err != nil {
		return Appended{}, err
	}
	return done, nil
}

func (w *writer) append(drafts []draft, opts AppendOptions) ([]canonical.Turn, error) {
	if want, got := opts.IfHead, w.head(); want != nil && (want.Seq != got.Seq || want.Epoch != 0 && want.Epoch != got.Epoch) {
		if w.header == nil {
			return nil, w.notFound()
		}
		return nil, &ConflictError{w.id, *want, got}
	}
	var err error
	if w.header == nil {
		err = w.create(opts.Labels, "")
	}
	if err == nil {
		err = w.branchOff(opts)
	}
	stored := make([]canonical.Turn, len(drafts))
	for i := 0; i < len(drafts) && err == nil; i++ {
		stored[i], err = w.add(&drafts[i])
	}
	if err != nil {
		return nil, err
	}
	w.touch(w.now)
	return stored, nil
}

func (w *writer) branchOff(opts AppendOptions) error {
	switch {
	case opts.Parent != 0 && opts.Replace != 0:
		return fmt.Errorf("%w: Parent excludes Replace", ErrInvalid)
	case opts.Parent == root:
		return w.moveHead(0)
	case opts.Parent+opts.Replace == 0:
		return nil
	}
	if err := w.has(opts.Parent + opts.Replace); err != nil {
		return err
	}
	if opts.Replace == 0 {
		return w.moveHead(opts.Parent)
	}
	old, _, err := w.turn(opts.Replace)
	if err != nil {
		return err
	}
	return w.moveHead(old.Parent)
}

// duplicates returns the stored turns if the drafts repeat an earlier append.
func (w *writer) duplicates(drafts []draft) ([]canonical.Turn, error) {
	keyed := slices.IndexFunc(drafts, func(d draft) bool { return d.Key != "" })
	if keyed < 0 || w.header == nil {
		return nil, nil
	}
	seq, err := w.findKey(drafts[keyed].Key)
	if seq == 0 || err != nil {
		return nil, err
	}
	stored := make([]canonical.Turn, len(drafts))
	for i := range drafts {
		if w.has(seq-keyed+i) != nil {
			return nil, w.keyReused(drafts[keyed].Key, seq)
		}
		if stored[i], _, err = w.turn(seq - keyed + i); err != nil {
			return nil, err
		}
		if cmp.Or(drafts[i].Key, stored[i].Key) != stored[i].Key || digestOf(&stored[i]) != digestOf(&drafts[i].Turn) {
			return nil, w.keyReused(drafts[keyed].Key, seq)
		}
	}
	return stored, nil
}
