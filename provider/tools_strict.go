package provider

import (
	"errors"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/schema"
	"github.com/histstore/histstore/internal/toolset"
	"github.com/histstore/histstore/internal/wire"
)

// A strictness is what becomes of a tool that is to be more or less strict than its form says.
type strictness struct {
	strict  bool
	schema  string        // if it is strict
	fitted  schema.Result // what that took
	refusal error         // why it is not, although it was to be
}

// planStrictness decides on each tool that was declared strict in another format, or that the setting changes.
func (e *encoder) planStrictness() {
	plan, setting := &e.tools, e.portable.StrictTools
	plan.strict = nil
	var limits *schema.Strict
	for _, tool := range plan.All {
		if !tool.Listed || tool.Name == "" || tool.FreeText {
			continue
		}
		declared := specOf(e.Template(tool.Wire.Form).Get()).Get("strict").True()
		wanted := declared
		if setting != nil {
			wanted = *setting
		}
		if !wanted && !declared {
			continue
		}
		if plan.strict == nil {
			plan.strict = map[*toolset.Tool]strictness{}
			limits = e.strictLimits()
		}
		// What was strict in this very format has been taken so, unless it was by another model.
		isAlready := declared && plan.Fit(tool).KeepsForm && (e.SettingsModel == e.Model || !e.refusesSchemas())
		switch {
		case !wanted:
			plan.strict[tool] = strictness{}
		case !isAlready:
			plan.strict[tool] = e.makeStrict(tool, limits)
		case setting != nil:
			e.makeStrict(tool, limits) // it is only counted
		}
	}
}

func (e *encoder) makeStrict(tool *toolset.Tool, limits *schema.Strict) strictness {
	if !e.Portable.StrictTools {
		return strictness{refusal: errors.New(e.hasNone())}
	}
	if e.refusesSchemas() {
		return strictness{refusal: errors.New("the model takes no strict tools")}
	}
	root, err := jsonx.ParseString(e.tools.Fit(tool).Schema)
	if err != nil {
		root = jsonx.Must(toolset.NoParameters)
	}
	fitted, err := limits.FitTool(root)
	if err != nil {
		return strictness{refusal: err}
	}
	return strictness{strict: true, schema: root.JSON(), fitted: fitted}
}

// withStrictness returns a tool's form, description and schema as the plan changes them.
func (e *encoder) withStrictness(form *jsonx.Template, tool *toolset.Tool, fitted *toolset.Fitted) (_ *jsonx.Template, description, schema string) {
	s, planned := e.tools.strict[tool]
	if !planned {
		return form, fitted.Description, fitted.Schema
	}
	if s.refusal != nil {
		e.Notef(wire.ChangeSetting, nil, "%q is not strict, as %v", tool.Name, s.refusal)
	}
	if !s.strict {
		return form.Edit(func(entry *jsonx.Value) { e.loosen(specOf(entry)) }), fitted.Description, fitted.Schema
	}
	if len(s.fitted.Changes) > 0 {
		e.NoteSchema(nil, tool.Name, s.fitted.Changes)
	}
	if !form.Has(wire.HoleSchema) {
		form = e.Forms.Tool
	}
	form = form.Edit(func(entry *jsonx.Value) { specOf(entry).Set("strict", jsonx.Must("true")) })
	return form, s.fitted.Describe(fitted.Description), s.schema
}

// loosen makes a definition as strict as the format's usual form, which either says false or nothing.
func (e *encoder) loosen(spec *jsonx.Value) {
	spec.Delete("strict")
	if specOf(e.Forms.Tool.Get()).Get("strict") != nil {
		spec.Set("strict", jsonx.Must("false"))
	}
}
