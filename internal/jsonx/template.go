package jsonx

import (
	"bytes"
	"strings"
)

// A template is compact JSON in which some members' values are holes:
//
//	{"type":"text","text":$text,"citations":$cites|null,"note":"costs $$5"}
//
// Filling writes a value in each. Where there is none, the member takes the
// fallback after the bar, or is left out. A real dollar sign is doubled.

// fallbacks are the empty values that a hole remembers.
var fallbacks = []string{"null", `""`, "[]", "{}", "false"}

// Cut returns the value of a member and leaves a hole in its place. An empty
// value becomes the hole's fallback. On nil it does nothing.
func (v *Value) Cut(name string) *Value {
	if v == nil {
		return nil
	}
	old := *v
	v.kind, v.raw, v.items = hole, "$"+name, nil
	if old.Empty() {
		v.raw += "|" + old.JSON()
	}
	return &old
}

// CutMember is [Value.Cut] for a member of v, but adds the hole even if the
// member is absent, so that a value can be supplied later.
func (v *Value) CutMember(member, name string) *Value {
	if m := v.Get(member); m != nil {
		return m.Cut(name)
	}
	v.Set(member, &Value{kind: hole, raw: "$" + name})
	return nil
}

// Template returns v, with its holes, as a template.
func (v *Value) Template() string {
	return View(v.write(make([]byte, 0, 96), func(dst []byte, s string) []byte {
		return append(dst, strings.ReplaceAll(s, "$", "$$")...)
	}))
}

// ParseTemplate parses a template whose holes are all left unfilled.
func ParseTemplate(template string) (*Value, error) {
	return ParseString(View(Fill(nil, template, func(dst []byte, _ string) []byte { return dst })))
}

// Fill appends a template. For each hole it calls value, which appends JSON,
// or nothing if it has no value.
func Fill(dst []byte, template string, value func(dst []byte, hole string) []byte) []byte {
	for {
		i := strings.IndexByte(template, '$')
		if i < 0 {
			return append(dst, template...)
		}
		dst, template = append(dst, template[:i]...), template[i+1:]
		if strings.HasPrefix(template, "$") {
			dst, template = append(dst, '$'), template[1:]
			continue
		}
		var name, fallback string
		name, fallback, template = splitHole(template)
		n := len(dst)
		if dst = value(dst, name); len(dst) > n {
			continue
		}
		if fallback != "" {
			dst = append(dst, fallback...)
		} else {
			dst, template = dropMember(dst, template)
		}
	}
}

func splitHole(s string) (name, fallback, rest string) {
	i := 0
	for i < len(s) && 'a' <= s[i] && s[i] <= 'z' {
		i++
	}
	if i < len(s) && s[i] == '|' {
		for _, f := range fallbacks {
			if strings.HasPrefix(s[i+1:], f) {
				return s[:i], f, s[i+1+len(f):]
			}
		}
	}
	return s[:i], "", s[i:]
}

// dropMember takes back the name that dst ends with, and one comma. The names
// of holes' members hold no quotes.
func dropMember(dst []byte, rest string) ([]byte, string) {
	if !bytes.HasSuffix(dst, []byte(`":`)) {
		return append(dst, "null"...), rest
	}
	dst = dst[:max(bytes.LastIndexByte(dst[:len(dst)-2], '"'), 0)]
	if n := len(dst); n > 0 && dst[n-1] == ',' {
		return dst[:n-1], rest
	}
	return dst, strings.TrimPrefix(rest, ",")
}

// ValidTemplate reports whether a template gives JSON however it is filled.
func ValidTemplate(template string) bool {
	full := Fill(nil, template, func(dst []byte, _ string) []byte { return append(dst, `{"":0}`...) })
	_, err := ParseTemplate(template)
	return err == nil && Valid(View(full))
}
