package provider

import (
	"cmp"

	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/toolset"
	"github.com/histstore/histstore/internal/wire"
)

// writeProviderTool returns the definition of one of the target's own tools.
func (e *encoder) writeProviderTool(tool *toolset.Tool) string {
	form := cmp.Or(e.Template(tool.Wire.Form), e.Forms.Tool)
	return fillTool(e.withDeferral(form, tool), "", "", "")
}

// writeTool returns the definition of a named tool, and reports how it differs from the stored one.
// modernize says that it cannot keep its form, as that is an older one.
func (e *encoder) writeTool(tool *toolset.Tool, modernize bool) string {
	fitted := e.tools.Fit(tool)
	var form *jsonx.Template
	switch {
	case fitted.KeepsForm && !modernize:
		form = e.ownToolForm(tool, fitted)
	case tool.FreeText && !tool.AsFunction:
		form = e.Tools.FreeText(&tool.Definition)
	default:
		form = e.Forms.Tool
	}
	if !fitted.KeepsForm || modernize {
		e.noteToolForm(tool, modernize)
	}
	if tool.SentAs != tool.Name {
		e.noteToolName(nil, tool.Name, tool.SentAs)
	}
	if len(fitted.Changes) > 0 {
		e.NoteSchema(nil, tool.Name, fitted.Changes)
	}
	form, description, schema := e.withStrictness(form, tool, fitted)
	return fillTool(e.withDeferral(form, tool), tool.SentAs, description, schema)
}

func fillTool(form *jsonx.Template, name, description, schema string) string {
	const usualForm = 128 // bytes, around the holes
	definition := make([]byte, 0, usualForm+len(name)+len(description)+len(schema))
	return jsonx.View(form.Fill(definition, func(dst []byte, hole jsonx.Hole) []byte {
		switch hole {
		case wire.HoleName:
			return wire.AppendString(dst, name)
		case wire.HoleDescription:
			return wire.AppendOptional(dst, description)
		case wire.HoleSchema:
			return append(dst, schema...)
		default:
			return dst
		}
	}))
}

// ownToolForm returns the form that a tool arrived in, with the members that depend on its schema fitted to that.
func (e *encoder) ownToolForm(tool *toolset.Tool, fitted *toolset.Fitted) *jsonx.Template {
	form := e.Template(tool.Wire.Form)
	if len(fitted.Changes) == 0 {
		return form
	}
	return form.Edit(func(entry *jsonx.Value) {
		spec := specOf(entry)
		e.RelaxStrict(nil, tool.Name, spec, &fitted.Result)
		for _, example := range spec.Get(e.Tools.Examples).Items() {
			example.Replace(jsonx.Raw(fitted.Renamed.Apply(example.JSON())))
		}
	})
}

// specOf returns the object of a tool's form that has its name.
func specOf(entry *jsonx.Value) *jsonx.Value {
	for _, member := range entry.Members() {
		if member.Get("name").Hole() == wire.HoleName {
			return member
		}
	}
	return entry
}

func (e *encoder) withDeferral(form *jsonx.Template, tool *toolset.Tool) *jsonx.Template {
	member := e.Tools.Deferral
	if !tool.Deferred || member == "" || form.Get(member).True() == tool.Defer {
		return form
	}
	return form.Edit(func(entry *jsonx.Value) {
		entry.Delete(member)
		if tool.Defer {
			entry.Set(member, jsonx.Must("true"))
		}
	})
}

// noteToolForm reports what a tool loses with the form that it arrived in.
func (e *encoder) noteToolForm(tool *toolset.Tool, modernized bool) {
	switch {
	case tool.AsFunction:
		e.Notef(wire.ChangeToolSchema, nil, "%q takes free text, and is sent as a function of one string", tool.Name)
	case tool.Own && !modernized:
		e.Notef(wire.ChangeToolSchema, nil, "%q is sent in the usual form of a tool, as its own would be refused", tool.Name)
	}
	if tool.Namespace.Name != "" && !tool.KeepsNamespace() {
		e.Notef(wire.ChangeToolName, nil, "%q is sent outside its namespace %q, which its description names", tool.Name, tool.Namespace.Name)
	}
	e.noteExtras(nil, tool.Format, e.untranslated(tool))
	if !tool.Own {
		e.noteExtras(nil, tool.Format, tool.Wire.Item)
	}
}

// untranslated returns a tool's stored form, less the members that are sent in another way or have a note of their own.
func (e *encoder) untranslated(tool *toolset.Tool) string {
	if tool.Wire.Form == "" {
		return tool.Wire.Form
	}
	entry := e.Template(tool.Wire.Form).Get().Clone()
	specOf(entry).Delete("strict")
	if tool.Deferred {
		entry.Delete(formats.Find(tool.Format).Tools.Deferral)
	}
	if tool.FreeText {
		specOf(entry).Delete("format")
	}
	return entry.Template()
}
