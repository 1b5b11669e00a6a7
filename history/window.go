package history

import (
	"fmt"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

// selectTurns returns the turns to send, oldest first.
func (x *export) selectTurns() (turns []canonical.Turn, err error) {
	b, how := x.branch, &x.req.how
	w := walk{export: x}
	n := 0 // of b.turns
	switch {
	case how.From > 0:
		b.floor = max(b.floor, how.From)
		fallthrough
	case x.Last == 0 && x.Budget == 0:
		err = x.read(b.loadAll)
		for n = 0; n < len(b.turns) && err == nil; n++ {
			x.shorten(&b.turns[n])
		}
	case x.Budget == 0:
		n, err = w.last()
	default:
		n, err = w.fit()
	}
	if err != nil {
		return nil, err
	}
	if n > 0 && (n < len(b.turns) || !b.exhausted()) {
		how.From = b.turns[n-1].Seq
	}
	err = x.read(func(s *snapshot) (err error) {
		var pinned []canonical.Turn
		if how.Pinned > 0 {
			pinned = make([]canonical.Turn, 1)
			if pinned[0], err = b.one(s, how.Pinned); err != nil {
				return err
			}
		}
		turns, err = b.inOrder(s, n, pinned)
		return err
	})
	x.reportWindow(turns)
	return turns, err
}

func (x *export) reportWindow(turns []canonical.Turn) {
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
	for i := 0; x.MaxOutput > 0 && i < len(turns); i++ {
		if turns[i].Redacted == shortened {
			note(turns[i].Seq, "old tool output is cut short")
		}
	}
}

// A walk goes back through the branch, one turn at a time.
type walk struct {
	*export
	n       int      // turns taken
	waiting []string // the ids of results whose calls are yet to come
}

// step takes one more turn. It returns nil at the start of the branch.
func (w *walk) step() (*canonical.Turn, error) {
	b := w.branch
	if w.n == len(b.turns) && !b.exhausted() {
		if err := w.read(func(s *snapshot) error { return b.load(s, max(w.Last, w.n+8+w.n/4)) }); err != nil {
			return nil, err
		}
	}
	if w.n == len(b.turns) {
		return nil, nil
	}
	t := &b.turns[w.n]
	w.n++
	w.shorten(t)
	for _, block := range slices.Backward(t.Blocks) {
		if block.Kind == canonical.KindResult && block.ID != "" {
			w.waiting = append(w.waiting, block.ID)
		} else if i := slices.Index(w.waiting, block.ID); i >= 0 {
			w.waiting = slices.Delete(w.waiting, i, i+1)
		}
	}
	return t, nil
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
