package replay

import (
	"cmp"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay/internal/content"
)

// A query is a request to a player.
type query struct {
	format       provider.Format
	turns        []canonical.Turn
	streamed     bool
	conversation string // from its context, if it has one
	said         *content.Run
	last         *content.Piece
}

// matches returns the answers to a request, in the order in which they were given.
func (r *recording) matches(q *query) []int {
	same := r.same(q)
	matches := same
	if r.opts.Match != nil {
		matches = only(r.answers, func(seq int) bool {
			return r.opts.Match(Candidate{q.format, q.turns, r.pathTo(seq), *r.turn(seq), slices.Contains(same, seq)})
		})
		if slices.ContainsFunc(matches, r.isLive) {
			matches = only(matches, func(seq int) bool { return r.isLive(seq) || slices.Contains(same, seq) })
		}
	} else {
		matches = preferring(matches, func(seq int) bool { return !r.cameInRequest(seq) })
	}
	// Only a stream can break off.
	return preferring(matches, func(seq int) bool { return q.streamed || !wasCut(r.turn(seq)) })
}

// same returns the answers that were given to the same turns. It tries the cheap tests first.
func (r *recording) same(q *query) []int {
	answers := only(r.answers, func(seq int) bool { return !r.turn(seq).Summary })
	same := only(answers, func(seq int) bool { return r.asRecorded(q.said, seq) || r.inWindow(q, seq) })
	if len(same) == 0 {
		same = only(answers, func(seq int) bool { return r.asExported(q.said, seq, q.format) })
	}
	if len(same) == 0 && q.last.IsUserText() {
		same = only(r.answers, func(seq int) bool { return r.turn(seq).Summary && r.asksForSummary(q, r.turn(seq)) })
	}
	return same
}

func (r *recording) before(answer int) *content.Run { return r.said[r.turn(answer).Parent] }

// asRecorded reports whether a request says what the turns before an answer say.
func (r *recording) asRecorded(asked *content.Run, answer int) bool {
	return asked.Sum() == r.before(answer).Sum()
}

// asExported reports whether it says what an export makes of those turns.
func (r *recording) asExported(asked *content.Run, answer int, format provider.Format) bool {
	return asked.MayEndLike(r.before(answer), r.turn(answer).Parent) && asked.Sum() == r.exportedSum(format, answer)
}

// inWindow reports whether it has at least as many of those turns as the model was sent.
func (r *recording) inWindow(q *query, answer int) bool {
	t := r.turn(answer)
	w, ok := content.Fit(q.last, r.pieces[t.Parent])
	if !ok || w.Preface != nil {
		return false
	}
	sent := cmp.Or(t.Request, &canonical.Request{})
	if sent.Budget > 0 && sent.Format != string(q.format) {
		return true // what fits a budget depends on who is asked, and the app may have asked another first
	}
	hasPinned := sent.Pinned == 0 || w.Pinned > 0 || w.From <= sent.Pinned
	return w.From == 0 || hasPinned && (w.LeftOut < sent.From || w.From == sent.From)
}

// asksForSummary reports whether a request has the turns that a summary replaces, and then one text of the user's.
func (r *recording) asksForSummary(q *query, summary *canonical.Turn) bool {
	replaced := summary.Parent
	if summary.KeepFrom > 0 {
		replaced = r.turn(summary.KeepFrom).Parent
	}
	w, ok := content.Fit(q.last.Before, r.pieces[replaced])
	if ok && (w.Preface == nil || r.hasSummary(w.Preface)) {
		return true
	}
	return q.said.Sum() == r.exportedSum(q.format, summary.Seq)
}

func (r *recording) hasSummary(p *content.Piece) bool {
	return slices.ContainsFunc(r.whole.Turns, func(t canonical.Turn) bool { return t.Summary && p.Says(t.Text()) })
}
