package content

import (
	"cmp"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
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

	pairs []pair
}

// Fit returns the window of a request that ends as a recorded branch does. If it is none,
// the result still says how far they overlap.
func Fit(asked, recorded *Piece) (w Window, ok bool) {
	if asked == nil || recorded == nil {
		return w, asked == recorded
	}
	w.pairs = overlap(asked, recorded)
	for len(w.pairs) > 0 && !w.pairs[len(w.pairs)-1].recorded.first().beginsTurn() {
		w.pairs = w.pairs[:len(w.pairs)-1]
	}
	summary := recorded.summary
	head, earlier := asked, recorded
	if len(w.pairs) > 0 {
		oldest := w.pairs[len(w.pairs)-1]
		head, earlier = oldest.asked.first().Before, oldest.recorded.first().Before
		w.From = oldest.recorded.first().Turn.Seq
	} else if summary == nil || asked.Before != nil {
		return w, false
	}
	ok = w.explain(head.withoutBridge(), earlier, summary)

	floor := 0 // the turns before it are not to be sent
	if w.Summarized {
		floor = cmp.Or(summary.Turn.KeepFrom, summary.Turn.Seq)
	}
	for earlier != nil && earlier.Turn.Summary && w.Summarized {
		earlier = earlier.Before
	}
	if earlier = earlier.withoutBridge(); earlier != nil && earlier.Turn.Seq >= floor {
		w.LeftOut = earlier.Turn.Seq
		return w, ok && len(w.pairs) > 0
	}
	if w.Preface == nil {
		w.From = 0
	}
	return w, ok && (len(w.pairs) > 0 || w.Summarized)
}

// withoutBridge returns nil for a branch that has only the message which an export puts before an answer.
func (p *Piece) withoutBridge() *Piece {
	if p != nil && p.Before == nil && p.isBridge() {
		return nil
	}
	return p
}

// explain reports whether head, with which a request begins, is a summary or early turns or both.
func (w *Window) explain(head, earlier, summary *Piece) bool {
	if head == nil {
		return true
	}
	first := head.First()
	w.Summarized = summary != nil && first.Says(summary.Turn.Text())
	if !w.Summarized {
		if w.Pinned = pinned(head, nil, earlier); w.Pinned > 0 || !first.IsUserText() {
			return w.Pinned > 0
		}
		w.Preface = first
	}
	if head == first {
		return true
	}
	w.Pinned = pinned(head, first, earlier)
	return w.Pinned > 0
}

// pinned returns the seq of the turn of a branch at which the pieces from after stop to head begin, or zero.
// They must be one message of the user's, or the turns with which the branch begins.
func pinned(head, stop, branch *Piece) int {
	for _, end := range branch.TurnEnds() {
		for _, p := range overlap(head, end) {
			first := p.recorded.first()
			if p.asked.first().Before != stop || !first.beginsTurn() {
				continue
			}
			if first.Before == nil || first.Turn == end.Turn && first.Turn.Role == canonical.RoleUser {
				return first.Turn.Seq
			}
		}
	}
	return 0
}

// Says reports whether it is that text.
func (p *Piece) Says(text string) bool {
	return p.is(canonical.KindText) && p.text == strings.TrimSpace(text)
}

// Text returns a text without its label, and whether an export has labelled it as a summary.
func (p *Piece) Text() (text string, isSummary bool) {
	return strings.CutPrefix(p.Block.Text, summaryLabel)
}

// Len returns the number of steps in which the request and the branch end alike.
func (w Window) Len() int { return len(w.pairs) }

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
