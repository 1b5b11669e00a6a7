package history

import (
	"fmt"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/pairing"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/provider"
)

// selectTurns sets x.selected.
func (x *export) selectTurns() error {
	b, how := x.branch, &x.req.how
	n, err := x.windowSize()
	if err != nil {
		return err
	}
	leavesOut := n < len(b.turns) || !b.exhausted()
	if n > 0 && leavesOut {
		how.From = b.turns[n-1].Seq
	}
	err = x.read(func(s *snapshot) (err error) {
		var pinned []stored.Turn
		if how.Pinned > 0 {
			pinned = make([]stored.Turn, 1)
			pinned[0], err = b.readOne(s, how.Pinned)
			if err != nil {
				return err
			}
		}
		x.selected, err = b.inOrder(s, n, pinned)
		return err
	})
	x.reportWindow()
	return err
}

// windowSize reads the branch as far as the window reaches, and returns how many of its turns to send.
func (x *export) windowSize() (int, error) {
	b := x.branch
	w := walk{export: x}
	x.cutting = x.req.how.CutNewest
	switch {
	case x.req.how.From > 0: // a request is repeated with the window that it had
		b.floor = max(b.floor, x.req.how.From)
	case x.Budget > 0:
		if err := x.cutNewestToFit(); err != nil {
			return 0, err
		}
		return w.fit()
	case x.Last > 0:
		return w.last()
	}
	if err := x.read(b.loadAll); err != nil {
		return 0, err
	}
	if x.mayHaveLostCut() {
		if err := x.cutNewestToFit(); err != nil {
			return 0, err
		}
	}
	for i := range b.turns {
		pairing.Show(&b.turns[i])
		x.cutOutput(&b.turns[i])
	}
	return len(b.turns), nil
}

func (x *export) reportWindow() {
	note := func(seq int, detail string) {
		x.report = append(x.report, provider.Change{Kind: provider.ChangeWindow, Seq: seq, Detail: detail})
	}
	if seq := x.branch.end.Summary; seq > 0 {
		note(seq, "this summary stands in for earlier turns")
	}
	if how := x.req.how; how.Pinned > 0 {
		note(how.From, fmt.Sprintf("the turns before this one are left out, except the question in turn %d", how.Pinned))
	} else if how.From > 0 {
		note(how.From, "the turns before this one are left out")
	}
	if how := x.req.how; x.limited && how.From > 0 {
		note(0, fmt.Sprintf("the budget is %d tokens, as the model has refused a larger request", how.Budget))
	}
	for i := range x.selected {
		switch seq := x.selected[i].Seq; {
		case !x.cut[seq]:
		case seq > x.branch.end.Ask:
			note(seq, "tool output is cut short, as it does not fit the budget whole")
		default:
			note(seq, "old tool output is cut short")
		}
	}
}

// A walk goes back through the branch, one turn at a time.
type walk struct {
	*export
	n       int             // turns taken
	waiting []string        // the ids of results; the last is of one whose call is yet to come
	met     map[string]bool // the ids of the calls that came while a result was waiting
}

// step takes one more turn. It returns nil at the start of the branch.
func (w *walk) step() (*stored.Turn, error) {
	b := w.branch
	if w.n == len(b.turns) && !b.exhausted() {
		if err := w.read(func(s *snapshot) error { return b.load(s, max(w.Last, w.n+8+w.n/4)) }); err != nil {
			return nil, err
		}
	}
	if w.n == len(b.turns) {
		return nil, nil
	}
	if err := w.awaitBuiltins(); err != nil {
		return nil, err
	}
	t := &b.turns[w.n]
	w.n++
	w.cutOutput(t)
	for _, block := range slices.Backward(t.Blocks) {
		if block.Kind == canonical.KindResult && block.ID != "" {
			w.waiting = append(w.waiting, block.ID)
		} else if block.ID != "" && len(w.waiting) > 0 {
			w.meet(block.ID)
		}
	}
	return t, nil
}

// meet notes that a call has come.
func (w *walk) meet(id string) {
	if w.met == nil {
		w.met = map[string]bool{}
	}
	w.met[id] = true
	for len(w.waiting) > 0 && w.met[w.waiting[len(w.waiting)-1]] {
		w.waiting = w.waiting[:len(w.waiting)-1]
	}
}

// whole reports whether a window that began here would part no call from its result.
func (w *walk) whole() bool {
	// A provider's own tools have output that is no result, in a turn of the tool's.
	return len(w.waiting) == 0 && (w.n == 0 || w.branch.turns[w.n-1].Role != canonical.RoleTool)
}

func (w *walk) last() (int, error) {
	for w.n < w.Last || !w.whole() {
		if t, err := w.step(); t == nil {
			return w.n, err
		}
	}
	return w.n, nil
}
