package content

import (
	"cmp"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/phrase"
)

// Window says how a request lies on a recorded branch. The request has up to three
// parts: a summary, some early turns, and the turns with which the branch ends.
type Window struct {
	// From is the seq at which the last part begins. It is zero if no turn is left out, but for those that the summary replaces.
	From int
	// LeftOut is the seq of the last turn that is left out, or zero if From is.
	LeftOut int
	// Pinned is the seq at which the early turns begin, or zero.
	Pinned int
	// Summarized says that the request begins with the branch's latest summary.
	Summarized bool
	// Preface is a text that the request begins with, and that the branch does not have.
	Preface *Piece

	pairs   []pair
	head    *Piece // the last of the request's pieces that come before the pairs
	earlier *Piece // the same, of the branch
}

// Fit returns the window of a request that ends as a recorded branch does. If it is none,
// the result still says how far they overlap.
func Fit(asked, recorded *Piece) (Window, bool) {
	if asked == nil || recorded == nil {
		return Window{}, asked == recorded
	}
	w := Overlap(asked, recorded)
	ok := w.Explain()
	return w, ok
}

// Overlap is the cheap half of [Fit]: it finds the last part, and reads no further back. [Window.Explain] is the other.
func Overlap(asked, recorded *Piece) (w Window) {
	if asked == nil || recorded == nil {
		return w
	}
	w.pairs = overlap(asked, recorded)
	for len(w.pairs) > 0 && !w.pairs[len(w.pairs)-1].recorded.first().beginsTurn() {
		w.pairs = w.pairs[:len(w.pairs)-1]
	}
	w.head = asked
	w.earlier = recorded
	if len(w.pairs) > 0 {
		oldest := w.pairs[len(w.pairs)-1]
		w.head = oldest.asked.first().Before
		w.earlier = oldest.recorded.first().Before
		w.From = oldest.recorded.first().Turn.Seq
	} else if asked.Before != nil {
		return w
	}
	w.head = w.head.withoutBridge()

	last := w.earlier
	floor := 0 // the turns before it are not to be sent
	if summary := recorded.summary; summary != nil && w.head.First().Says(summary.Turn.Text()) {
		w.Summarized = true
		floor = cmp.Or(summary.Turn.KeepFrom, summary.Turn.Seq)
		for last != nil && last.Turn.Summary {
			last = last.Before
		}
	}
	reachesFloor := w.Summarized && w.From == floor // maybe in mid-turn, after results
	last = last.withoutBridge()
	if last != nil && last.Turn.Seq >= floor && !reachesFloor {
		w.LeftOut = last.Turn.Seq
	}
	return w
}

// Says reports whether it is that text.
func (p *Piece) Says(text string) bool {
	return p.is(canonical.KindText) && p.text == strings.TrimSpace(text)
}

// Text returns a text without its label, and whether an export has labelled it as a summary.
func (p *Piece) Text() (text string, isSummary bool) {
	return strings.CutPrefix(p.Block.Text, phrase.Summary)
}

// Len returns the number of steps in which the request and the branch end alike.
func (w Window) Len() int { return len(w.pairs) }

// Early returns the number of the request's turns that come before those.
func (w Window) Early() int { return len(w.head.TurnEnds()) }

// Places yields each piece of the request, and of the branch, up to which the two say the same. The newest comes first.
func (w Window) Places(yield func(asked, recorded *Piece) bool) {
	for _, p := range w.pairs {
		if !yield(p.asked[0], p.recorded[0]) {
			return
		}
	}
}

// EndsAt reports whether those two pieces themselves say the same, so that neither was passed over.
func (w Window) EndsAt(asked, recorded *Piece) bool {
	return len(w.pairs) > 0 && w.pairs[0].asked[0] == asked && w.pairs[0].recorded[0] == recorded
}

// Translated reports whether the request has a turn in another format than it was recorded in.
func (w Window) Translated() bool {
	return slices.ContainsFunc(w.pairs, func(p pair) bool { return !p.asked[0].sameFormat(p.recorded[0]) })
}

// Calls returns the recorded call for each of the request's, by the id that pairing gave that.
func (w Window) Calls() map[string]*canonical.Block {
	calls := map[string]*canonical.Block{}
	for _, p := range w.pairs {
		recorded := p.recorded.of(canonical.KindCall)
		for i, call := range p.asked.of(canonical.KindCall) {
			calls[call.Block.ID] = recorded[i].Block
		}
	}
	return calls
}
