package wire

import (
	"cmp"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// The writer fills the forms that the repair has chosen. It changes nothing and reports
// nothing. What it still decides is spelling: whether content is a string or a list, and
// which holes get no value.

// WriteMessage appends a message: one entry of the history, or several if that is a list of items.
func (x *Export) WriteMessage(dst []byte, m *Message) []byte {
	switch {
	case x.Hooks.IsContent != nil:
		return x.writeItems(dst, m)
	case m.Role == canonical.RoleTool:
		return x.WritePart(dst, &m.Parts[0])
	}
	return x.Fill(dst, m.Form, m.Parts)
}

// writeItems writes each run of content as a message item, and any other part as an item of its own.
func (x *Export) writeItems(dst []byte, m *Message) []byte {
	isContent := x.Hooks.IsContent
	var end int
	for start := 0; start < len(m.Parts); start = end {
		if start > 0 {
			dst = append(dst, ',')
		}
		first := &m.Parts[start]
		end = start + 1
		if !isContent(x, first) {
			dst = x.WritePart(dst, first)
			continue
		}
		for end < len(m.Parts) && m.Parts[end].Item == nil && isContent(x, &m.Parts[end]) {
			end++
		}
		dst = x.Fill(dst, cmp.Or(first.Item, m.Form), m.Parts[start:end])
	}
	return dst
}

// WritePart appends a part in its form.
func (x *Export) WritePart(dst []byte, p *Part) []byte {
	return x.fill(dst, cmp.Or(p.Form, p.Item), p, x.Inside(p))
}

// Fill appends a form that holds some parts, such as that of a message.
func (x *Export) Fill(dst []byte, form *jsonx.Template, parts []Part) []byte {
	return x.fill(dst, form, &parts[0], parts)
}

// fill writes a form whose holes stand for the fields of p, or for the parts inside it.
func (x *Export) fill(dst []byte, form *jsonx.Template, p *Part, inside []Part) []byte {
	return form.Fill(dst, func(dst []byte, hole jsonx.Hole) []byte {
		switch hole {
		case HoleContent, HoleParts:
			if x.Rules.TextContent || hole == HoleContent && IsPlainText(inside) {
				return WriteText(dst, inside, InContent)
			}
			return x.writeList(dst, inside, InContent)
		case HoleCalls:
			return x.writeList(dst, inside, InCalls)
		case HoleCall:
			return x.writeEach(dst, inside, InCall)
		case HoleDetails:
			return x.writeList(dst, inside, InDetails)
		case HoleImages, HoleMedia:
			return x.writeList(dst, inside, InImages)
		case HoleThink:
			return WriteText(dst, inside, InThink)
		case HoleReasoning:
			return WriteText(dst, inside, InReasoning)
		case HoleRefusal:
			return WriteText(dst, inside, InRefusal)
		}
		if p.Block == nil {
			return dst
		}
		return x.writeField(dst, hole, p, inside)
	})
}

// IsPlainText reports whether the content among parts is only text in the usual form, so that a string says all.
func IsPlainText(parts []Part) bool {
	for i := range parts {
		p := &parts[i]
		if !p.in(InContent) {
			continue
		}
		if !p.Is(canonical.KindText) || p.HasOwnForm() || p.InList {
			return false
		}
	}
	return true
}

// WriteText appends the texts of a slot as one string, or nothing if there are none.
func WriteText(dst []byte, parts []Part, s Slot) []byte {
	start := len(dst)
	for i := range parts {
		p := &parts[i]
		if !p.in(s) {
			continue
		}
		if len(dst) == start {
			dst = append(dst, '"')
		} else if !p.RunsOn {
			dst = append(dst, `\n`...)
		}
		dst = append(dst, p.Block.Text...)
	}
	if len(dst) == start {
		return dst
	}
	return append(dst, '"')
}

// writeList appends the parts of a slot as a list, or nothing if there are none.
func (x *Export) writeList(dst []byte, parts []Part, s Slot) []byte {
	start := len(dst)
	dst = x.writeEach(append(dst, '['), parts, s)
	if len(dst) == start+1 {
		return dst[:start]
	}
	return append(dst, ']')
}

func (x *Export) writeEach(dst []byte, parts []Part, s Slot) []byte {
	start := len(dst)
	for i := range parts {
		if !parts[i].in(s) {
			continue
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
		dst = x.WritePart(dst, &parts[i])
	}
	return dst
}

// WriteStringShorthand is a WriteShorthand hook for a format whose history can be one string.
func WriteStringShorthand(_ *Export, dst []byte, m *Message, kind jsonx.Kind) []byte {
	if kind != jsonx.String || !IsPlainText(m.Parts) {
		return dst
	}
	return WriteText(dst, m.Parts, InContent)
}
