package provider

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
)

// Labels for what reaches the model in another role than it had. Like all text
// in the pipeline, they are escaped.
const (
	systemLabel  = `[System message]\n`
	summaryLabel = `[Summary of the conversation so far]\n`
)

// adapt turns the blocks into parts that the target takes, in stored order.
func (e *encoder) adapt() {
	turns := e.turns
	lead := 0
	for parent := 0; lead < len(turns) && turns[lead].Role == canonical.RoleSystem && turns[lead].Parent == parent; lead++ {
		parent = turns[lead].Seq // one that a window merely begins with is not leading
	}
	if e.setup.System != "" {
		turns = turns[lead:]
		if lead = 0; !blank(jsonx.Escape(e.setup.System)) {
			prompt := canonical.System(jsonx.Escape(jsonx.ToValidText(e.setup.System)))
			e.adaptTurn(&prompt, true)
		}
	}
	for i := range turns {
		e.adaptTurn(&turns[i], i < lead)
	}
	e.adoptEarlyResults()
	e.dropBrokenServerTools()
}

func (e *encoder) adaptTurn(t *canonical.Turn, leading bool) {
	start, role, label := len(e.parts), t.Role, ""
	switch {
	case t.Summary:
		role, label = canonical.RoleUser, summaryLabel
	case role == canonical.RoleTool:
		role = canonical.RoleUser // its results get their role below
	case role == canonical.RoleSystem && !leading && !e.takesSystem(t):
		role, label = canonical.RoleUser, systemLabel
		e.note(ChangeOrder, t, "the system message is sent as labelled user text")
	}
	e.size += 64 + len(t.Wire)
	own := e.owns(t)
	if !own {
		e.noteExtras(t, t.Wire)
	}
	for i := range t.Blocks {
		p := part{block: &t.Blocks[i], turn: t, role: role, call: -1, own: own && label == ""}
		p.runOn = i > 0 && role == canonical.RoleAssistant && t.Blocks[i-1].Kind == canonical.KindText && p.is(canonical.KindText) && splitsSentences(t)
		if !e.adaptPart(&p) {
			continue
		}
		if label != "" && p.is(canonical.KindText) {
			p.edit().Text, label = label+p.block.Text, ""
		}
		if p.own && p.block.Name == stored.CachePoint && len(e.parts) > start {
			p.role = e.parts[len(e.parts)-1].role // it stays with the block that it marks
		}
		e.parts = append(e.parts, p)
	}
	if role == canonical.RoleAssistant {
		e.adaptAnswer(t, start)
	}
	if len(e.parts) == start {
		e.emptyTurn(t, role)
	}
	e.pair(start)
	if leading && e.systemKey != "" && !e.staysInHistory(t) {
		e.liftSystem(start)
	}
}

// splitsSentences reports whether a turn's format cuts one text into blocks, at citations or signatures.
func splitsSentences(t *canonical.Turn) bool {
	return t.Origin.Format == string(Anthropic) || t.Origin.Format == string(Bedrock) || t.Origin.Format == string(Gemini)
}

// adaptPart reports whether anything of p is sent.
func (e *encoder) adaptPart(p *part) bool {
	if !e.opts.Text.Escaped() {
		e.mend(p)
	}
	b := p.block
	e.size += 96 + len(b.Text) + len(b.Arguments)*5/4 + len(b.Signature) + len(b.Wire.Form) + len(b.Wire.Item)
	if p.own {
		p.form = b.Wire.Form
	} else if b.Kind != canonical.KindOpaque && b.Kind != canonical.KindReasoning {
		e.noteExtras(p.turn, b.Wire.Form)
		e.noteExtras(p.turn, b.Wire.Item)
	}
	if b.Signature != "" && b.Kind != canonical.KindReasoning {
		if p.own && e.returns(p.turn, b) {
			p.sign = ownSignature
		} else {
			e.note(ChangeReasoning, p.turn, "a signature from another provider is left out")
		}
	}
	switch b.Kind {
	case canonical.KindText:
		return e.adaptText(p)
	case canonical.KindCall:
		e.adaptCall(p)
	case canonical.KindResult:
		p.role = canonical.RoleTool // the rest waits until it is known whether it has a call
	case canonical.KindReasoning:
		return e.adaptReasoning(p)
	case canonical.KindMedia:
		return e.adaptMedia(p)
	default:
		return e.adaptOpaque(p)
	}
	return true
}

// mend replaces what is not Unicode.
func (e *encoder) mend(p *part) {
	b := p.block
	if utf8.ValidString(b.Text) && utf8.ValidString(b.Arguments) && (!p.own || jsonx.ToValidJSON(b.Wire.Form) == b.Wire.Form) {
		return
	}
	b = p.edit()
	b.Text, b.Arguments, b.Wire.Form = jsonx.ToValidText(b.Text), jsonx.ToValidText(b.Arguments), jsonx.ToValidJSON(b.Wire.Form)
	e.noteBadUnicode(p.turn)
}

func (e *encoder) noteBadUnicode(t *canonical.Turn) {
	e.note(ChangeBadUnicode, t, "a lone surrogate or invalid UTF-8 is sent as U+FFFD")
}

func (e *encoder) adaptText(p *part) bool {
	text := p.block.Text
	if p.sign == unsigned && (text == "" && (!p.own || e.emptyText == noEmptyText) || e.emptyText == noBlankText && blank(text)) {
		if p.own && p.role != canonical.RoleTool || text != "" {
			e.note(ChangeEmptyContent, p.turn, "an empty text is left out")
		}
		return false
	}
	p.form = cmp.Or(p.form, e.textFormFor(p.role))
	return true
}

// asText makes p a text, given escaped, and reports whether anything of it is sent.
func (e *encoder) asText(p *part, text string) bool {
	p.block, p.form, p.own, p.sign = &canonical.Block{Kind: canonical.KindText, Text: jsonx.ToValidText(text)}, "", false, unsigned
	e.size += len(text)
	return e.adaptText(p)
}

// madeUp returns a text that no turn holds.
func (e *encoder) madeUp(role canonical.Role, t *canonical.Turn, text string) part {
	p := part{turn: t, role: role, call: -1}
	e.asText(&p, text)
	return p
}

// blank reports whether escaped text is only white space.
func blank(text string) bool {
	if text != "" && ' ' < text[0] && text[0] < utf8.RuneSelf && text[0] != '\\' {
		return false
	}
	for text = strings.TrimLeftFunc(text, unicode.IsSpace); len(text) >= 2 && text[0] == '\\'; text = strings.TrimLeftFunc(text, unicode.IsSpace) {
		switch {
		case strings.IndexByte("ntr", text[1]) >= 0:
			text = text[2:]
		case len(text) >= 6 && strings.Contains(`\u000b\u000c\u001c\u001d\u001e\u001f`, text[:6]):
			text = text[6:]
		default:
			return false
		}
	}
	return text == ""
}

func (e *encoder) adaptCall(p *part) {
	p.role = canonical.RoleAssistant
	if e.isLegacy(p) && (e.format != OpenAIChat || !e.asSent(p.turn)) {
		p.form = ""
	}
	p.form = cmp.Or(p.form, e.callForm)
	arguments := p.block.Arguments
	switch {
	case e.opts.Text.Objects():
	case p.own && strings.Contains(p.form, "$input"): // a custom tool takes free text
	case strings.TrimSpace(arguments) == "":
		p.edit().Arguments = "{}"
		e.notef(ChangeBadArguments, p.turn, "the empty arguments of %q are sent as {}", p.block.Name)
	case !e.objectArguments && (!p.own || !strings.Contains(p.form, "$object")):
	case !jsonx.IsObject(arguments):
		p.edit().Arguments = `{"raw_arguments":` + jsonx.Quote(arguments) + "}"
		kind := ChangeBadArguments
		if strings.Contains(p.block.Wire.Form, "$input") {
			kind = ChangeForeignData // free text is what a custom tool takes
		}
		e.notef(kind, p.turn, "the arguments of %q are no JSON object, and are sent inside one", p.block.Name)
	case !e.opts.Text.Escaped():
		if mended := jsonx.ToValidJSON(arguments); mended != arguments {
			p.edit().Arguments = mended
			e.noteBadUnicode(p.turn)
		}
	}
}

// isLegacy reports whether a call or a result has the function_call form, which has no ids.
func (e *encoder) isLegacy(p *part) bool {
	return e.family == chatFamily && p.own && p.form != "" && !strings.Contains(p.form, "$id")
}

// adaptAnswer applies the rules that concern an assistant turn as a whole.
func (e *encoder) adaptAnswer(t *canonical.Turn, start int) {
	e.moveCallsLast(t, e.parts[start:])
	if e.family == responsesFamily {
		e.keepItemIDs(t, start)
	}
	for n := len(e.parts); e.reasoningSequel && n > start && e.parts[n-1].is(canonical.KindReasoning) && !e.isPrefill(t); n-- {
		e.parts = e.parts[:n-1]
		e.note(ChangeReasoning, t, "reasoning that leads to nothing is left out")
	}
	e.addStandIn(t, start)
}

func (e *encoder) moveCallsLast(t *canonical.Turn, parts []part) {
	if !e.callsLast && e.family != anthropicFamily {
		return
	}
	called, late := false, false
	for i := range parts {
		// Anthropic takes text after a call, but reads a server tool's block as the start of a new turn.
		p := &parts[i]
		late = late || called && (p.is(canonical.KindOpaque) && p.block.RawID != "" || e.callsLast && p.is(canonical.KindText) && !e.asSent(t))
		called = called || p.is(canonical.KindCall)
	}
	if late {
		rank := func(p part) int {
			return slices.Index([]canonical.Kind{canonical.KindCall, canonical.KindResult}, p.block.Kind)
		}
		slices.SortStableFunc(parts, func(a, b part) int { return rank(a) - rank(b) })
		e.note(ChangeOrder, t, "the calls are moved to the end of their message")
	}
}

func (e *encoder) emptyTurn(t *canonical.Turn, role canonical.Role) {
	allowed := e.emptyUser
	if role == canonical.RoleAssistant {
		allowed = e.emptyMessage || e.isPrefill(t)
	}
	if allowed && e.native(t) && role == t.Role && len(t.Blocks) == 0 {
		e.parts = append(e.parts, part{turn: t, role: role, call: -1, own: true})
	} else {
		e.note(ChangeEmptyContent, t, "a message with nothing to send is left out")
	}
}

func (e *encoder) takesSystem(t *canonical.Turn) bool {
	last := canonical.RoleSystem
	if n := len(e.parts); n > 0 {
		last = e.parts[n-1].role
	}
	switch e.midSystem {
	case systemAnywhere:
		return true
	case systemAfterUser:
		return last == canonical.RoleSystem || last == canonical.RoleUser
	case systemIfAccepted:
		return e.native(t) && t.Imported && e.sameModel(t) && (last == canonical.RoleUser || last == canonical.RoleTool) && takesSystemRole(e.model)
	default:
		return false
	}
}

// staysInHistory reports whether a leading system turn was an item of a Responses input.
func (e *encoder) staysInHistory(t *canonical.Turn) bool {
	return e.family == responsesFamily && (e.native(t) && !strings.HasPrefix(t.Wire, "$") || len(e.parts) > 0 && e.parts[0].turn != t && e.parts[0].role == canonical.RoleSystem)
}

// liftSystem moves the system text from start on out of the history.
func (e *encoder) liftSystem(start int) {
	rest := e.parts[:start]
	for _, p := range e.parts[start:] {
		switch {
		case p.block == nil:
		case p.is(canonical.KindText) || p.is(canonical.KindOpaque):
			e.system = append(e.system, p)
		default:
			rest = append(rest, p)
		}
	}
	e.parts = rest
}
