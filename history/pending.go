package history

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/pairing"
)

// Pending returns the live branch's calls that have no result, oldest first. A call whose arguments
// were cut off is not among them. Some may be stale: for those to run, call [Conversation.Due].
//
// Built-in calls are among them, such as those of OpenAI's shell, computer and apply_patch tools,
// although their turns hold them as opaque blocks. [canonical.Result] answers them like any other.
func (c *Conversation) Pending(ctx context.Context) ([]canonical.Block, error) {
	var pending []pendingCall
	err := c.view(ctx, func(s *snapshot) (err error) {
		pending, err = s.pendingSince(0, &c.h.scans)
		return err
	})
	return blocksOf(pending), err
}

// Due returns the calls that an app has left to run, such as after a crash: those of
// [Conversation.Pending] that are not stale.
//
// A call is stale once the user has spoken since, perhaps to decline it. Any user turn counts,
// except a summary, and one that holds results with no text beside them.
// A stale call needs no result, as any export but a strict one supplies it.
func (c *Conversation) Due(ctx context.Context) ([]canonical.Block, error) {
	var due []pendingCall
	err := c.view(ctx, func(s *snapshot) error {
		pending, err := s.pendingSince(s.header.Tip.Ask, &c.h.scans)
		if err != nil || len(pending) == 0 {
			return err
		}
		// No link records a turn that has both results and text.
		spoke, err := s.lastUserText(pending[0].seq)
		if err != nil {
			return err
		}
		due = madeSince(pending, spoke)
		return nil
	})
	return blocksOf(due), err
}

// lastUserText returns the seq of the latest user turn after a seq that has text, or zero.
func (s *snapshot) lastUserText(after int) (seq int, err error) {
	err = s.eachTurnBack(after, func(t *canonical.Turn) bool {
		if t.Role == canonical.RoleUser && !t.Summary && strings.TrimSpace(t.Text()) != "" {
			seq = t.Seq
		}
		return seq == 0
	})
	return seq, err
}

// A pendingCall is a call with its place in the branch.
type pendingCall struct {
	call       canonical.Block
	seq, index int
}

func blocksOf(pending []pendingCall) []canonical.Block {
	var calls []canonical.Block
	for _, p := range pending {
		calls = append(calls, p.call)
	}
	return calls
}

func madeSince(pending []pendingCall, seq int) []pendingCall {
	return slices.DeleteFunc(pending, func(p pendingCall) bool { return p.seq < seq })
}

// pendingSince returns the pending calls of turn seq and later, oldest first.
func (s *snapshot) pendingSince(seq int, scans *builtinScans) ([]pendingCall, error) {
	builtin, err := s.pendingBuiltins(scans)
	if err != nil {
		return nil, err
	}
	ordinary, err := s.pendingCalls(seq)
	if err != nil {
		return nil, err
	}
	pending := append(madeSince(builtin, seq), ordinary...)
	slices.SortFunc(pending, func(a, b pendingCall) int { return cmp.Or(a.seq-b.seq, a.index-b.index) })
	return pending, nil
}

// pendingCalls returns the ordinary pending calls of turn seq and later. It reads each of their turns once.
func (s *snapshot) pendingCalls(seq int) ([]pendingCall, error) {
	calls := s.headerCalls()
	if err := s.hold(&calls, seq); err != nil {
		return nil, err
	}
	var pending []pendingCall
	for rest := pairing.Since(calls.Held.Calls(), seq); len(rest) > 0; {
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
