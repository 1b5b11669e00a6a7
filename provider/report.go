package provider

import "fmt"

// Change is one thing that an export did to the history, or has to say about it.
type Change struct {
	Kind   ChangeKind `json:"kind"`
	Turn   int        `json:"turn"` // its seq; zero for the request as a whole
	Detail string     `json:"detail"`
}

// ChangeKind groups changes. Later versions may add kinds.
type ChangeKind string

// The repairs of a broken history, which a strict export refuses to make.
const (
	UnansweredCall  ChangeKind = "unanswered-call"
	MisplacedResult ChangeKind = "misplaced-result"
	OrphanResult    ChangeKind = "orphan-result"
	BadArguments    ChangeKind = "bad-arguments"
	BadUnicode      ChangeKind = "bad-unicode"
)

// What it takes to fit a sound history to a target.
const (
	ToolName     ChangeKind = "tool-name"
	ToolSchema   ChangeKind = "tool-schema"
	Reasoning    ChangeKind = "reasoning"
	StandIn      ChangeKind = "stand-in"
	ForeignData  ChangeKind = "foreign-data"
	Media        ChangeKind = "media"
	Order        ChangeKind = "order"
	EmptyContent ChangeKind = "empty-content"
	ID           ChangeKind = "id"
	Setting      ChangeKind = "setting"
	Window       ChangeKind = "window"
	Note         ChangeKind = "note" // nothing was changed
)

func (k ChangeKind) broken() bool {
	return k == UnansweredCall || k == MisplacedResult || k == OrphanResult || k == BadArguments || k == BadUnicode
}

// StrictError is the error of a strict export of a broken history.
type StrictError struct {
	Changes []Change // the repairs that it would take
}

func (e *StrictError) Error() string {
	first := e.Changes[0]
	text := fmt.Sprintf("turn %d needs a repair (%s), in which %s", first.Turn, first.Kind, first.Detail)
	if more := len(e.Changes) - 1; more > 0 {
		text += fmt.Sprintf("; and %d more", more)
	}
	return text
}
