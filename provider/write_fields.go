package provider

import (
	"cmp"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// writeField fills a hole that stands for one field of a block.
func (e *encoder) writeField(dst []byte, hole string, p *part, inside []part) []byte {
	b := p.block
	switch hole {
	case "text":
		return append(append(append(dst, '"'), b.Text...), '"')
	case "thought":
		return optional(dst, jsonx.Unescape(b.Text))
	case "id":
		return e.writeID(dst, p)
	case "name":
		if p.call < 0 || p.is(canonical.KindResult) && b.Name == "" && e.asSent(p.turn) && e.family != geminiFamily {
			return optional(dst, b.Name)
		}
		return quote(dst, e.calls[p.call].name)
	case "args", "object", "input":
		if hole == "object" || e.objectArguments {
			return jsonx.AppendCompact(dst, b.Arguments)
		}
		return jsonx.AppendQuote(dst, b.Arguments)
	case "signature":
		return optional(dst, [...]string{ownSignature: b.Signature, standInSignature: e.standIn.signature}[p.sign])
	case "item":
		if p.keep {
			return optional(dst, b.Wire.ItemID)
		}
		return dst
	}
	if b.Media != nil {
		return writeMediaField(dst, hole, b.Media)
	}
	return e.writeOutputField(dst, hole, p, inside)
}

func (e *encoder) writeID(dst []byte, p *part) []byte {
	if p.call < 0 {
		return optional(dst, p.block.RawID)
	}
	c := &e.calls[p.call]
	switch {
	case c.id.kind != derivedID && p.is(canonical.KindResult) && e.spelling.OptionalID && e.asSent(p.turn) && (c.id.kind == noID || p.block.RawID == ""):
		return optional(dst, p.block.RawID) // one of the two had no id, and that was legal
	case c.id.kind == noID:
		return dst
	case c.id.kind == rawID:
		return quote(dst, c.block.RawID)
	}
	return append(e.appendID(append(dst, '"'), c), '"')
}

func (e *encoder) writeOutputField(dst []byte, hole string, p *part, inside []part) []byte {
	b := p.block
	switch hole {
	case "error":
		if b.IsError {
			return append(dst, "true"...)
		}
	case "status":
		if b.IsError {
			return append(dst, `"error"`...)
		}
	case "media":
		return e.writeList(dst, inside, inImages)
	case "string":
		n := len(dst)
		if dst = e.writeString(dst, inside, inContent); len(dst) == n {
			return append(dst, `""`...)
		}
	case "json", "response":
		if b.Kind == canonical.KindText {
			inside = []part{*p}
		}
		return e.writeObject(dst, p, inside, hole == "json")
	}
	return dst
}

// writeObject writes a result where only an object will do: as the object that it
// arrived as, or else as text inside one.
func (e *encoder) writeObject(dst []byte, p *part, inside []part, wasObject bool) []byte {
	if wasObject && len(inside) > 0 {
		if text := jsonx.Unescape(inside[0].block.Text); jsonx.IsObject(text) {
			return jsonx.AppendCompact(dst, jsonx.ToValidJSON(text))
		}
	}
	key := `{"output":`
	if p.block.IsError {
		key = `{"error":`
	}
	return append(e.writeOutputField(append(dst, key...), "string", p, inside), '}')
}

func writeMediaField(dst []byte, hole string, m *canonical.Media) []byte {
	switch hole {
	case "data":
		return optional(dst, m.Data)
	case "url":
		if m.Data == "" {
			return optional(dst, m.URL)
		}
		dst = jsonx.AppendEscape(append(dst, `"data:`...), jsonx.ToValidText(m.Type))
		return append(jsonx.AppendEscape(append(dst, ";base64,"...), jsonx.ToValidText(m.Data)), '"')
	case "mime":
		return quote(dst, strings.Replace(m.Type, "image/*", "image/jpeg", 1))
	case "format":
		return quote(dst, extension(m))
	case "file":
		return quote(dst, cmp.Or(m.Name, "document."+extension(m)))
	}
	return dst
}
