package replay

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/histstore/histstore/provider"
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

// explain compares a request with the recording, from the last step that it agrees with.
func (p *Player) explain(format provider.Format, asked *content.Run) *MismatchError {
	answers := slices.Concat(p.live, p.other)
	for agreed := asked; agreed != nil; agreed = agreed.Before {
		i := slices.IndexFunc(answers, func(seq int) bool { return p.asRecorded(agreed, seq) })
		if i < 0 {
			i = slices.IndexFunc(answers, func(seq int) bool { return p.asExported(agreed, seq, format) })
		}
		switch {
		case i < 0:
		case agreed == asked:
			return &MismatchError{answers[i], "this answer to the same turns", "something that the player's Match refuses"}
		default:
			tip := p.tip(answers[i])
			return firstDifference(p.said[tip].Since(p.before(answers[i])), asked.Since(agreed), tip)
		}
	}
	return firstDifference(p.said[p.whole.Head].Since(nil), asked.Since(nil), p.whole.Head)
}

// tip returns the end of the live branch if an answer is on it, and else of its own.
func (p *Player) tip(answer int) int {
	if slices.Contains(p.live, answer) {
		return p.whole.Head
	}
	tip := answer
	for _, t := range p.whole.Turns[answer:] {
		if t.Parent == tip {
			tip = t.Seq
		}
	}
	return tip
}

func firstDifference(recorded, asked []content.Item, last int) *MismatchError {
	for len(recorded) > 0 && len(asked) > 0 && recorded[0].Equal(asked[0]) {
		recorded, asked = recorded[1:], asked[1:]
	}
	e := &MismatchError{last, "nothing after it", "nothing more, and wants an answer"}
	same := 0
	if len(recorded) > 0 && len(asked) > 0 {
		for a, b := recorded[0].Text, asked[0].Text; same < min(len(a), len(b)) && a[same] == b[same]; {
			same++
		}
	}
	if len(recorded) > 0 {
		e.Seq = recorded[0].Turn
		e.Recorded = describe(recorded[0], same)
	}
	if len(asked) > 0 {
		e.Requested = describe(asked[0], same)
	}
	return e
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
	from, to := boundary(max(at-before, 0)), boundary(min(at+after, len(text)))
	excerpt := text[from:to]
	if from > 0 {
		excerpt = "…" + excerpt
	}
	if to < len(text) {
		excerpt += "…"
	}
	return fmt.Sprintf("%s %#q", item.What, excerpt)
}
