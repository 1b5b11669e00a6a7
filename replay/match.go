package replay

import (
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
	same := r.inWindow(q, answers)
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

// inWindow returns those of some answers for which a request has as many turns as the model was sent, or more.
func (r *recording) inWindow(q *query, answers []int) []int {
	windows := map[int]content.Window{}
	longest := 0
	for _, seq := range answers {
		if w := content.Overlap(q.last, r.pieces[r.turn(seq).Parent]); w.Len() > 0 || w.Summarized {
			windows[seq] = w
			longest = max(longest, w.Len())
		}
	}
	return only(answers, func(seq int) bool {
		w, endsAlike := windows[seq]
		switch sent := requestOf(r.turn(seq)); {
		case r.asRecorded(q.said, seq):
			return true
		case !endsAlike:
			return false
		case sent.Budget > 0 && sent.Format != string(q.format) && w.Len() == longest:
			// What fits a budget depends on who is asked, and the app may have asked another first.
			return w.Explain() && w.Preface == nil
		default:
			return covers(w, sent)
		}
	})
}

// covers reports whether an overlap has all the turns that were sent.
func covers(w content.Window, sent *canonical.Request) bool {
	reaches := w.LeftOut == 0 || w.LeftOut < sent.From || w.From == sent.From
	if !reaches || !w.Explain() || w.Preface != nil {
		return false
	}
	return sent.Pinned == 0 || w.Pinned > 0 || w.From <= sent.Pinned
}

// asksForSummary reports whether a request has the turns that a summary replaces, and then its prompt.
// If that is not known, any text of the user's will do.
func (r *recording) asksForSummary(q *query, summary *canonical.Turn) bool {
	replaced := summary.Parent
	if summary.KeepFrom > 0 {
		replaced = r.turn(summary.KeepFrom).Parent
	}
	prompt := summary.Request.Prompt
	w, ok := content.Fit(q.last.Before, r.pieces[replaced])
	endsWithPrompt := prompt == "" || q.last.Says(prompt)
	if ok && endsWithPrompt && r.knowsPreface(w) {
		return true
	}
	return q.said.Sum() == r.exportedSum(q.format, summary.Seq)
}

// knowsPreface reports whether the text that a window begins with, if it has one, is a recorded summary.
func (r *recording) knowsPreface(w content.Window) bool {
	if w.Preface == nil {
		return true
	}
	return slices.ContainsFunc(r.whole.Turns, func(t canonical.Turn) bool { return t.Summary && w.Preface.Says(t.Text()) })
}
