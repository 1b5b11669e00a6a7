package provider

import (
	"cmp"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/parallel"
)

// The writer decides nothing: it fills the forms that repair has chosen.

func (e *encoder) writeBody() []byte {
	history := e.body.Get(e.historyKey)
	dst := append(jsonx.Buffer(e.size+e.size/64+len(e.setup.Settings)+1024), '{')
	for i, member := range e.body.Members() {
		if i > 0 {
			dst = append(dst, ',')
		}
		if dst = append(quote(dst, member.Name), ':'); member == history {
			dst = e.writeHistory(dst, history.Kind())
		} else {
			dst = append(dst, jsonx.ToValidJSON(member.JSON())...)
		}
	}
	return slices.Clip(append(dst, '}'))
}

func quote(dst []byte, s string) []byte { return jsonx.AppendQuote(dst, jsonx.ToValidText(s)) }

// optional writes nothing for "", which leaves the hole's member out.
func optional(dst []byte, s string) []byte {
	if s == "" {
		return dst
	}
	return quote(dst, s)
}

// writeHistory writes a list, or the shorthand for one message if the request arrived with it.
func (e *encoder) writeHistory(dst []byte, arrived jsonx.Kind) []byte {
	if len(e.messages) == 1 && e.messages[0].role == canonical.RoleUser {
		if m := &e.messages[0]; arrived == jsonx.Object {
			return e.writeMessage(dst, m)
		} else if arrived == jsonx.String && e.plain(m.parts) && m.parts[0].block != nil {
			return e.writeString(dst, m.parts, inContent)
		}
	}
	// A long history is written in shares, the first of them in place.
	workers := min(parallel.Workers(e.size, 256<<10), max(len(e.messages), 1))
	shares := [parallel.MaxWorkers][]byte{append(dst, '[')}
	parallel.Do(workers, func(w int) {
		share := shares[w]
		if w > 0 {
			share = slices.Grow(e.shares[w][:0], e.size/workers*9/8)
		}
		for i := len(e.messages) * w / workers; i < len(e.messages)*(w+1)/workers; i++ {
			if i > 0 {
				share = append(share, ',')
			}
			share = e.writeMessage(share, &e.messages[i])
		}
		shares[w] = share
	})
	dst = shares[0]
	for w := 1; w < workers; w++ {
		dst, e.shares[w] = append(dst, shares[w]...), shares[w]
	}
	return append(dst, ']')
}

func (e *encoder) writeMessage(dst []byte, m *message) []byte {
	switch {
	case e.family == responsesFamily:
		return e.writeItems(dst, m)
	case m.role == canonical.RoleTool:
		return e.writePart(dst, &m.parts[0])
	}
	return e.fill(dst, e.formOfMessage(m), &m.parts[0], m.parts)
}

// prefillFlags clears the marks that only a request's last message may have.
var prefillFlags = strings.NewReplacer(`"prefix":true`, `"prefix":false`, `"partial":true`, `"partial":false`)

// formOfMessage returns the form that a message arrived in, if it still fits.
func (e *encoder) formOfMessage(m *message) string {
	if t := m.parts[0].turn; t != nil && t.Wire != "" && e.owns(t) && t.Role == m.role && t.Wire[0] == '{' {
		if m != &e.messages[len(e.messages)-1] && strings.Contains(t.Wire, ":true") {
			return jsonx.ToValidJSON(prefillFlags.Replace(t.Wire))
		}
		return jsonx.ToValidJSON(t.Wire)
	}
	return e.messageForm(m.role)
}

// writeItems writes a message as Responses items: each call, result, piece of
// reasoning and run of content is one.
func (e *encoder) writeItems(dst []byte, m *message) []byte {
	var end int
	for start := 0; start < len(m.parts); start = end {
		if end = start + 1; start > 0 {
			dst = append(dst, ',')
		}
		p := &m.parts[start]
		if !isContent(p) {
			dst = e.writePart(dst, p)
			continue
		}
		for end < len(m.parts) && isContent(&m.parts[end]) && itemOf(&m.parts[end]) == "" {
			end++
		}
		dst = e.fill(dst, cmp.Or(itemOf(p), e.formOfMessage(m)), p, m.parts[start:end])
	}
	return dst
}

func isContent(p *part) bool {
	return p.block == nil || p.is(canonical.KindText) || p.is(canonical.KindMedia) || p.is(canonical.KindOpaque) && p.form != ""
}

func itemOf(p *part) string {
	if !p.own || p.block == nil {
		return ""
	}
	return jsonx.ToValidJSON(p.block.Wire.Item)
}

func (e *encoder) writePart(dst []byte, p *part) []byte {
	form := p.form
	if form == "" {
		form = itemOf(p)
	}
	return e.fill(dst, form, p, e.outputs[p.first:p.end])
}

// fill writes a form whose holes stand for the fields of p, or for the parts inside it.
func (e *encoder) fill(dst []byte, form string, p *part, inside []part) []byte {
	return jsonx.Fill(dst, form, func(dst []byte, hole string) []byte {
		switch hole {
		case "content", "parts":
			return e.writeContent(dst, inside, hole == "parts")
		case "calls":
			return e.writeList(dst, inside, inCalls)
		case "call":
			return e.writeEach(dst, inside, inLegacyCall)
		case "details":
			return e.writeList(dst, inside, inDetails)
		case "images":
			return e.writeList(dst, inside, inImages)
		case "think":
			return e.writeString(dst, inside, inThink)
		case "reasoning":
			return e.writeString(dst, inside, inReasoning)
		case "refusal":
			return e.writeString(dst, inside, inRefusal)
		}
		if p.block == nil {
			return dst
		}
		return e.writeField(dst, hole, p, inside)
	})
}

// A slot is a member of a message that holds parts.
type slot uint8

const (
	inContent slot = iota
	inCalls
	inLegacyCall
	inThink
	inReasoning
	inDetails
	inRefusal
	inImages
	nowhere
)

func (e *encoder) slotOf(p *part) slot {
	switch b := p.block; {
	case b == nil:
		return nowhere
	case e.family == geminiFamily && p.role == canonical.RoleTool && b.Kind != canonical.KindText && b.Kind != canonical.KindResult:
		return inImages
	case e.family != chatFamily:
		return inContent
	case b.Kind == canonical.KindText && b.Name == refusalField && p.own && p.turn.Wire != "":
		return inRefusal
	case b.Kind == canonical.KindCall && e.isLegacy(p):
		return inLegacyCall
	case b.Kind == canonical.KindCall:
		return inCalls
	case b.Kind == canonical.KindMedia && e.format == Ollama:
		return inImages
	case b.Kind != canonical.KindReasoning || b.Name == thinkingChunk:
		return inContent
	case b.Name == reasoningField:
		return inReasoning
	case b.Name == detailsField:
		return inDetails
	}
	return inThink
}

// writeContent writes a string where that says all, and else a list.
func (e *encoder) writeContent(dst []byte, parts []part, asList bool) []byte {
	n := len(dst)
	if e.format == Ollama || !asList && e.plain(parts) {
		dst = e.writeString(dst, parts, inContent)
	} else {
		dst = e.writeList(dst, parts, inContent)
	}
	if len(dst) == n && e.format == OpenAIChat && len(parts) > 0 && parts[0].role == canonical.RoleAssistant &&
		(!parts[0].own || !strings.Contains(parts[0].turn.Wire, `"audio":{`)) &&
		!slices.ContainsFunc(parts, func(p part) bool { return p.block != nil && p.block.Kind != canonical.KindReasoning }) {
		return append(dst, `""`...) // null only beside calls, a refusal or audio
	}
	return dst
}

// plain reports whether the content is only text in the usual form.
func (e *encoder) plain(parts []part) bool {
	for i := range parts {
		if p := &parts[i]; e.slotOf(p) == inContent && (!p.is(canonical.KindText) || p.own && p.block.Wire.Form != "") {
			return false
		}
	}
	return true
}

// writeString joins the texts of a slot. It writes nothing if there are none.
func (e *encoder) writeString(dst []byte, parts []part, s slot) []byte {
	separator := `"`
	for i := range parts {
		if e.slotOf(&parts[i]) == s {
			if parts[i].runOn && separator != `"` {
				separator = ""
			}
			dst, separator = append(append(dst, separator...), parts[i].block.Text...), `\n`
		}
	}
	if separator == `"` {
		return dst
	}
	return append(dst, '"')
}

// writeList writes nothing for a slot with no parts.
func (e *encoder) writeList(dst []byte, parts []part, s slot) []byte {
	n := len(dst)
	if dst = e.writeEach(append(dst, '['), parts, s); len(dst) == n+1 {
		return dst[:n]
	}
	return append(dst, ']')
}

func (e *encoder) writeEach(dst []byte, parts []part, s slot) []byte {
	n := len(dst)
	for i := range parts {
		if e.slotOf(&parts[i]) == s {
			if len(dst) > n {
				dst = append(dst, ',')
			}
			dst = e.writePart(dst, &parts[i])
		}
	}
	return dst
}
