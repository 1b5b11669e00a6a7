package provider

import (
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/phrase"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

// Labels for what reaches the model in another role than it had.
var (
	systemLabel  = jsonx.Escape(phrase.System)
	summaryLabel = jsonx.Escape(phrase.Summary)
)

// About how many bytes of JSON go around a message and a block.
const (
	messageOverhead = 64
	blockOverhead   = 96
)

// adapt turns the blocks into parts that the target takes, in stored order.
func (e *encoder) adapt() {
	if e.chatTemplate().Alternate {
		e.Rules.JoinsMessages = false // the template sees each message as it is
	}
	e.pairBuiltins()
	leading := countLeadingSystem(e.Turns)
	if e.Setup.System == "" {
		for i := range leading {
			e.adaptPrompt(&e.Turns[i], leading)
		}
	} else if text := jsonx.Escape(jsonx.ToValidText(e.Setup.System)); !text.Blank() {
		e.adaptPrompt(&stored.Turn{Role: canonical.RoleSystem, Blocks: []stored.Block{{Kind: canonical.KindText, Text: text}}}, 1)
	}
	for i := leading; i < len(e.Turns); i++ {
		e.adaptTurn(&e.Turns[i])
	}
	e.linkResults()
	e.replaceIncomplete()
}

// countLeadingSystem counts the system turns that the conversation begins with. One
// that a window merely begins with does not count.
func countLeadingSystem(turns []stored.Turn) int {
	parent := 0
	for i := range turns {
		if turns[i].Role != canonical.RoleSystem || turns[i].Parent != parent {
			return i
		}
		parent = turns[i].Seq
	}
	return len(turns)
}

// adaptPrompt adapts one of count leading system turns, and moves it out of the history if the format keeps it apart.
func (e *encoder) adaptPrompt(t *stored.Turn, count int) {
	joinsPrompt := e.chatTemplate().OneSystem && len(e.System) > 0
	if !t.Summary && !joinsPrompt && !e.modelTakesSystem() {
		e.adaptSystemAsUser(t)
		return
	}
	start := len(e.Parts)
	if t.Summary {
		e.adaptBlocks(t, canonical.RoleUser, summaryLabel)
	} else {
		e.adaptBlocks(t, canonical.RoleSystem, "")
	}
	mustJoin := e.chatTemplate().OneSystem && count > 1
	if e.Layout.System == "" || !mustJoin && e.staysInHistory(t) {
		return
	}
	if len(e.Parts) > start && e.arrivedAsMessage(t) {
		e.Note(wire.ChangeOrder, t, "the system message is sent in the system prompt")
	}
	rest := e.Parts[:start]
	for _, p := range e.Parts[start:] {
		switch {
		case p.Block == nil:
		case p.Is(canonical.KindText) || p.Is(canonical.KindOpaque):
			e.System = append(e.System, p)
		default:
			rest = append(rest, p)
		}
	}
	e.Parts = rest
}

// staysInHistory reports whether a leading system turn arrived as a message, or follows one that did.
func (e *encoder) staysInHistory(t *stored.Turn) bool {
	if !e.Rules.LeadingSystemMessages {
		return false
	}
	if e.Native(t) && !e.wasPrompt(t) {
		return true
	}
	return len(e.Parts) > 0 && e.Parts[0].Turn != t && e.Parts[0].Role == canonical.RoleSystem
}

// wasPrompt reports whether a turn has the template of a system prompt, which is only a hole.
func (e *encoder) wasPrompt(t *stored.Turn) bool { return e.Template(t.Wire).Get().Hole() != "" }

// arrivedAsMessage reports whether a leading system turn was in the history of a request in this format.
func (e *encoder) arrivedAsMessage(t *stored.Turn) bool {
	if !e.Native(t) || !t.Imported || e.wasPrompt(t) {
		return false
	}
	hadNoPrompt := e.Setup.Format == e.Name && e.Settings.Field(e.Layout.System) == nil
	return hadNoPrompt || t != &e.Turns[0]
}

// adaptTurn picks the role in which a turn is sent.
func (e *encoder) adaptTurn(t *stored.Turn) {
	switch {
	case t.Summary:
		e.adaptBlocks(t, canonical.RoleUser, summaryLabel)
	case t.Role == canonical.RoleTool:
		e.adaptBlocks(t, canonical.RoleUser, "") // its results take their role from their kind
	case t.Role == canonical.RoleSystem && !e.takesSystem(t):
		e.adaptSystemAsUser(t)
	default:
		e.adaptBlocks(t, t.Role, "")
	}
}

func (e *encoder) adaptSystemAsUser(t *stored.Turn) {
	start := len(e.Parts)
	e.adaptBlocks(t, canonical.RoleUser, systemLabel)
	if len(e.Parts) > start {
		e.Note(wire.ChangeOrder, t, "the system message is sent as labelled user text")
	}
}

func (e *encoder) takesSystem(t *stored.Turn) bool {
	if !e.modelTakesSystem() {
		return false
	}
	if e.Hooks.TakesSystem == nil {
		return e.Forms.SystemMessage != nil
	}
	after := canonical.RoleSystem
	if n := len(e.Parts); n > 0 {
		after = e.Parts[n-1].Role
	}
	return e.Hooks.TakesSystem(&e.Export, t, after)
}

// adaptBlocks adds the parts of a turn. label, if any, goes before its first text.
func (e *encoder) adaptBlocks(t *stored.Turn, role canonical.Role, label jsonx.Escaped) {
	e.Size += messageOverhead + len(t.Wire)
	own := e.owns(t)
	if !own {
		e.noteExtras(t, t.Origin.Format, t.Wire)
		if t.Wire != "" && len(t.Blocks) > 0 && e.AsSent(t) {
			e.Note(wire.ChangeForeignData, t, "another vendor's message is sent in the usual shape")
		}
	}
	start := len(e.Parts)
	blocks := t.Blocks
	if role == canonical.RoleAssistant {
		blocks = e.answerBlocks(t)
	}
	for i := range blocks {
		if e.crossCachePoint(t, &blocks[i], e.Parts[start:]) {
			continue
		}
		p := wire.Part{Block: &blocks[i], Turn: t, Role: role, Call: wire.NoCall, Own: own && label == ""}
		p.RunsOn = role == canonical.RoleAssistant && runsOn(t, blocks, i)
		e.Parts = append(e.Parts, p)
		last := &e.Parts[len(e.Parts)-1]
		if !e.adaptPart(last) {
			e.dropLastPart()
			continue
		}
		if label != "" && last.Is(canonical.KindText) {
			last.Edit().Text = label + last.Block.Text
			label = ""
		}
		if last.Own && last.Block.IsCachePoint() && len(e.Parts) > start+1 {
			last.Role = e.Parts[len(e.Parts)-2].Role // it stays with the block that it marks
		}
	}
	if role == canonical.RoleAssistant {
		e.adaptAnswer(t, start)
	}
	e.dropLoneCachePoints(t, start)
	if len(e.Parts) == start {
		e.adaptEmptyTurn(t, role)
	}
	e.listCalls(start)
}

func (e *encoder) dropLastPart() {
	last := len(e.Parts) - 1
	e.Parts[last] = wire.Part{}
	e.Parts = e.Parts[:last]
}

// dropLoneCachePoints leaves out the parts of a turn, which begin at start, if they are only cache markers.
func (e *encoder) dropLoneCachePoints(t *stored.Turn, start int) {
	for i := start; i < len(e.Parts); i++ {
		if !e.Parts[i].IsCachePoint() {
			return
		}
	}
	for len(e.Parts) > start {
		e.Note(wire.ChangeSetting, t, "a cache marker is left out, as its message has nothing else")
		e.dropLastPart()
	}
}

// runsOn reports whether the i-th of a turn's blocks is the rest of a text that its provider cut in two.
func runsOn(t *stored.Turn, blocks []stored.Block, i int) bool {
	if i == 0 || blocks[i].Kind != canonical.KindText || blocks[i-1].Kind != canonical.KindText {
		return false
	}
	from := formats.Find(t.Origin.Format)
	return from != nil && from.Rules.SplitsText
}

// adaptAnswer applies the rules that concern an assistant turn as a whole. Its parts begin at start.
func (e *encoder) adaptAnswer(t *stored.Turn, start int) {
	e.moveCallsLast(t, e.Parts[start:])
	if fit := e.Hooks.FitAnswer; fit != nil {
		e.Parts = append(e.Parts[:start], fit(&e.Export, t, e.Parts[start:])...)
	}
	if e.Rules.ReasoningNeedsSequel && !e.isPrefill(t) {
		e.dropFinalReasoning(t, start)
	}
	e.addStandIn(t, start)
}

func (e *encoder) moveCallsLast(t *stored.Turn, parts []wire.Part) {
	if e.Hooks.PrecedesCalls == nil {
		return
	}
	called, late := false, false
	for i := range parts {
		if called && e.Hooks.PrecedesCalls(&e.Export, &parts[i]) {
			late = true
		}
		called = called || parts[i].Is(canonical.KindCall)
	}
	if !late {
		return
	}
	last := []canonical.Kind{canonical.KindCall, canonical.KindResult}
	slices.SortStableFunc(parts, func(a, b wire.Part) int {
		return slices.Index(last, a.Block.Kind) - slices.Index(last, b.Block.Kind)
	})
	e.Note(wire.ChangeOrder, t, "the calls are moved to the end of their message")
}

// isPrefill reports whether t is the start of an answer that an imported request ends with.
func (e *encoder) isPrefill(t *stored.Turn) bool {
	if e.Hooks.IsPrefill == nil || t != &e.Turns[len(e.Turns)-1] {
		return false
	}
	if !e.AsSent(t) || !t.Imported || t.Partial {
		return false
	}
	return e.Hooks.IsPrefill(&e.Export, t)
}

// adaptEmptyTurn sends a turn with no parts only if it arrived so, and the target takes that.
func (e *encoder) adaptEmptyTurn(t *stored.Turn, role canonical.Role) {
	allowed := e.Rules.EmptyMessage
	if role == canonical.RoleAssistant {
		allowed = e.Rules.EmptyAnswer || e.isPrefill(t)
	}
	arrivedEmpty := e.Native(t) && role == t.Role && len(t.Blocks) == 0
	if allowed && arrivedEmpty {
		e.Parts = append(e.Parts, wire.Part{Turn: t, Role: role, Call: wire.NoCall, Own: true})
	} else {
		e.Note(wire.ChangeEmptyContent, t, "a message with nothing to send is left out")
	}
}
