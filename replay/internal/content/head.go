package content

import (
	"slices"

	"github.com/histstore/histstore/canonical"
)

// Explain completes what [Overlap] returned. It reports whether the rest of the request is the other parts.
func (w *Window) Explain() bool {
	if len(w.pairs) == 0 && (!w.Summarized || w.LeftOut > 0) {
		return false
	}
	ok := w.explainHead(w.head, w.earlier)
	if !ok {
		head, earlier := withoutRemnant(w.head, w.earlier)
		ok = head != w.head && w.explainHead(head.withoutBridge(), earlier)
	}
	if w.LeftOut == 0 && w.Preface == nil {
		w.From = 0
	}
	return ok
}

// withoutRemnant is for a window that begins within a step. It takes what is left of that step off
// the end of head, and returns the turns that the rest may have. If the remnant has part of the answer,
// they cannot lead right up to it: that would be an edit of the answer.
func withoutRemnant(head, branch *Piece) (rest, earlier *Piece) {
	var step []*Piece
	hasAnswer := false
	for ; branch != nil && !branch.is("") && !branch.IsUserText(); branch = branch.Before {
		if len(step) > 0 && step[len(step)-1].isModels() && !branch.isModels() {
			break
		}
		step = append(step, branch)
	}
	for ; head != nil; head = head.Before {
		i := slices.IndexFunc(step, func(p *Piece) bool { return p.kind == head.kind && p.text == head.text })
		if i < 0 || head.IsUserText() {
			break
		}
		hasAnswer = hasAnswer || head.isModels()
		step = slices.Delete(step, i, i+1)
	}
	if branch != nil && hasAnswer {
		branch = restOfTurn(branch).first().Before
	}
	return head, branch
}

// withoutBridge returns nil for a branch that has only the message which an export puts before an answer.
func (p *Piece) withoutBridge() *Piece {
	if p != nil && p.Before == nil && p.isBridge() {
		return nil
	}
	return p
}

// explainHead reports whether head, with which a request begins, is a summary or early turns or both.
func (w *Window) explainHead(head, earlier *Piece) bool {
	w.Preface = nil
	if head == nil {
		return true
	}
	first := head.First()
	if !w.Summarized {
		w.Pinned = pinned(head, nil, earlier)
		if w.Pinned > 0 || !first.IsUserText() {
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
