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
	selectSome := x.selectWindow
	if asksForSummary(how) {
		selectSome = x.selectToSummarize
	}
	n, err := selectSome()
	if err != nil {
		return err
	}
	leavesOut := n < len(b.turns) || !b.exhausted()
	if n > 0 && leavesOut {
		how.From = b.turns[n-1].Seq
	}
	if b.borrowed {
		how.From = max(how.From, b.first)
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
		if err != nil || !x.readsAll() {
			return err
		}
		return x.takeCached(s, n)
	})
	if err != nil {
		return err
	}
	if err := x.leaveOutCached(); err != nil {
		return err
	}
	how.Estimate = x.selectedTokens(x.estimate) + x.cachedTokens()
	x.req.Tokens = x.correction.tokens(how.Estimate)
	x.reportWindow()
	return nil
}

// selectWindow is windowSize, and also corrects the count.
func (x *export) selectWindow() (int, error) {
	if x.FitWindow {
		if err := x.fitWindow(); err != nil {
			return 0, err
		}
	}
	n, err := x.windowSize()
	if err != nil || x.correction != (correction{}) {
		return n, err
	}
	return n, x.calibrate(n)
}

// windowSize reads the branch as far as the window reaches, and returns how many of its turns to send.
func (x *export) windowSize() (int, error) {
	b := x.branch
	w := walk{export: x}
	x.cutting = x.req.how.CutNewest
	switch {
	case x.req.how.From > 0: // a request is repeated with the window that it had
		b.leaveOutBefore(x.req.how.From)
	case x.Budget > 0:
		if err := x.cutNewestToFit(); err != nil {
			return 0, err
		}
		return w.fit()
	case x.Last > 0:
		return w.last()
	}
	if err := x.read(x.loadAll); err != nil {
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
		x.leaveOutScreenshots(i)
	}
	return len(b.turns), nil
}

// loadAll reads the whole branch, less what the cache has.
func (x *export) loadAll(s *snapshot) error {
	b := x.branch
	if !x.readsAll() {
		if err := x.takeCached(s, b.next-b.floor+1); err != nil {
			return err
		}
	}
	return b.loadAll(s)
}

func (x *export) noteWindow(seq int, detail string) {
	x.report = append(x.report, provider.Change{Kind: provider.ChangeWindow, Seq: seq, Detail: detail})
}

func (x *export) reportWindow() {
	note := x.noteWindow
	leavesOut := x.req.how.From > x.branch.first
	if seq := x.branch.end.Summary; seq > 0 {
		note(seq, "this summary stands in for earlier turns")
	}
	if how := x.req.how; how.Pinned > 0 {
		note(how.From, fmt.Sprintf("the turns before this one are left out, except the question in turn %d", how.Pinned))
	} else if leavesOut {
		note(how.From, "the turns before this one are left out")
	}
	if x.limited && leavesOut {
		note(0, fmt.Sprintf("the budget is %d tokens, as the model has refused a larger request", x.req.how.Budget))
	}
	for i := range x.selected {
		seq := x.selected[i].Seq
		if x.screenshots.leftOut[seq] {
			note(seq, "old screenshots are left out")
		}
		switch {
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
	w.cutOutput(t)
	w.leaveOutScreenshots(w.n)
	w.n++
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
