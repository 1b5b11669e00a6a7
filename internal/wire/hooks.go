package wire

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/stored"
)

// Hooks are the rules that take code, in the order in which an export calls them. Any may
// be nil. A hook that changes something says so with [Export.Note].
type Hooks struct {
	// ForModel changes the export's own copy of the format to suit the model, before all else.
	ForModel func(f *Format, model *models.Traits)

	// FitInherited changes the settings that the model would refuse, where its traits do not say enough.
	FitInherited func(x *Export)

	// While blocks become parts.

	// TakesSystem reports whether a system turn can be a system message in mid-conversation,
	// after a part of that role. Nil means that it can, if there is a form for it.
	TakesSystem func(x *Export, t *stored.Turn, after canonical.Role) bool
	// RefusesOwnMedia reports whether media that arrived in this format must be treated as
	// foreign. m is that media with its true type. Nil means no.
	RefusesOwnMedia func(x *Export, p *Part, m *canonical.Media) bool
	// Returns reports whether a block's reasoning or signature would go back to the provider that
	// made it, though the format or the model has changed. from is the turn's format, or nil.
	// Nil means that it would, if the format is the same.
	Returns func(x *Export, t *stored.Turn, from *Format, b *stored.Block) bool
	// NeedsSignature reports whether a turn's reasoning is refused without one. Nil means no.
	NeedsSignature func(x *Export, t *stored.Turn) bool
	// FitReasoning changes reasoning that returns, and reports whether it is sent. Nil sends it as it is.
	FitReasoning func(x *Export, p *Part) bool
	// IsPrefill reports whether an assistant turn, the last of an imported request, is the
	// start of the answer that was asked for. Nil means no.
	IsPrefill func(x *Export, t *stored.Turn) bool
	// PrecedesCalls reports whether a part must come before the calls of its turn. Nil means no.
	PrecedesCalls func(x *Export, p *Part) bool
	// FitAnswer changes the parts of an assistant turn, and returns those to send.
	FitAnswer func(x *Export, t *stored.Turn, parts []Part) []Part
	// NeedsStandIn reports whether a turn with those parts gets Rules.StandIn, if it lacks that. own says
	// that it goes back whole to the model that made it. Nil means that any other turn does.
	NeedsStandIn func(x *Export, t *stored.Turn, parts []Part, own bool) bool
	// Incomplete returns the opaque parts in x.Parts that cannot go back, such as one whose other half is missing.
	Incomplete func(x *Export) []*Part

	// While parts are put in order.

	// HoldsCall reports whether the call of a result that has none may be among the turns
	// that the provider holds. Nil means no.
	HoldsCall func(x *Export, result *Part) bool
	// ResultForm returns the form of a result, where some kinds of call have their own. Nil
	// means the form that it arrived in, or else the usual one.
	ResultForm func(x *Export, result, call *Part) *jsonx.Template
	// TakesErrorFlag reports whether a result can say that it failed. Nil means no.
	TakesErrorFlag func(model *models.Traits) bool
	// TakesMediaInResult reports whether a result can hold that media. Nil means no.
	TakesMediaInResult func(m *canonical.Media, model *models.Traits) bool
	// Resumes reports whether the provider goes on from an answer of its own format that ends with
	// that part, though the model takes no other final answer. Nil means no.
	Resumes func(x *Export, last *Part) bool
	// IgnoresSeal reports whether the model takes signed reasoning whose past has changed,
	// although the format is Sealed. Nil means no.
	IgnoresSeal func(x *Export) bool
	// FitParts changes x.System and x.Ordered, before they are grouped.
	FitParts func(x *Export)

	// While parts become messages.

	// AfterResults says how a part that is no result may follow results. Nil means Together.
	AfterResults func(x *Export, p *Part) Sequel
	// FitMessages changes x.Messages.
	FitMessages func(x *Export)
	// Slot returns the member of its message that a part goes in. Nil means InContent.
	Slot func(p *Part) Slot

	// While the settings are finished.

	// FitSettings changes x.Settings, now that the messages are known.
	FitSettings func(x *Export)
	// RefusesOwnTool reports whether a definition that arrived in this format, with that
	// form, must be treated as foreign. Nil means no.
	RefusesOwnTool func(tool canonical.Tool, form *jsonx.Template) bool
	// AllowsForcing reports whether a call can be forced. It may change x.Settings to that end. Nil means yes.
	AllowsForcing func(x *Export) bool

	// While the body is written. These change nothing.

	// IsContent is for a format whose history is a list of items. It reports whether a part is
	// content of a message item; any other is an item of its own. Nil means a list of messages.
	IsContent func(x *Export, p *Part) bool
	// WriteShorthand appends a history of one user message in the shorthand of that kind, which the
	// imported request had. If the message does not fit, it appends nothing. Nil means a list.
	WriteShorthand func(x *Export, dst []byte, m *Message, kind jsonx.Kind) []byte
}

// Sequel is how other content may follow results.
type Sequel int

// The choices.
const (
	Together   Sequel = iota // in the same message, where a message can hold both
	NewMessage               // in a message of its own
	Bridged                  // only after an assistant message
)

// Always is a hook about a model that holds for every model.
func Always(*models.Traits) bool { return true }
