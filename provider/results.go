package provider

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/phrase"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

// placeResult sends a result, with the content that the target takes in one.
func (e *encoder) placeResult(result wire.Part) {
	e.Ordered = append(e.Ordered, result)
	p := &e.Ordered[len(e.Ordered)-1]

	tool := p.Block.Name
	if p.Call != wire.NoCall {
		call := &e.Calls[p.Call]
		tool = call.Block.Name
		if e.Hooks.ResultForm != nil {
			p.Form = e.Hooks.ResultForm(&e.Export, p, &e.Parts[call.At])
		}
	}
	p.Form = cmp.Or(p.Form, e.Forms.Result)

	sizeBefore := e.Size
	p.First = len(e.Outputs)
	for i := range p.Block.Content {
		e.addOutput(p, &p.Block.Content[i], tool)
	}
	if len(e.Outputs) == p.First {
		e.fillEmptyResult(p)
	}
	p.End = len(e.Outputs)
	if exceeds(e.Size-sizeBefore, e.Traits.Media.MaxResultText) {
		e.cutGiantResult(p)
	}

	if p.Block.IsError && !e.takesErrorFlag() {
		p.Edit().IsError = false
		if p.Turn != nil {
			e.Note(wire.ChangeForeignData, p.Turn, "the target has no error flag for results, so only the text is sent")
		}
	}
}

func (e *encoder) takesErrorFlag() bool {
	return e.Hooks.TakesErrorFlag != nil && e.Hooks.TakesErrorFlag(&e.Traits)
}

// cutGiantResult cuts the text of a result to the most that the target takes.
func (e *encoder) cutGiantResult(result *wire.Part) {
	const markRoom = 64 // for the line that says what was cut
	inside := e.Inside(result)
	left := e.Traits.Media.MaxResultText
	if !wire.IsPlainText(inside) { // it is a list, and the limit is on each of its texts
		for i := range inside {
			if charsOf(&inside[i]) > left {
				e.cutText(&inside[i], left-markRoom)
			}
		}
		return
	}
	total := len(inside) - 1 // for the line breaks that join them
	for i := range inside {
		total += charsOf(&inside[i])
	}
	if total <= left {
		return
	}
	joined := wire.WriteText(nil, inside, wire.InContent)
	inside[0].Edit().Text = jsonx.Escaped(joined[1 : len(joined)-1]) // without its quotes
	result.End = result.First + 1
	e.cutText(&inside[0], left-markRoom)
}

func charsOf(p *wire.Part) int { return utf8.RuneCountInString(p.Block.Text.Unescape()) }

func (e *encoder) cutText(p *wire.Part, chars int) {
	text := p.Block.Text.Unescape()
	kept, _ := firstChars(text, chars)
	p.Edit().Text = jsonx.Escape(phrase.Shortened(text, len(kept)))
	e.Notef(wire.ChangeWindow, p.Turn, "a result is cut, as the target takes at most %d characters", e.Traits.Media.MaxResultText)
}

// addOutput adds a block to a result's content, if it can stay there.
func (e *encoder) addOutput(result *wire.Part, b *stored.Block, tool string) {
	own := result.Own
	if b.Kind == canonical.KindOpaque && e.Rules.TextResults {
		own = false
	}
	e.Outputs = append(e.Outputs, wire.Part{Block: b, Turn: result.Turn, Role: canonical.RoleTool, Call: wire.NoCall, Own: own})
	last := len(e.Outputs) - 1
	p := &e.Outputs[last]
	if e.adaptOutput(p) {
		if !p.Is(canonical.KindMedia) || e.resultTakesMedia(result, p) {
			return
		}
		e.holdBack(*p, phrase.Moved("tool "+tool))
	}
	e.Outputs = slices.Delete(e.Outputs, last, last+1)
}

// adaptOutput is adaptPart for a block of a result, where calls and results have no place.
func (e *encoder) adaptOutput(p *wire.Part) bool {
	return !p.Is(canonical.KindCall) && !p.Is(canonical.KindResult) && e.adaptPart(p)
}

func (e *encoder) resultTakesMedia(result, p *wire.Part) bool {
	if result.Block.IsError && e.Traits.Media.NoneInError && e.takesErrorFlag() {
		e.markChanged(p.Turn)
		return false
	}
	if refused := e.Media.RefusedInResult; refused != nil && refused(p, &e.Traits) {
		return false
	}
	acceptedBefore := p.Own && !e.Rules.TextResults && e.SameModel(p.Turn)
	if acceptedBefore || result.Form.Has(wire.HoleImages) {
		return true
	}
	return e.Hooks.TakesMediaInResult != nil && e.Hooks.TakesMediaInResult(p.Block.Media, &e.Traits)
}

// fillEmptyResult gives a result with nothing left in it a text, if it needs one.
func (e *encoder) fillEmptyResult(p *wire.Part) {
	var text jsonx.Escaped
	switch {
	case p.Block.IsError:
		text = phrase.SilentFailure
	case slices.ContainsFunc(p.Block.Content, func(b stored.Block) bool { return b.Kind == canonical.KindMedia }):
		text = phrase.OutputMoved
	case e.Rules.NoEmptyResult:
		text = phrase.NoOutput
	default:
		return
	}
	e.Outputs = append(e.Outputs, e.NewText(canonical.RoleTool, p.Turn, text))
	e.Note(wire.ChangeEmptyContent, p.Turn, "a result with no text gets one that says so")
}

// placeOrphan sends a result that answers no call as user text, unless the provider may hold its call.
func (e *encoder) placeOrphan(p wire.Part) {
	if p.Own && e.Hooks.HoldsCall != nil && e.Hooks.HoldsCall(&e.Export, new(p)) {
		e.placeResult(p)
		return
	}
	e.Note(wire.ChangeOrphanResult, p.Turn, "a result that answers no open call is sent as labelled user text")
	text := e.NewText(canonical.RoleUser, p.Turn, jsonx.Escape(phrase.Output(p.Block.Name)))
	e.Ordered = append(e.Ordered, text)
	for i := range p.Block.Content {
		inner := wire.Part{Block: &p.Block.Content[i], Turn: p.Turn, Role: canonical.RoleUser, Call: wire.NoCall}
		switch {
		case !e.adaptOutput(&inner):
		case inner.Is(canonical.KindText):
			text.Block.Text += `\n` + inner.Block.Text
		default:
			e.Ordered = append(e.Ordered, inner)
		}
	}
}
