package history

import (
	"cmp"
	"fmt"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/stored"
)

// An input is a conversation to import, as a tree: prepared[i] has Seq i+1.
type input struct {
	canonical.Conversation
	ImportOptions
	prepared []preparedTurn
	digests  []digest // made only if something is stored to compare with
	err      error    // why it cannot be imported
}

func (h *History) newInput(c canonical.Conversation, opts ImportOptions) *input {
	in := &input{Conversation: c, ImportOptions: opts}
	in.Head = cmp.Or(c.Head, len(c.Turns))
	// Another owner is refused before any lookup, whose outcome would tell what that owner has stored.
	in.Owner, in.err = h.ownerFor(c.Owner)
	if in.err == nil {
		in.err = in.prepare()
	}
	return in
}

func (in *input) prepare() (err error) {
	if len(in.Turns) == 0 && !stored.IsEmptyDump(&in.Conversation) {
		return fmt.Errorf("%w: the conversation has no turns", ErrInvalid)
	}
	if in.Head < 0 || in.Head > len(in.Turns) {
		return fmt.Errorf("%w: the head, %d, is none of the %d turns", ErrInvalid, in.Head, len(in.Turns))
	}
	if err := in.checkLineage(); err != nil {
		return err
	}
	if in.ID != "" {
		if err := checkName("conversation id", in.ID); err != nil {
			return err
		}
	}
	mayFollow := in.ID != "" && in.isList()
	if in.After < 0 || in.After > 0 && !mayFollow {
		return fmt.Errorf("%w: After takes a seq, a conversation's id, and turns that have no seqs", ErrInvalid)
	}
	in.prepared, err = prepareTurns(in.Turns)
	if err != nil {
		return err
	}
	for i := range in.prepared {
		p := &in.prepared[i]
		if in.isList() {
			p.Seq = i + 1
			p.Parent = i
		}
		earlier := span{0, i}
		keepsEarlier := in.After > 0 || earlier.contains(p.KeepFrom)
		if p.Seq != i+1 || !earlier.contains(p.Parent) || !keepsEarlier {
			return fmt.Errorf("%w: turn %d has seq %d and parent %d: seqs count from 1, and a turn refers only to earlier ones", ErrInvalid, i+1, p.Seq, p.Parent)
		}
	}
	return nil
}

func (in *input) checkLineage() error {
	if in.Copied < 0 {
		return fmt.Errorf("%w: the number of copied turns is negative", ErrInvalid)
	}
	if max(len(in.Call), len(in.Source)) > stored.MaxNameLength {
		return fmt.Errorf("the source or the call is %w: the limit is %d bytes", ErrTooLarge, stored.MaxNameLength)
	}
	return nil
}

// isList reports whether the turns came without seqs, so that each follows the one before.
func (in *input) isList() bool { return len(in.Turns) > 0 && in.Turns[0].Seq == 0 }

func (in *input) digest(i int) digest {
	for len(in.digests) <= i {
		in.digests = append(in.digests, digestOf(&in.prepared[len(in.digests)].Turn))
	}
	return in.digests[i]
}
