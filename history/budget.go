package history

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/stored"
)

// A start is a place where a window can begin.
type start struct {
	turns  int // in the window
	tokens int // in the window
	seq    int
	offset int  // the estimated tokens of the branch up to there
	asks   bool // the turn is a user's message
}

// start returns the place that the walk is at.
func (w *walk) start(tokens int) start {
	seq, link := w.branch.turns[w.n-1].Seq, &w.branch.links[w.n-1]
	return start{turns: w.n, tokens: tokens, seq: seq, offset: link.Tokens, asks: link.Ask == seq}
}

// fit returns how many turns to send within the budget.
func (w *walk) fit() (int, error) {
	fixed := w.fixedTokens(w.count)
	room := w.Budget - fixed
	tokens := 0
	var starts []start              // newest first
	var previous *canonical.Request // of the latest answer
	for tokens <= room || len(starts) == 0 {
		t, err := w.step()
		if err != nil {
			return 0, err
		}
		if t == nil { // the branch has no more
			if tokens <= room {
				return w.n, nil
			}
			if w.n == 0 {
				return 0, w.overBudget(fixed)
			}
			starts = append(starts, start{turns: w.n, tokens: tokens})
			break
		}
		tokens += w.count(t)
		previous = cmp.Or(previous, t.Request)
		if !w.whole() {
			continue
		}
		if w.Last > 0 && w.n >= w.Last && tokens <= room {
			return w.n, nil
		}
		starts = append(starts, w.start(tokens))
		if w.FitWindow && w.hadSameBudget(previous) && previous.From == t.Seq && t.Seq > w.branch.first {
			break // a budget that has grown a little must not bring older turns back
		}
	}
	if !w.hadSameBudget(previous) {
		previous = nil
	}
	fitting, edge, err := w.candidates(starts, fixed)
	if err != nil {
		return 0, err
	}
	return w.choose(fitting, room, edge, previous).turns, nil
}

// candidates returns the starts that fit, and the offset of the newest that does not. A
// window begins with a user's message, if any such window fits.
func (w *walk) candidates(starts []start, fixed int) (fitting []start, edge int, err error) {
	for _, s := range starts {
		if s.asks && s.tokens <= w.Budget-fixed {
			fitting = append(fitting, s)
		}
	}
	if len(fitting) == 0 {
		return w.candidatesInLoop(starts, fixed)
	}
	err = w.read(func(s *snapshot) error {
		link, err := s.link(w.branch.links[w.n-1].Ask)
		edge = link.Tokens
		return err
	})
	return fitting, edge, err
}

// candidatesInLoop is for a budget that the work since the user's last message does not
// fit in. That message is pinned before the newest steps of the work.
func (w *walk) candidatesInLoop(starts []start, fixed int) (fitting []start, edge int, err error) {
	ask := w.branch.end.Ask
	pinned := 0 // tokens
	if w.mustPin(starts[0].seq) {
		pinned, err = w.askTokens()
		if err != nil {
			return nil, 0, err
		}
		w.req.how.Pinned = ask
	}
	for _, s := range starts {
		s.tokens += pinned
		if s.tokens <= w.Budget-fixed && s.seq > ask {
			fitting = append(fitting, s)
		} else {
			edge = max(edge, s.offset)
		}
	}
	if len(fitting) == 0 {
		return nil, 0, w.overBudget(fixed + pinned + starts[0].tokens)
	}
	return fitting, edge, nil
}

// mustPin reports whether a window that begins at that seq would lack the user's last message.
func (x *export) mustPin(from int) bool {
	ask := x.branch.end.Ask
	return ask >= x.branch.first && ask < from
}

// askTokens counts the user's last message.
func (x *export) askTokens() (int, error) {
	var t stored.Turn
	err := x.read(func(s *snapshot) (err error) {
		t, err = x.branch.readOne(s, x.branch.end.Ask)
		return err
	})
	if err != nil {
		return 0, err
	}
	return x.count(&t), nil
}

// leastTokens counts the smallest window: the newest turns that part no call from its result, and the user's last message.
func (x *export) leastTokens() (int, error) {
	w := walk{export: x}
	tokens := x.fixedTokens(x.count)
	from := 0
	for w.n == 0 || !w.whole() {
		t, err := w.step()
		if t == nil {
			return tokens, err
		}
		tokens += x.count(t)
		from = t.Seq
	}
	if !x.mustPin(from) && x.req.how.Pinned == 0 {
		return tokens, nil
	}
	pinned, err := x.askTokens()
	return tokens + pinned, err
}

// choose picks a start that stays put for as long as it can, and then moves far.
func (w *walk) choose(fitting []start, room, edge int, previous *canonical.Request) start {
	oldest := func(ok func(start) bool) (start, bool) {
		for _, s := range slices.Backward(fitting) {
			if ok(s) {
				return s, true
			}
		}
		return fitting[0], false
	}
	if previous != nil {
		if s, ok := oldest(func(s start) bool { return s.seq == previous.From }); ok {
			return s
		}
		s, _ := oldest(func(s start) bool { return s.tokens <= room*7/10 })
		return s
	}
	// No answer remembers where the window began, so it begins at fixed offsets on the
	// branch, 30% of the room apart: at the first after the newest start that is too long.
	step := max(room*3/10, 1)
	if w.CountTokens != nil || w.MaxOutput > 0 || w.KeepScreenshots > 0 {
		// Offsets are then in other units than the room. A power of two seldom changes as turns are added.
		step = 1 << max(bits.Len(uint((w.branch.end.Tokens-edge)/2))-1, 0)
	}
	if s, ok := oldest(func(s start) bool { return s.offset >= (edge/step+1)*step }); ok {
		return s
	}
	return fitting[len(fitting)-1]
}
