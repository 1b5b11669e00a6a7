package migrations

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/histstore/histstore/canonical"
)

// rooKept is how many messages Roo Code keeps after a summary in the assistant's role.
// A truncation keeps as many as it hides, and up to this many more.
const rooKept = 3

// A rooEntry is a message, with what it says about the shortening of the history.
type rooEntry struct {
	turn         canonical.Turn
	line, number int

	isSummary  bool
	truncation string // its id, if this is the marker of a truncation
	hiddenBy   string // the id of a truncation

	place int // among the entries, once markers are where they take effect
	seq   int
}

func newRooEntry(m message, number int, turn canonical.Turn) rooEntry {
	e := rooEntry{turn: turn, line: m.line, number: number, place: number}
	e.isSummary = m.Get("isSummary").True()
	e.hiddenBy = m.Get("truncationParent").Str()
	if m.Get("isTruncationMarker").True() {
		e.truncation = m.Get("truncationId").Str()
	}
	return e
}

func (e rooEntry) shortens() bool { return e.isSummary || e.truncation != "" }

// A rooTree has the messages that Roo Code would send as its live branch.
type rooTree struct {
	tree
	sent []rooEntry
}

// rooBranches returns turns of which the last ends the live branch.
func rooBranches(entries []rooEntry) ([]canonical.Turn, error) {
	rooPlaceMarkers(entries)
	var t rooTree
	for i, e := range entries {
		later := entries[i+1:]
		switch {
		case e.isSummary && e.turn.Role == canonical.RoleUser: // the history starts afresh
			t.sent = nil
		case e.isSummary: // the task, which is the first message, stays before it
			t.endBranch(later, rooKept)
			t.keepFirst(min(1, len(t.sent)))
		case e.truncation != "":
			hidden := t.countHidden(e.truncation)
			t.endBranch(later, hidden+rooKept)
			t.keepFirst(len(t.sent) - hidden)
		}
		e.turn.Summary = e.shortens() && len(t.sent) == 0 && e.turn.Role == canonical.RoleUser
		t.push(e.turn)
		e.seq = t.head
		t.sent = append(t.sent, e)
	}
	return t.turns, t.checkHidden(entries)
}

// rooPlaceMarkers moves each marker of a truncation after the messages that it hides. Some versions put it before them.
func rooPlaceMarkers(entries []rooEntry) {
	lastHidden := map[string]int{}
	for _, e := range entries {
		lastHidden[e.hiddenBy] = e.number
	}
	for i, e := range entries {
		if e.truncation != "" {
			entries[i].place = max(e.number, lastHidden[e.truncation])
		}
	}
	slices.SortFunc(entries, func(a, b rooEntry) int {
		return cmp.Or(cmp.Compare(a.place, b.place), cmp.Compare(b.number, a.number))
	})
}

// endBranch adds copies of the next messages to a branch that is about to be left. Roo Code
// inserts a summary or a marker before messages that it has already, so an earlier migration
// may have stored them on that branch, and its turns must all be found again.
func (t *rooTree) endBranch(later []rooEntry, count int) {
	parent := t.head
	for _, e := range later[:min(count, len(later))] {
		if e.shortens() {
			return
		}
		e.turn.Usage = canonical.Usage{} // it is counted once
		parent = t.add(parent, e.turn)
	}
}

func (t *rooTree) keepFirst(n int) {
	t.sent = t.sent[:n]
	if n > 0 {
		t.head = t.sent[n-1].seq
	}
}

// countHidden counts the messages at the end of the live branch that a truncation hides.
func (t *rooTree) countHidden(truncation string) int {
	n := 0
	for n < len(t.sent) && t.sent[len(t.sent)-1-n].hiddenBy == truncation {
		n++
	}
	return n
}

// checkHidden fails if the live branch has a message that is not to be sent. One whose marker a rewind has removed is sent again.
func (t *rooTree) checkHidden(entries []rooEntry) error {
	hasMarker := map[string]bool{}
	for _, e := range entries {
		hasMarker[e.truncation] = e.truncation != ""
	}
	for _, e := range t.sent {
		if hasMarker[e.hiddenBy] {
			return at(e.line, fmt.Errorf("message %d: a truncation hides it, but not all the messages up to its marker", e.number))
		}
	}
	return nil
}
