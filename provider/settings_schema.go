package provider

import (
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/schema"
	"github.com/histstore/histstore/internal/wire"
)

const answerSchema = "the answer's schema"

// refusesSchemas reports whether the model takes neither a schema for its answer nor strict tools.
func (e *encoder) refusesSchemas() bool {
	here := e.Portable.RefusesSchemas
	return e.Traits.Settings.NoSchemas || here != nil && here(&e.Traits)
}

// whyNoSchema says why the answer can have no schema, or returns "".
func (e *encoder) whyNoSchema() string {
	switch {
	case e.Portable.SetSchema == nil:
		return e.hasNone()
	case e.refusesSchemas():
		return "the model takes none"
	case e.Traits.Settings.NoSchemaWithTools && len(e.Setup.Tools) > 0:
		return "the model takes none beside tools"
	default:
		return ""
	}
}

// setSchema holds the answer to a schema, or to none if that is null.
func (e *encoder) setSchema(root *jsonx.Value) {
	at := &e.Portable
	at.TakeSchema(e.Settings)
	if root.Kind() == jsonx.Null {
		return
	}
	if reason := e.whyNoSchema(); reason != "" {
		e.leaveSettingOut(answerSchema, reason)
		return
	}
	if at.Schemas == wire.AnySchema {
		at.SetSchema(e.Settings, root, false)
		return
	}
	strict := root.Clone()
	fitted, err := schema.NewStrict(e.dialect()).Fit(strict)
	switch {
	case err != nil && at.Schemas == wire.OnlyStrict:
		e.leaveSettingOut(answerSchema, err.Error())
	case err != nil:
		e.Notef(wire.ChangeSetting, nil, "%s is sent as a guide that the model may stray from, as %v", answerSchema, err)
		at.SetSchema(e.Settings, root, false)
	default:
		if len(fitted.Remarks) > 0 {
			strict.Set("description", jsonx.Text(fitted.Describe(strict.Get("description").Str())))
		}
		if len(fitted.Changes) > 0 {
			e.Notef(wire.ChangeSetting, nil, "%s is made strict: %s", answerSchema, strings.Join(fitted.Changes, "; "))
		}
		at.SetSchema(e.Settings, strict, true)
	}
}

// fitInheritedSchema leaves out a schema that was for another model, if this one refuses it.
func (e *encoder) fitInheritedSchema() {
	if e.SettingsModel == e.Model || e.SettingsModel == "" || e.Portable.SetSchema == nil {
		return
	}
	if reason := e.whyNoSchema(); reason != "" && e.Portable.TakeSchema(e.Settings) != nil {
		e.leaveSettingOut(answerSchema, reason)
	}
}

// strictLimits returns the model's limits on strict tools, less what the answer's schema takes of them.
func (e *encoder) strictLimits() *schema.Strict {
	limits := schema.NewStrict(e.dialect())
	if root := e.Portable.TakeSchema(e.Settings.Clone()); root != nil {
		_, _ = limits.Fit(root) // it is only counted
	}
	return limits
}
