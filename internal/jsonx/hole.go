package jsonx

// Cut returns a value and leaves a hole in its place. An empty value becomes the
// hole's fallback. On nil it does nothing.
func (v *Value) Cut(h Hole) *Value {
	if v == nil {
		return nil
	}
	old := *v
	if old.Empty() {
		v.Replace(NewHole(h, old.JSON()))
	} else {
		v.Replace(NewHole(h, ""))
	}
	return &old
}

// CutMember is [Value.Cut] for a member of v, but adds the hole even if the
// member is absent, so that a value can be supplied later.
func (v *Value) CutMember(name string, h Hole) *Value {
	if member := v.Get(name); member != nil {
		return member.Cut(h)
	}
	v.Set(name, NewHole(h, ""))
	return nil
}

// NewHole returns a hole. fallback is the JSON of an empty value, or "" for none.
func NewHole(h Hole, fallback string) *Value {
	if fallback == "" {
		return &Value{kind: hole, raw: "$" + string(h)}
	}
	return &Value{kind: hole, raw: "$" + string(h) + "|" + fallback}
}

// Hole returns the name of the hole that v is, or "" if it is none.
func (v *Value) Hole() Hole {
	if v.Kind() != hole {
		return ""
	}
	name, _, _ := splitHole(v.raw[1:])
	return Hole(name)
}

// Template returns v, with its holes, as the text of a [Template].
func (v *Value) Template() string {
	w := printer{doubleDollars: true}
	return View(w.append(make([]byte, 0, 96), v))
}
