package provider

import "fmt"

// Change is one thing that an export did to the history, or has to say about it.
type Change struct {
	Kind   ChangeKind `json:"kind"`
	Seq    int        `json:"turn"` // of the turn; zero for the request as a whole
	Detail string     `json:"detail"`
}

// ChangeKind groups changes. Later versions may add kinds.
type ChangeKind string

// The repairs of a broken history, which a strict export refuses to make.
const (
	ChangeUnansweredCall  ChangeKind = "unanswered-call"
	ChangeMisplacedResult ChangeKind = "misplaced-result"
	ChangeOrphanResult    ChangeKind = "orphan-result"
	ChangeBadArguments    ChangeKind = "bad-arguments"
	ChangeBadUnicode      ChangeKind = "bad-unicode"
)

// What it takes to fit a sound history to a target.
const (
	ChangeToolName     ChangeKind = "tool-name"
	ChangeToolSchema   ChangeKind = "tool-schema"
	ChangeReasoning    ChangeKind = "reasoning"
	ChangeStandIn      ChangeKind = "stand-in"
	ChangeForeignData  ChangeKind = "foreign-data"
	ChangeMedia        ChangeKind = "media"
	ChangeOrder        ChangeKind = "order"
	ChangeEmptyContent ChangeKind = "empty-content"
	ChangeID           ChangeKind = "id"
	ChangeSetting      ChangeKind = "setting"
	ChangeWindow       ChangeKind = "window"
	ChangeNote         ChangeKind = "note" // nothing was changed
)

func (k ChangeKind) broken() bool {
	return k == ChangeUnansweredCall || k == ChangeMisplacedResult || k == ChangeOrphanResult || k == ChangeBadArguments || k == ChangeBadUnicode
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
