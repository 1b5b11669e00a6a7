package history

import (
	"github.com/histstore/histstore/internal/pairing"
	"github.com/histstore/histstore/internal/record"
)

// A trail is what a transaction remembers of the turns that it added, as an import comes back to them.
type trail struct {
	// states are the unanswered calls after a turn. Where they are few, each turn has a copy.
	// Where they are many, only the end of a branch that was left has them.
	states   map[int]pairing.State
	answered map[string]*pairing.Call // by canonical id
}

func (t *trail) note(seq int, answered []*pairing.Call, after *openCalls) {
	if t.states == nil {
		t.states = map[int]pairing.State{}
		t.answered = map[string]*pairing.Call{}
	}
	if 0 < after.Open && after.Open <= callsInHeader && after.missing() == 0 {
		t.states[seq] = after.Clone()
	}
	for _, c := range answered {
		t.answered[c.ID] = c
	}
}

// leave keeps the calls at the end of a branch, if they are many. The caller must not change them afterwards.
func (t *trail) leave(seq int, calls pairing.State) {
	if t.states != nil && calls.Open > callsInHeader && calls.Open == len(calls.Held.Calls()) {
		t.states[seq] = calls
	}
}

// take returns the calls after a turn, for the caller to change.
func (t *trail) take(seq int) (_ pairing.Set, known bool) {
	state, known := t.states[seq]
	if state.Open <= callsInHeader {
		return state.Clone().Held, known
	}
	delete(t.states, seq)
	return state.Held, true
}

// moveCalls makes w.calls those of the branch that ends at seq, whose link is given.
//
// There are two ways: to read that branch back to its oldest unanswered call, or to change what is
// known by the turns in which it differs from the live one. Either may be long, so it takes both, a
// turn at a time, until one ends.
func (w *writer) moveCalls(seq int, link record.Link) error {
	if held, known := w.trail.take(seq); known {
		return w.replaceCalls(link, held)
	}
	whole := w.readBackFrom(seq, link)
	diff := branchDiff{left: w.readBackFrom(w.header.Head, w.header.Tip), joined: w.readBackFrom(seq, link)}
	steps := 0
	for ; !whole.done() && !diff.done(); steps++ {
		if err := whole.step(); err != nil {
			return err
		}
		if err := diff.step(); err != nil {
			return err
		}
	}
	reopened, err := w.findReopened(diff, whole)
	if err != nil {
		return err
	}
	if whole.done() {
		return w.replaceCalls(link, pairing.NewSet(whole.oldestFirst()))
	}
	if steps > w.calls.Open { // so a copy costs less than finding the way back
		w.trail.leave(w.header.Head, w.calls.Clone())
	}
	for _, id := range diff.closed() {
		if err := w.closeCall(id); err != nil {
			return err
		}
	}
	for _, c := range append(reopened, diff.joined.oldestFirst()...) {
		w.calls.Held.Add(c)
	}
	w.calls.Counts = countsOf(link)
	return nil
}

// replaceCalls is given all the unanswered calls of the new branch.
func (w *writer) replaceCalls(link record.Link, held pairing.Set) error {
	if w.calls.overflow.valid { // what it holds must be known, to be removed
		if err := w.hold(&w.calls, 0); err != nil {
			return err
		}
	}
	w.trail.leave(w.header.Head, w.calls.State)
	w.calls.State = pairing.State{Counts: countsOf(link), Held: held}
	w.calls.since = 0
	return nil
}

// closeCall takes a call out of the unanswered ones.
func (w *writer) closeCall(id string) error {
	calls := &w.calls
	if calls.overflow.valid && calls.Held.WithID(id) == nil {
		if err := w.fetch(pairing.WithID(id)); err != nil {
			return err
		}
	}
	if c := calls.Held.WithID(id); c != nil {
		calls.Held.Remove(c)
	}
	calls.Open--
	return nil
}

// findReopened returns the calls that both branches have, and only the live one has answered.
// It reads on in the whole of the other, until it has them all or that is done.
func (w *writer) findReopened(diff branchDiff, whole *backReader) ([]*pairing.Call, error) {
	var reopened []*pairing.Call
	wanted := map[string]bool{}
	for id := range diff.left.answered {
		switch c := w.trail.answered[id]; {
		case diff.joined.answered[id]:
		case c != nil:
			reopened = append(reopened, c)
		default:
			wanted[id] = true
		}
	}
	for seen := 0; len(wanted) > 0 && !whole.done(); {
		if seen == len(whole.found) {
			if err := whole.step(); err != nil {
				return nil, err
			}
		}
		for _, c := range whole.found[seen:] {
			if wanted[c.ID] {
				reopened = append(reopened, c)
				delete(wanted, c.ID)
			}
		}
		seen = len(whole.found)
	}
	return reopened, nil
}

// A branchDiff reads two branches back to the last turn that they share.
type branchDiff struct {
	left, joined *backReader // the branch that the head leaves, and the one that it joins
}

func (d branchDiff) done() bool { return d.left.next == d.joined.next }

func (d branchDiff) step() error {
	if d.left.next > d.joined.next {
		return d.left.step()
	}
	return d.joined.step()
}

// closed returns the ids of the calls that are unanswered only on the branch that is left.
func (d branchDiff) closed() []string {
	var ids []string
	for _, c := range d.left.found {
		ids = append(ids, c.ID)
	}
	for id := range d.joined.answered {
		if !d.left.answered[id] {
			ids = append(ids, id)
		}
	}
	return ids
}
