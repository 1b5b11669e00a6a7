package jsonx

import "strings"

// JSON returns v without white space, and "" for nil.
func (v *Value) JSON() string {
	if v == nil {
		return ""
	}
	return string(v.Append(nil))
}

// Append appends v without white space. Scalars keep their spelling.
func (v *Value) Append(dst []byte) []byte { return new(printer).append(dst, v) }

// A printer writes values without white space.
type printer struct {
	doubleDollars bool
	hole          func(dst []byte, v *Value) []byte // nil writes a hole as a template spells it
}

func (p *printer) append(dst []byte, v *Value) []byte {
	switch v.Kind() {
	case Absent:
		return append(dst, "null"...)
	case Array:
		return append(p.items(append(dst, '['), v), ']')
	case Object:
		return append(p.items(append(dst, '{'), v), '}')
	case hole:
		if p.hole != nil {
			return p.hole(dst, v)
		}
		return append(dst, v.raw...)
	default:
		return p.literal(dst, v.raw)
	}
}

func (p *printer) items(dst []byte, v *Value) []byte {
	for i, item := range v.items {
		if i > 0 {
			dst = append(dst, ',')
		}
		if v.kind == Object {
			dst = append(dst, '"')
			dst = p.literal(dst, string(Escape(item.Name)))
			dst = append(dst, '"', ':')
		}
		dst = p.append(dst, item)
	}
	return dst
}

func (p *printer) literal(dst []byte, json string) []byte {
	if p.doubleDollars {
		json = strings.ReplaceAll(json, "$", "$$")
	}
	return append(dst, json...)
}
