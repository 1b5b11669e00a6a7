package history

import (
	"cmp"
	"context"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
)

// Pending returns the live branch's calls that have no result, oldest first: what an
// app has left to run after a crash. A call whose arguments were cut off is not among them.
//
// Built-in calls are among them, such as those of OpenAI's shell, computer and apply_patch tools,
// although their turns hold them as opaque blocks. [canonical.Result] answers them like any other.
func (c *Conversation) Pending(ctx context.Context) ([]canonical.Block, error) {
	var pending []pendingCall
	err := c.view(ctx, func(s *snapshot) (err error) {
		pending, err = s.pendingBuiltins(&c.h.scans)
		if err != nil {
			return err
		}
		ordinary, err := s.pendingCalls()
		pending = append(pending, ordinary...)
		return err
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(pending, func(a, b pendingCall) int { return cmp.Or(a.seq-b.seq, a.index-b.index) })
	var calls []canonical.Block
	for _, p := range pending {
		calls = append(calls, p.call)
	}
	return calls, nil
}

// A pendingCall is a call with its place in the branch.
type pendingCall struct {
	call       canonical.Block
	seq, index int
}

// pendingCalls returns the live branch's ordinary calls that the app has yet to run. It reads each of their turns once.
func (s *snapshot) pendingCalls() ([]pendingCall, error) {
	calls := s.headerCalls()
	if err := s.hold(&calls, 0); err != nil {
		return nil, err
	}
	var pending []pendingCall
	for rest := calls.Held.Calls(); len(rest) > 0; {
		t, err := s.turn(rest[0].Seq)
		if err != nil {
			return nil, err
		}
		for i, b := range t.Blocks {
			if b.Kind != canonical.KindCall || len(rest) == 0 || b.ID != rest[0].ID {
				continue
			}
			rest = rest[1:]
			if !t.Partial || !formats.Find(t.Origin.Format).Unfinished(&t.Turn, b) {
				pending = append(pending, pendingCall{b, t.Seq, i})
			}
		}
		if len(rest) > 0 && rest[0].Seq == t.Seq {
			return nil, s.damagedOverflow(errDisagrees)
		}
	}
	return pending, nil
}
