package replay

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/histstore/histstore/replay/internal/content"
)

// MismatchError says where a request has left a player's recording.
type MismatchError struct {
	// Seq is that of the first recorded turn that differs, or of the last one if the request goes on past it.
	Seq int
	// Recorded and Requested describe what each has there, for people.
	Recorded, Requested string
}

// Error names the turn, and what each side has there.
func (e *MismatchError) Error() string {
	return fmt.Sprintf("the request leaves the recording at turn %d: the recording has %s, but the request has %s", e.Seq, e.Recorded, e.Requested)
}

// nearest returns the recording that a request agrees with for longest, and where it leaves that.
func nearest(recordings []*recording, q *query) (best *recording, mismatch *MismatchError) {
	fewest := 0
	for _, r := range recordings {
		e, left := r.explain(q)
		if best == nil || left < fewest {
			best = r
			mismatch = e
			fewest = left
		}
	}
	return best, mismatch
}

// explain compares a request with the recording, from the last step that it agrees with.
// It also returns how many of the request's items are left where they differ.
func (r *recording) explain(q *query) (*MismatchError, int) {
	answers := slices.Concat(r.live, only(r.answers, func(seq int) bool { return !r.isLive(seq) }))
	answers = only(answers, func(seq int) bool { return !r.turn(seq).Summary })
	from := func(agreed *content.Run, answer int) (*MismatchError, int) {
		tip := r.tip(answer)
		return firstDifference(r.said[tip].Since(r.before(answer)), q.said.Since(agreed), tip)
	}
	for agreed := q.said; agreed != nil; agreed = agreed.Before {
		i := slices.IndexFunc(answers, func(seq int) bool { return r.asRecorded(agreed, seq) })
		if i < 0 {
			i = slices.IndexFunc(answers, func(seq int) bool { return r.asExported(agreed, seq, q.format) })
		}
		switch {
		case i < 0:
		case agreed == q.said:
			return &MismatchError{answers[i], "this answer to the same turns", "something that the player's Match refuses"}, 0
		default:
			return from(agreed, answers[i])
		}
	}
	// A window that has slid begins like no step, so it is looked for from its end.
	for _, end := range q.last.TurnEnds() {
		for _, seq := range answers {
			if w, ok := content.Fit(end, r.pieces[r.turn(seq).Parent]); ok && w.Preface == nil && end != q.last {
				return from(q.said.UpTo(end.Turn.Seq), seq)
			}
		}
	}
	return firstDifference(r.said[r.whole.Head].Since(nil), q.said.Since(nil), r.whole.Head)
}

// tip returns the end of the live branch if an answer is on it, and else of its own.
func (r *recording) tip(answer int) int {
	if r.isLive(answer) {
		return r.whole.Head
	}
	tip := answer
	for _, t := range r.whole.Turns[answer:] {
		if t.Parent == tip {
			tip = t.Seq
		}
	}
	return tip
}

func firstDifference(recorded, asked []content.Item, last int) (*MismatchError, int) {
	for len(recorded) > 0 && len(asked) > 0 && recorded[0].Equal(asked[0]) {
		recorded, asked = recorded[1:], asked[1:]
	}
	e := &MismatchError{last, "nothing after it", "nothing more, and wants an answer"}
	same := 0
	if len(recorded) > 0 && len(asked) > 0 {
		same = commonPrefixLen(recorded[0].Text, asked[0].Text)
	}
	if len(recorded) > 0 {
		e.Seq = recorded[0].Turn
		e.Recorded = describe(recorded[0], same)
	}
	if len(asked) > 0 {
		e.Requested = describe(asked[0], same)
	}
	return e, len(asked)
}

func commonPrefixLen(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// describe quotes the part of an item around the byte at which it differs.
func describe(item content.Item, at int) string {
	const before, after = 40, 120
	text := item.Text
	boundary := func(i int) int {
		for i > 0 && i < len(text) && !utf8.RuneStart(text[i]) {
			i--
		}
		return i
	}
	from := boundary(max(at-before, 0))
	to := boundary(min(at+after, len(text)))
	excerpt := text[from:to]
	if from > 0 {
		excerpt = "…" + excerpt
	}
	if to < len(text) {
		excerpt += "…"
	}
	return fmt.Sprintf("%s %#q", item.What, excerpt)
}
