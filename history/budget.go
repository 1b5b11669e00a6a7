package history

import (
	"math/bits"
	"slices"

	"github.com/histstore/histstore/canonical"
)

// A cut is a place where a window can begin.
type cut struct {
	n      int // turns in the window
	seq    int
	tokens int // in the window
	place  int // on the branch's ruler of estimated tokens
	asks   bool
}

// fit returns how many turns to send within the budget.
func (w *walk) fit() (int, error) {
	fixed := w.fixedTokens()
	room, tokens := w.Budget-fixed, 0
	var cuts []cut // newest first
	var previous *canonical.Request
	for tokens <= room || len(cuts) == 0 {
		t, err := w.step()
		if err != nil {
			return 0, err
		}
		if t != nil {
			tokens += w.count(t)
			if previous == nil {
				previous = t.Request
			}
			if w.whole() {
				cuts = append(cuts, cut{w.n, t.Seq, tokens, w.branch.links[w.n-1].Tokens, asks(t)})
			}
		}
		if ended := t == nil || w.Last > 0 && w.n >= w.Last && w.whole(); ended && tokens <= room {
			return w.n, nil
		} else if w.n == 0 {
			return 0, &BudgetError{Budget: w.Budget, Need: fixed}
		} else if t == nil {
			cuts = append(cuts, cut{n: w.n, tokens: tokens})
			break
		}
	}
	if previous != nil && previous.Budget != w.Budget {
		previous = nil
	}
	fitting, edge, err := w.candidates(cuts, fixed)
	if err != nil {
		return 0, err
	}
	return w.choose(fitting, room, edge, previous).n, nil
}

// candidates returns the cuts that fit, and the place of the newest that does not. A
// window begins with a user's message. If the work since the last one is too long
// for that, the message is pinned before the newest steps of the work.
func (w *walk) candidates(cuts []cut, fixed int) (fitting []cut, edge int, err error) {
	room, beyond := w.Budget-fixed, w.branch.links[w.n-1]
	for _, c := range cuts {
		if c.asks && c.tokens <= room {
			fitting = append(fitting, c)
		}
	}
	if len(fitting) > 0 {
		err = w.read(func(s *snapshot) error {
			link, err := s.link(beyond.Ask)
			edge = link.Tokens
			return err
		})
		return fitting, edge, err
	}
	ask, pinned := w.branch.end.Ask, 0
	if ask >= w.branch.floor && ask < cuts[0].seq {
		var t canonical.Turn
		if err := w.read(func(s *snapshot) (err error) { t, err = w.branch.one(s, ask); return err }); err != nil {
			return nil, 0, err
		}
		pinned, w.req.how.Pinned = w.count(&t), ask
	}
	for _, c := range cuts {
		if c.tokens += pinned; c.tokens <= room && c.seq > ask {
			fitting = append(fitting, c)
		} else {
			edge = max(edge, c.place)
		}
	}
	if len(fitting) == 0 {
		return nil, 0, &BudgetError{Budget: w.Budget, Need: fixed + pinned + cuts[0].tokens}
	}
	return fitting, edge, nil
}

// choose picks a start that stays put for as long as it can, and then moves far.
func (w *walk) choose(fitting []cut, room, edge int, previous *canonical.Request) cut {
	oldest := func(ok func(cut) bool) (cut, bool) {
		for _, c := range slices.Backward(fitting) {
			if ok(c) {
				return c, true
			}
		}
		return fitting[0], false
	}
	if previous != nil {
		if c, ok := oldest(func(c cut) bool { return c.seq == previous.From }); ok {
			return c
		}
		c, _ := oldest(func(c cut) bool { return c.tokens <= room*7/10 })
		return c
	}
	// No answer remembers where the window began, so it begins at fixed marks on the
	// branch, 30% of the room apart: at the first after the newest start that is too long.
	step := max(room*3/10, 1)
	if w.CountTokens != nil || w.MaxOutput > 0 {
		// The ruler is in other units. A power of two seldom changes as turns are added.
		step = 1 << max(bits.Len(uint((w.branch.end.Tokens-edge)/2))-1, 0)
	}
	if c, ok := oldest(func(c cut) bool { return c.place >= (edge/step+1)*step }); ok {
		return c
	}
	return fitting[len(fitting)-1]
}
