package wire

import (
	"cmp"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
)

// AppendString appends s as a JSON string, with invalid Unicode replaced.
func AppendString(dst []byte, s string) []byte { return jsonx.AppendQuote(dst, jsonx.ToValidText(s)) }

// AppendOptional is [AppendString], but appends nothing for "", which leaves a hole without a value.
func AppendOptional(dst []byte, s string) []byte {
	if s == "" {
		return dst
	}
	return AppendString(dst, s)
}

func appendEscaped(dst []byte, text jsonx.Escaped) []byte {
	dst = append(dst, '"')
	dst = append(dst, text...)
	return append(dst, '"')
}

// writeField fills a hole that stands for one field of a block.
func (x *Export) writeField(dst []byte, hole jsonx.Hole, p *Part, inside []Part) []byte {
	b := p.Block
	switch hole {
	case HoleText:
		return appendEscaped(dst, b.Text)
	case HoleThought:
		return AppendOptional(dst, b.Text.Unescape())
	case HoleID:
		return x.writeID(dst, p)
	case HoleName:
		return x.writeName(dst, p)
	case HoleArgs, HoleObject, HoleInput:
		if hole == HoleObject || hole == HoleArgs && x.Rules.ObjectArguments {
			return jsonx.AppendCompact(dst, b.Arguments)
		}
		return jsonx.AppendQuote(dst, b.Arguments)
	case HoleSignature:
		return AppendOptional(dst, x.signature(p))
	case HoleItem:
		if !p.KeepItemID {
			return dst
		}
		return AppendOptional(dst, b.Wire.ItemID)
	}
	if b.Media != nil {
		return x.writeMediaField(dst, hole, b.Media)
	}
	return writeResultField(dst, hole, p, inside)
}

func (x *Export) signature(p *Part) string {
	switch p.Signing {
	case OwnSignature:
		return p.Block.Signature
	case StandInSignature:
		return x.Rules.StandIn.Signature
	default:
		return ""
	}
}

func (x *Export) writeID(dst []byte, p *Part) []byte {
	if p.Call == NoCall {
		return AppendOptional(dst, p.Block.RawID)
	}
	c := &x.Calls[p.Call]
	if c.IDKind == DerivedID {
		return appendEscaped(dst, jsonx.Escaped(c.ID))
	}
	// Where ids are optional, a call or its result may have arrived without one.
	oneLacksID := c.IDKind == NoID || p.Block.RawID == ""
	if oneLacksID && x.IDs.Optional && x.isResultAsSent(p) {
		return AppendOptional(dst, p.Block.RawID)
	}
	return AppendOptional(dst, c.ID)
}

func (x *Export) writeName(dst []byte, p *Part) []byte {
	if p.Call == NoCall {
		return AppendOptional(dst, p.Block.Name)
	}
	if p.Block.Name == "" && !x.Rules.ResultsNeedName && x.isResultAsSent(p) {
		return dst
	}
	return AppendString(dst, x.Calls[p.Call].Name)
}

func (x *Export) isResultAsSent(p *Part) bool { return p.Is(canonical.KindResult) && x.AsSent(p.Turn) }

func writeResultField(dst []byte, hole jsonx.Hole, p *Part, inside []Part) []byte {
	switch hole {
	case HoleError:
		if p.Block.IsError {
			return append(dst, "true"...)
		}
	case HoleStatus:
		if p.Block.IsError {
			return append(dst, `"error"`...)
		}
	case HoleString:
		return writeOutput(dst, inside)
	case HoleJSON, HoleResponse:
		if p.Is(canonical.KindText) {
			inside = []Part{*p}
		}
		if hole == HoleJSON && len(inside) > 0 {
			if text := inside[0].Block.Text.Unescape(); jsonx.IsObject(text) {
				return jsonx.AppendCompact(dst, jsonx.ToValidJSON(text))
			}
		}
		return writeWrappedOutput(dst, inside, p.Block.IsError)
	}
	return dst
}

// writeOutput appends a result's text, even if there is none.
func writeOutput(dst []byte, inside []Part) []byte {
	start := len(dst)
	dst = WriteText(dst, inside, InContent)
	if len(dst) == start {
		return append(dst, `""`...)
	}
	return dst
}

// writeWrappedOutput appends a result's text where only an object will do.
func writeWrappedOutput(dst []byte, inside []Part, failed bool) []byte {
	if failed {
		dst = append(dst, `{"error":`...)
	} else {
		dst = append(dst, `{"output":`...)
	}
	return append(writeOutput(dst, inside), '}')
}

func (x *Export) writeMediaField(dst []byte, hole jsonx.Hole, m *canonical.Media) []byte {
	switch hole {
	case HoleData:
		if !media.HasData(m) {
			return dst
		}
		return append(x.appendData(append(dst, '"'), m), '"')
	case HoleURL:
		if !media.HasData(m) {
			return AppendOptional(dst, m.URL)
		}
		return x.appendDataURL(dst, m)
	case HoleMIME:
		if m.Type == "image/*" {
			return AppendString(dst, "image/jpeg") // some type must be named
		}
		return AppendString(dst, m.Type)
	case HoleFormat:
		return AppendString(dst, media.Extension(m))
	case HoleFile:
		return AppendString(dst, cmp.Or(m.Name, "document."+media.Extension(m)))
	}
	return dst
}

func (x *Export) appendDataURL(dst []byte, m *canonical.Media) []byte {
	dst = append(dst, `"data:`...)
	dst = jsonx.AppendEscape(dst, jsonx.ToValidText(m.Type))
	dst = append(dst, ";base64,"...)
	return append(x.appendData(dst, m), '"')
}

// appendData appends base64 within a string.
func (x *Export) appendData(dst []byte, m *canonical.Media) []byte {
	if media.IsStored(m) {
		return x.Attachments.AppendBase64(dst, m)
	}
	return jsonx.AppendEscape(dst, jsonx.ToValidText(m.Data))
}
