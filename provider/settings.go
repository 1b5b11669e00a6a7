package provider

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/portable"
	"github.com/histstore/histstore/internal/wire"
)

// startSettings makes the request's top level, which the repair consults: the
// imported request's if it was in this format, under the caller's choices.
func (e *encoder) startSettings() error {
	var err error
	e.choice, err = e.opts.ToolChoice.parse()
	if err != nil {
		return err
	}
	from, imported, err := e.importedSettings()
	if err != nil {
		return err
	}
	if err := portable.Check(&e.Setup.Portable); err != nil {
		return err
	}
	e.portable = e.Setup.Portable
	oldLimit := 0
	if from != nil && from.Name == e.Name {
		e.SettingsModel = imported.Any(e.Layout.Model...).Str()
		oldLimit = e.Layout.TokenLimit(imported).Int()
		e.inherit(imported)
	} else {
		e.newSettings()
		if from != nil {
			e.translate(from, imported)
		}
	}
	e.setLimit()
	if e.opts.Stream {
		e.merge(e.Layout.Stream)
	}
	if err := e.applySet(false); err != nil {
		return err
	}
	e.setPortable()
	e.fitSettings(oldLimit)
	return nil
}

func (e *encoder) newSettings() {
	e.Settings = jsonx.Must("{}")
	e.setModel()
	if e.Layout.Defaults != nil {
		e.merge(e.Layout.Defaults(&e.Traits))
	}
	e.merge(e.Layout.NoStream)
}

// merge sets the members of a JSON object, if there is one.
func (e *encoder) merge(object string) {
	if object != "" {
		for _, member := range jsonx.Must(object).Members() {
			e.Settings.Set(member.Name, member)
		}
	}
}

func (e *encoder) setModel() {
	switch old := e.Settings.Any(e.Layout.Model...); {
	case e.Model == "" || old.Str() == e.Model:
	case old != nil:
		old.Replace(jsonx.Text(e.Model))
	case !e.Layout.ModelInURL:
		e.Settings.Set(e.Layout.Model[0], jsonx.Text(e.Model))
	}
}

func (e *encoder) setLimit() {
	switch old := e.Layout.TokenLimit(e.Settings); {
	case e.Setup.MaxTokens <= 0 || old.Int() == e.Setup.MaxTokens:
	case old != nil:
		old.Replace(jsonx.Int(e.Setup.MaxTokens))
	default:
		e.Layout.Limit[0].Set(e.Settings, jsonx.Int(e.Setup.MaxTokens))
	}
}

// applySet sets the caller's own fields. Those that an export also makes are set
// late, so that the caller has the last word.
func (e *encoder) applySet(late bool) error {
	for _, key := range slices.Sorted(maps.Keys(e.Set)) {
		value, err := jsonx.Parse(e.Set[key])
		made := key == e.Layout.System || key == e.Layout.Tools[0]
		switch {
		case err != nil:
			return fmt.Errorf("the value to set %q to: %w", key, err)
		case key == e.Layout.History:
			return fmt.Errorf("%q cannot be set: it is the history", key)
		case made != late:
		case value.Kind() == jsonx.Null:
			e.Settings.Delete(key)
		case e.holdsOurSettings(key) && value.Kind() == jsonx.Object:
			for _, member := range value.Members() {
				e.Settings.Child(key).Set(member.Name, member)
			}
		default:
			e.Settings.Set(key, value)
		}
	}
	return nil
}

// holdsOurSettings reports whether a top-level member holds settings that an export makes, which a set must not wipe out.
func (e *encoder) holdsOurSettings(key string) bool {
	return slices.ContainsFunc([]wire.Path{e.Layout.Limit[0], e.Layout.Choice}, func(p wire.Path) bool { return len(p) > 1 && p[0] == key })
}

// finishSettings adds what depends on the repaired history.
func (e *encoder) finishSettings() {
	e.run(e.Hooks.FitSettings)
	e.fitSampling()
	e.reportThinking()
	e.setSystem()
	if e.Settings.Get(e.Layout.History) == nil {
		e.Settings.Set(e.Layout.History, jsonx.List()) // the place where it is written
	}
	e.setTools()
	_ = e.applySet(true) // startSettings has checked the values
	e.setChoice()
	if allowed := e.portable.ParallelCalls; allowed != nil {
		e.unlessGiven(func() { e.setParallelCalls(*allowed) })
	}
	e.addClosingNotes()
}

func (e *encoder) setSystem() {
	if len(e.System) == 0 {
		// What is left of an imported prompt may stay if it is an empty string or list, but an empty object is refused.
		if old := e.Settings.Field(e.Layout.System); old.Kind() == jsonx.Object {
			e.Settings.Delete(old.Name)
		}
		return
	}
	form := e.Forms.SystemPrompt
	if t := e.System[0].Turn; e.Native(t) && !e.Rules.LeadingSystemMessages {
		form = cmp.Or(e.Template(t.Wire), form)
	}
	wire.Path{e.Layout.System}.Set(e.Settings, jsonx.Raw(jsonx.View(e.Fill(nil, form, e.System))))
}

func (e *encoder) addClosingNotes() {
	if e.Model == "" && e.Settings.Get(e.Layout.Model[0]) == nil {
		e.Note(wire.ChangeNote, nil, "no model is known, so the request names none")
	}
	if state := e.Layout.HeldState(e.Settings); state != nil {
		e.Notef(wire.ChangeNote, nil, "the request leans on turns that the provider holds, under %s", state.Name)
	}
}
