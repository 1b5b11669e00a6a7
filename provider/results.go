package provider

import (
	"cmp"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// placeResult sends a result, with the content that the target takes in one.
func (e *encoder) placeResult(p part) {
	tool := p.block.Name
	if p.call >= 0 {
		call := &e.calls[p.call]
		tool, p.form = call.block.Name, e.resultFormFor(&p, &e.parts[call.at])
	}
	p.first = len(e.outputs)
	for i := range p.block.Content {
		inner := part{block: &p.block.Content[i], turn: p.turn, role: canonical.RoleTool, call: -1, own: p.own}
		if e.adaptOutput(&inner, tool, p.form) {
			e.outputs = append(e.outputs, inner)
		}
	}
	if text := e.emptyOutput(p.block); len(e.outputs) == p.first && text != "" {
		e.outputs = append(e.outputs, e.madeUp(canonical.RoleTool, p.turn, text))
		e.note(ChangeEmptyContent, p.turn, "a result with no text gets one that says so")
	}
	p.end = len(e.outputs)
	if p.block.IsError && (e.errorFlag == nil || !e.errorFlag(e.model)) {
		if p.edit().IsError = false; p.turn != nil {
			e.note(ChangeForeignData, p.turn, "the target has no error flag for results, so only the text is sent")
		}
	}
	e.out = append(e.out, p)
}

// emptyOutput returns the text that a result needs if nothing else is left in it.
func (e *encoder) emptyOutput(result *canonical.Block) string {
	switch {
	case result.IsError:
		return "The tool failed, and gave no message."
	case slices.ContainsFunc(result.Content, func(b canonical.Block) bool { return b.Kind == canonical.KindMedia }):
		return "The output is attached to the next message."
	case e.noEmptyResult:
		return "(no output)"
	}
	return ""
}

// adaptOutput reports whether a block of a result stays in it.
func (e *encoder) adaptOutput(p *part, tool, resultForm string) bool {
	if p.own && p.is(canonical.KindOpaque) && e.format == OpenAIChat {
		p.own = false // its results are text, whatever else its vendors take
	}
	if p.is(canonical.KindCall) || p.is(canonical.KindResult) || !e.adaptPart(p) {
		return false
	}
	switch {
	case !p.is(canonical.KindMedia):
	case p.own && e.format != OpenAIChat && e.sameModel(p.turn) || strings.Contains(resultForm, "$images"):
	case e.mediaInResult == nil || !e.mediaInResult(p.block.Media, e.model):
		e.holdBack(*p, "[Attachment from the tool "+jsonx.Escape(tool)+"]")
		return false
	}
	return true
}

// resultFormFor returns the form that answers a call: some kinds of call have their own.
func (e *encoder) resultFormFor(result, call *part) string {
	usual, fits := e.resultForm, !e.isLegacy(result)
	switch {
	case e.isLegacy(call):
		usual, fits = legacyResultForm, e.isLegacy(result)
	case e.family == responsesFamily:
		const custom = `"custom_tool_call`
		if call.own && strings.Contains(call.form, custom) {
			usual = customResultForm
		}
		fits = strings.Contains(result.form, custom) == (usual == customResultForm)
	}
	if !fits {
		return usual
	}
	return cmp.Or(result.form, usual)
}

// mayAnswerHeldCall reports whether a result's call may be among the turns that the provider holds.
func (e *encoder) mayAnswerHeldCall(p *part) bool {
	if e.family == geminiFamily {
		return providerState(e.body) != nil && p.turn == e.parts[0].turn
	}
	return e.family == responsesFamily && p.block.RawID != "" && (providerState(e.body) != nil ||
		slices.ContainsFunc(e.out, func(earlier part) bool {
			return earlier.is(canonical.KindOpaque) && earlier.block.Name == "item_reference"
		}))
}

// placeOrphan sends a result that answers no call as user text.
func (e *encoder) placeOrphan(p part) {
	if p.own && e.mayAnswerHeldCall(&p) {
		p.form = cmp.Or(p.form, e.resultForm) // its call is among the turns that the provider holds
		e.placeResult(p)
		return
	}
	e.note(ChangeOrphanResult, p.turn, "a result that answers no open call is sent as labelled user text")
	label := "[Tool output]"
	if p.block.Name != "" {
		label = "[Output of the tool " + jsonx.Escape(p.block.Name) + "]"
	}
	at := len(e.out)
	e.out = append(e.out, e.madeUp(canonical.RoleUser, p.turn, label))
	for i := range p.block.Content {
		inner := part{block: &p.block.Content[i], turn: p.turn, role: canonical.RoleUser, call: -1}
		switch {
		case inner.is(canonical.KindCall) || inner.is(canonical.KindResult) || !e.adaptPart(&inner):
		case inner.is(canonical.KindText):
			e.out[at].block.Text += `\n` + inner.block.Text
		default:
			e.out = append(e.out, inner)
		}
	}
}
