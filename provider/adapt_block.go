package provider

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

// adaptPart picks the form of a block, and reports whether anything of it is sent.
func (e *encoder) adaptPart(p *wire.Part) bool {
	if !e.branch.ValidUnicode {
		e.replaceInvalidUnicode(p)
	}
	b := p.Block
	e.Size += blockOverhead + len(b.Text) + len(b.Arguments)*5/4 + len(b.Signature) + len(b.Wire.Form) + len(b.Wire.Item)
	if p.Own {
		p.Form = e.Template(b.Wire.Form)
		p.Item = e.Template(b.Wire.Item)
		e.ReportTidyings(p.Turn, p.Form)
		e.ReportTidyings(p.Turn, p.Item)
	} else if p.Turn != nil && b.Kind != canonical.KindOpaque && b.Kind != canonical.KindReasoning {
		e.crossMarker(p)
		e.noteExtras(p.Turn, p.Turn.Origin.Format, b.Wire.Form)
		e.noteExtras(p.Turn, p.Turn.Origin.Format, b.Wire.Item)
	}
	if b.Signature != "" && b.Kind != canonical.KindReasoning {
		e.adaptSignature(p)
	}
	switch b.Kind {
	case canonical.KindText:
		return e.adaptText(p)
	case canonical.KindCall:
		e.adaptCall(p)
	case canonical.KindResult:
		p.Role = canonical.RoleTool // the rest waits until it is known whether it has a call
	case canonical.KindReasoning:
		return e.adaptReasoning(p)
	case canonical.KindMedia:
		e.adaptMedia(p)
	default:
		return e.fitToolBlock(p) && e.adaptOpaque(p)
	}
	return true
}

func (e *encoder) replaceInvalidUnicode(p *wire.Part) {
	b := p.Block
	validForm := !p.Own || jsonx.ToValidJSON(b.Wire.Form) == b.Wire.Form
	if validForm && utf8.ValidString(string(b.Text)) && utf8.ValidString(b.Arguments) {
		return
	}
	b = p.Edit()
	b.Text = jsonx.ToValidText(b.Text)
	b.Arguments = jsonx.ToValidText(b.Arguments)
	b.Wire.Form = jsonx.ToValidJSON(b.Wire.Form)
	e.noteBadUnicode(p.Turn)
}

func (e *encoder) noteBadUnicode(t *stored.Turn) {
	e.Note(wire.ChangeBadUnicode, t, "a lone surrogate or invalid UTF-8 is sent as U+FFFD")
}

func (e *encoder) adaptText(p *wire.Part) bool {
	if p.Signing != wire.Unsigned || !e.saysNothing(p) {
		p.Form = cmp.Or(p.Form, e.Forms.TextFor(p.Role))
		return true
	}
	// An empty text goes without a note where that changes nothing that arrived in this format.
	comesBack := p.Role == canonical.RoleTool && e.Forms.Result.Has(wire.HoleResponse) // as the "" of an empty result
	if p.Block.Text != "" || p.Own && !comesBack {
		e.Note(wire.ChangeEmptyContent, p.Turn, "an empty text is left out")
	}
	return false
}

// saysNothing reports whether a text is too empty to send.
func (e *encoder) saysNothing(p *wire.Part) bool {
	switch e.Rules.EmptyText {
	case wire.NoBlankText:
		return p.Block.Text.Blank()
	case wire.NoEmptyText:
		return p.Block.Text == ""
	default:
		return p.Block.Text == "" && !p.Own
	}
}

func (e *encoder) adaptCall(p *wire.Part) {
	p.Role = canonical.RoleAssistant
	keepsOldForm := e.Rules.OldTools && e.AsSent(p.Turn)
	if p.LacksID() && !keepsOldForm {
		p.Form = nil
		e.Note(wire.ChangeID, p.Turn, "a call in the older form is sent in today's, with an id")
	}
	p.Form = cmp.Or(p.Form, e.Forms.Call)
	e.fitCall(p)
	if !e.branch.ObjectArguments {
		e.adaptArguments(p)
	}
}

func (e *encoder) adaptArguments(p *wire.Part) {
	arguments := p.Block.Arguments
	parsed := e.Rules.ObjectArguments || e.chatTemplate().ObjectArguments
	needsObject := p.Form.Has(wire.HoleObject) || parsed && p.Form.Has(wire.HoleArgs)
	switch {
	case p.Form.Has(wire.HoleInput) && !needsObject: // a custom tool takes free text
	case strings.TrimSpace(arguments) == "":
		p.Edit().Arguments = "{}"
		e.Notef(wire.ChangeBadArguments, p.Turn, "the empty arguments of %q are sent as {}", p.Block.Name)
	case !needsObject:
	case !jsonx.IsObject(arguments):
		p.Edit().Arguments = `{"raw_arguments":` + jsonx.Quote(arguments) + "}"
		kind := wire.ChangeBadArguments
		if e.Template(p.Block.Wire.Form).Has(wire.HoleInput) {
			kind = wire.ChangeForeignData // they were sound where they came from
		}
		e.Notef(kind, p.Turn, "the arguments of %q are no JSON object, and are sent inside one", p.Block.Name)
	case !e.branch.ValidUnicode:
		if valid := jsonx.ToValidJSON(arguments); valid != arguments {
			p.Edit().Arguments = valid
			e.noteBadUnicode(p.Turn)
		}
	}
}
