package provider

import (
	"fmt"
	"slices"
	"sort"

	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

// Change is one thing that an export did to the history, or has to say about it.
type Change struct {
	Kind   ChangeKind `json:"kind"`
	Seq    int        `json:"turn"` // of the turn; zero for the request as a whole
	Detail string     `json:"detail"`
}

// ChangeKind groups changes. As text it is a word such as "orphan-result". Later versions may add kinds.
type ChangeKind string

// The repairs of a broken history, which a strict export refuses to make.
const (
	ChangeUnansweredCall  ChangeKind = wire.ChangeUnansweredCall
	ChangeMisplacedResult ChangeKind = wire.ChangeMisplacedResult
	ChangeOrphanResult    ChangeKind = wire.ChangeOrphanResult
	ChangeBadArguments    ChangeKind = wire.ChangeBadArguments
	ChangeBadUnicode      ChangeKind = wire.ChangeBadUnicode
)

// What it takes to fit a sound history to a target.
const (
	ChangeToolName     ChangeKind = wire.ChangeToolName
	ChangeToolSchema   ChangeKind = wire.ChangeToolSchema
	ChangeReasoning    ChangeKind = wire.ChangeReasoning
	ChangeStandIn      ChangeKind = wire.ChangeStandIn
	ChangeForeignData  ChangeKind = wire.ChangeForeignData
	ChangeMedia        ChangeKind = wire.ChangeMedia
	ChangeOrder        ChangeKind = wire.ChangeOrder
	ChangeEmptyContent ChangeKind = wire.ChangeEmptyContent
	ChangeID           ChangeKind = wire.ChangeID
	ChangeSetting      ChangeKind = wire.ChangeSetting
	ChangeWindow       ChangeKind = wire.ChangeWindow
	ChangeNote         ChangeKind = wire.ChangeNote // nothing was changed
)

// ChangeRepeat says that a repeated request is not the bytes that were sent, or may not be.
const ChangeRepeat ChangeKind = "repeat"

// ofBrokenHistory reports whether a change is one that a strict export refuses to make.
func (k ChangeKind) ofBrokenHistory() bool {
	switch k {
	case ChangeUnansweredCall, ChangeMisplacedResult, ChangeOrphanResult, ChangeBadArguments, ChangeBadUnicode:
		return true
	default:
		return false
	}
}

// publish returns an export's sorted notes as its report, with those of its cached rounds in their places.
func publish(notes []wire.Change, cached stored.Stretches) []Change {
	n := len(notes)
	for i := range cached {
		n += len(cached[i].Report)
	}
	report := slices.Grow([]Change(nil), n)
	add := func(notes []wire.Change) {
		for _, note := range notes {
			report = append(report, Change{ChangeKind(note.Kind), note.Seq, note.Detail})
		}
	}
	for i := range cached {
		earlier := notesBefore(notes, cached[i].First)
		add(earlier)
		add(cached[i].Report)
		notes = notes[len(earlier):]
	}
	add(notes)
	return report
}

// sortNotes puts notes in the order of their turns.
func sortNotes(notes []wire.Change) {
	slices.SortStableFunc(notes, func(a, b wire.Change) int { return a.Seq - b.Seq })
}

// notesBefore returns those of some sorted notes that are about the request, or a turn before that seq.
func notesBefore(notes []wire.Change, seq int) []wire.Change {
	return notes[:sort.Search(len(notes), func(i int) bool { return notes[i].Seq >= seq })]
}

// checkStrict returns a [*StrictError] if the report is that of a broken history.
func checkStrict(report []Change) error {
	repairs := slices.DeleteFunc(slices.Clone(report), func(c Change) bool { return !c.Kind.ofBrokenHistory() })
	if len(repairs) > 0 {
		return &StrictError{repairs}
	}
	return nil
}

// StrictError is the error of a strict export of a broken history.
type StrictError struct {
	Changes []Change // the repairs that it would take
}

func (e *StrictError) Error() string {
	first := e.Changes[0]
	text := fmt.Sprintf("turn %d needs a repair (%s), in which %s", first.Seq, first.Kind, first.Detail)
	if more := len(e.Changes) - 1; more > 0 {
		text += fmt.Sprintf("; and %d more", more)
	}
	return text
}
