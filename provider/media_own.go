package provider

import (
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/wire"
)

// Media that goes back to its own format keeps its template, which may declare a wrong type
// or be the wrong kind of block. The usual form for the true type shows where to look.

// repairOwn changes only what the model would refuse of media that keeps its form. m is that media as it was identified.
func (e *encoder) repairOwn(p *wire.Part, m *canonical.Media, usual *jsonx.Template) {
	given := p.Block.Media
	fixed := *given
	if e.Media.MaxTitle > 0 {
		fixed.Name = e.title(p, given.Name)
	}
	if media.HasData(m) {
		fixed.URL = ""
		fixed.Data = e.acceptedSpelling(m.Data)
	}
	if hasExactType(given, m) {
		fixed.Type = m.Type
	} else if fixed == *given && !hasOtherHole(p.Form, usual) {
		return
	}

	c := comparison{media: &fixed}
	c.compare(p.Form.Get(), usual.Get())
	otherClass := given.Type != "" && media.Class(given) != media.Class(&fixed)
	leftURL := given.URL != fixed.URL
	mustFit := e.Traits.Media.Strict || otherClass || leftURL
	if c.otherKind && mustFit && media.HasData(m) {
		e.useUsualForm(p, m, usual)
		return
	}
	inDataURL := media.HasData(&fixed) && p.Form.Has(wire.HoleURL)
	otherPrefix := inDataURL && !leftURL && fixed.Type != given.Type
	if c.otherType || otherPrefix {
		e.noteRelabelled(p, &fixed)
	}
	if c.otherHole || fixed.Data != given.Data {
		e.noteReshaped(p)
	}
	if fixed != *given || len(c.edits) > 0 {
		e.setMedia(p, &fixed)
	}
}

// hasExactType reports whether media must be declared as just the type that it was identified as.
// Other types may have parameters, or several names.
func hasExactType(given, identified *canonical.Media) bool {
	if !media.HasData(identified) {
		return given.Type == "image/jpg"
	}
	isImageOrPDF := media.Class(identified) == "image" || media.IsPDF(identified)
	return isImageOrPDF || identified.Type != media.BaseType(given.Type)
}

func hasOtherHole(form, usual *jsonx.Template) bool {
	return form.Has(wire.HoleData) && usual.Has(wire.HoleURL)
}

// acceptedSpelling returns base64 as it is if the target takes it so.
func (e *encoder) acceptedSpelling(data string) string {
	if e.Media.URLSafe && !media.SpellingOf(data).Loose {
		return data
	}
	return media.StandardBase64(data)
}

// setMedia gives a part other media, and makes its own form say so.
func (e *encoder) setMedia(p *wire.Part, m *canonical.Media) {
	p.Edit().Media = m
	if !p.Own {
		return
	}
	p.Form = p.Form.Edit(func(root *jsonx.Value) {
		c := comparison{media: m}
		c.compare(root, e.usualForm(m).Get())
		for member, hole := range c.edits {
			member.Replace(jsonx.NewHole(hole, ""))
		}
	})
}

func (e *encoder) noteRelabelled(p *wire.Part, m *canonical.Media) {
	e.Notef(wire.ChangeMedia, p.Turn, "an attachment is labelled with its true type, %s", m.Type)
}

func (e *encoder) noteReshaped(p *wire.Part) {
	e.Notef(wire.ChangeMedia, p.Turn, "an attachment is written as %s demands", e.Name)
}

// A comparison finds where the form that media arrived in differs from the usual one for it.
type comparison struct {
	media *canonical.Media

	otherKind bool                        // it is another kind of block, or lacks a member that it needs
	otherType bool                        // it declares another type
	otherHole bool                        // it has bare base64 in the place of a data URL
	edits     map[*jsonx.Value]jsonx.Hole // the members that must become holes
}

func (c *comparison) compare(own, usual *jsonx.Value) {
	for _, want := range usual.Members() {
		got := own.Field(want.Name)
		switch hole := want.Hole(); {
		case got == nil:
			isNeeded := want.Kind() == jsonx.Object || hole == wire.HoleData || hole == wire.HoleURL
			c.otherKind = c.otherKind || isNeeded || hole == wire.HoleMIME
		case got.Hole() == wire.HoleData && hole == wire.HoleURL:
			c.otherHole = true
			c.edit(got, hole)
		case got.Hole() != "":
		case hole == wire.HoleMIME && got.Str() != c.media.Type,
			hole == wire.HoleFormat && got.Str() != media.Extension(c.media):
			c.otherType = true
			c.edit(got, hole)
		case hole == wire.HoleFile && got.Str() != c.media.Name:
			c.edit(got, hole)
		case want.Name == "type":
			c.otherKind = c.otherKind || got.Str() != want.Str()
		default:
			c.compare(got, want)
		}
	}
}

func (c *comparison) edit(member *jsonx.Value, hole jsonx.Hole) {
	if c.edits == nil {
		c.edits = map[*jsonx.Value]jsonx.Hole{}
	}
	c.edits[member] = hole
}

// passesForImage reports whether a block of the kind for images holds data that has no place in the format.
func (e *encoder) passesForImage(p *wire.Part, m *canonical.Media) bool {
	if !media.HasData(m) || e.usualForm(m) != nil {
		return false
	}
	kind := e.usualForm(&canonical.Media{Type: media.PNG, Data: m.Data, Hash: m.Hash}).Get("type").Str()
	return kind != "" && p.Form.Get("type").Str() == kind
}

// arrivedEmpty reports whether media has a place for its content, and neither content nor a file that the provider holds.
func (e *encoder) arrivedEmpty(p *wire.Part) bool {
	if m := p.Block.Media; media.HasData(m) || m.URL != "" || p.Block.Text != "" {
		return false
	}
	isPlace := func(v *jsonx.Value) bool {
		if v.Hole() == "" {
			return v.Name == "data" // a reader may leave an empty one uncut
		}
		return v.Hole() == wire.HoleData || v.Hole() == wire.HoleURL
	}
	isReference := func(v *jsonx.Value) bool { return slices.Contains(e.Media.References, v.Name) && !v.Empty() }
	return hasMember(p.Form.Get(), isPlace) && !hasMember(p.Form.Get(), isReference)
}

// hasMember reports whether a member at any depth is such.
func hasMember(v *jsonx.Value, such func(*jsonx.Value) bool) bool {
	return slices.ContainsFunc(v.Members(), func(member *jsonx.Value) bool { return such(member) || hasMember(member, such) })
}
