package wire

import (
	"fmt"

	"github.com/histstore/histstore/internal/stored"
)

// Change is an entry of an export's report. Package provider publishes it, and its kinds.
type Change = stored.Change

// The kinds of change.
const (
	ChangeUnansweredCall  = "unanswered-call"
	ChangeMisplacedResult = "misplaced-result"
	ChangeOrphanResult    = "orphan-result"
	ChangeBadArguments    = "bad-arguments"
	ChangeBadUnicode      = "bad-unicode"

	ChangeToolName     = "tool-name"
	ChangeToolSchema   = "tool-schema"
	ChangeReasoning    = "reasoning"
	ChangeStandIn      = "stand-in"
	ChangeForeignData  = "foreign-data"
	ChangeMedia        = "media"
	ChangeOrder        = "order"
	ChangeEmptyContent = "empty-content"
	ChangeID           = "id"
	ChangeSetting      = "setting"
	ChangeWindow       = "window"
	ChangeNote         = "note"
)

// Note adds to the report. t is nil for the request as a whole. detail must not refer to the turns' memory.
func (x *Export) Note(kind string, t *stored.Turn, detail string) {
	change := Change{Kind: kind, Detail: detail}
	if t != nil {
		change.Seq = t.Seq
	}
	x.Report = append(x.Report, change)
}

// Notef is [Export.Note] with a format.
func (x *Export) Notef(kind string, t *stored.Turn, format string, args ...any) {
	x.Note(kind, t, fmt.Sprintf(format, args...))
}
