package provider

import (
	"cmp"
	"slices"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/toolset"
	"github.com/histstore/histstore/internal/wire"
)

// A choiceSource says where an export's tool choice comes from.
type choiceSource int

const (
	unwritten choiceSource = iota // the option ToolChoice, or a request in another format
	inherited                     // a request in the target's format
	given                         // the caller's own fields
)

func (e *encoder) wantedChoice() (wire.Choice, choiceSource) {
	if choice := e.ChoiceIn(e.GivenSettings()); choice.Mode != wire.Unsaid {
		return choice, given
	}
	if choice := e.ChoiceIn(e.Settings); choice.Mode != wire.Unsaid {
		return choice, inherited
	}
	return e.choice, unwritten
}

// translateChoice takes the tool choice from a request that was imported in another format.
func (e *encoder) translateChoice(from *wire.Format, settings *jsonx.Value) {
	if e.choice.Mode != wire.Unsaid || !e.endsWithImport() {
		return
	}
	e.choice = from.ChoiceIn(settings)
	imported := from.Layout.Choice.Get(settings)
	if e.choice.Mode == wire.Unsaid && !imported.Empty() {
		e.Notef(wire.ChangeSetting, nil, "the tool choice is left out, as only %s has it", from.Name)
	}
}

// refusesForcing reports whether the model never takes that mode of forcing a call.
func (e *encoder) refusesForcing(mode wire.ChoiceMode) bool {
	refuses := e.Tools.RefusesChoice
	return e.Traits.Tools.NoForcedChoice || refuses != nil && refuses(&e.Traits.Tools, mode)
}

// needsOnlyChosen reports whether the target has no choice that keeps the model to the tools that this one names.
func (e *encoder) needsOnlyChosen(choice wire.Choice, source choiceSource) bool {
	isDefined := func(name string) bool {
		return slices.ContainsFunc(e.tools.Named(name), func(t *toolset.Tool) bool { return t.Name != "" || t.Own })
	}
	switch {
	case source == given:
		return false
	case choice.Mode == wire.ChooseTool:
		return isDefined(choice.Tool) && e.refusesForcing(wire.ChooseTool) && !e.refusesForcing(wire.ChooseAny)
	case len(choice.Allowed) == 0:
		return false
	case e.Tools.ChooseAmong == nil:
		return true
	case source == inherited && e.hasUnlistedTools():
		return false
	default:
		takesList := source == inherited || e.tools.ForVendor()
		return !takesList || !slices.ContainsFunc(choice.Allowed, isDefined)
	}
}

// hasUnlistedTools reports whether the model may have tools that the plan does not know.
func (e *encoder) hasUnlistedTools() bool {
	if e.tools.given || e.Layout.HeldState(e.Settings) != nil {
		return true
	}
	return slices.ContainsFunc(e.Layout.OtherTools, func(name string) bool {
		return name != e.Layout.OldTools && !e.Settings.Get(name).Empty()
	})
}

// setChoice writes the tool choice, or repairs the one that the request has.
func (e *encoder) setChoice() {
	choice, source := e.wantedChoice()
	if choice.Mode == wire.Unsaid {
		return
	}
	if source == given {
		if refusal := cmp.Or(e.whyNoChoice(choice, source), e.whyNotForced(choice)); refusal != "" {
			e.Note(wire.ChangeNote, nil, "the tool choice is sent as given, though "+refusal)
		}
		return
	}
	if reason := e.whyNoChoice(choice, source); reason != "" {
		e.removeChoice(e.Settings)
		e.Note(wire.ChangeSetting, nil, "the tool choice is left out, as "+reason)
		return
	}
	rewrite := source == unwritten
	if e.tools.onlyChosen {
		if choice.Mode == wire.ChooseTool {
			choice.Mode = wire.ChooseAny
			e.Note(wire.ChangeSetting, nil, "the tool choice forces any call, as the model takes none that names a tool")
		}
		choice.Allowed = nil
		rewrite = true
	}
	if reason := e.whyNotForced(choice); reason != "" {
		choice.Mode = wire.ChooseAuto
		e.Note(wire.ChangeSetting, nil, "the tool choice is relaxed to auto, as "+reason)
		rewrite = true
	}
	if source == inherited && slices.ContainsFunc(choice.Names(), e.isStaleInChoice) {
		e.Note(wire.ChangeSetting, nil, "the tool choice is fitted to the tools that are sent")
		rewrite = true
	}
	if rewrite {
		e.writeChoice(choice)
	}
}

// whyNoChoice says why a choice cannot be sent at all, or returns "".
func (e *encoder) whyNoChoice(choice wire.Choice, source choiceSource) string {
	hasTools := !cmp.Or(e.Layout.Tools.Get(e.Settings), e.Settings.Any(e.Layout.OtherTools...)).Empty()
	harmless := source != unwritten && e.OriginalIDs && !choice.Forced() && len(e.tools.All) == 0
	switch {
	case !hasTools && !harmless:
		return "no tools are sent"
	case choice.Mode == wire.ChooseTool && !e.isCallable(choice.Tool):
		return "its tool is not sent"
	default:
		return ""
	}
}

func (e *encoder) isCallable(name string) bool {
	isBuiltin := e.IDs.IsBuiltin != nil && e.IDs.IsBuiltin(name)
	if isBuiltin || e.hasUnlistedTools() || len(e.tools.Named(name)) > 0 {
		return true
	}
	return slices.ContainsFunc(e.tools.All, func(t *toolset.Tool) bool { return t.Listed && t.SentAs == name })
}

// whyNotForced says why the model would refuse a choice that forces a call, or returns "".
// It may turn thinking off so that it would not.
func (e *encoder) whyNotForced(choice wire.Choice) string {
	switch {
	case !choice.Forced():
		return ""
	case e.refusesForcing(choice.Mode):
		return "the model refuses a forced call"
	case e.Hooks.AllowsForcing != nil && !e.Hooks.AllowsForcing(&e.Export):
		return "the target refuses a forced call while thinking"
	default:
		return ""
	}
}

// isStaleInChoice reports whether a name in an inherited choice no longer fits the tool that it stands for.
func (e *encoder) isStaleInChoice(name string) bool {
	isChanged := func(t *toolset.Tool) bool { return t.Name != "" && (t.SentAs != t.Name || t.AsFunction) }
	return !e.isCallable(name) || slices.ContainsFunc(e.tools.Named(name), isChanged)
}

// allowedTools returns the app's tools that names stand for, as they are sent.
func (e *encoder) allowedTools(names []string) []wire.Allowed {
	var tools []wire.Allowed
	for _, name := range names {
		for _, t := range e.tools.Named(name) {
			allowed := wire.Allowed{Name: t.SentAs, FreeText: t.FreeText && !t.AsFunction}
			if t.Name != "" && !slices.Contains(tools, allowed) {
				tools = append(tools, allowed)
			}
		}
	}
	return tools
}

func (e *encoder) writeChoice(choice wire.Choice) {
	value := e.spellChoice(choice)
	toolsMustStay := e.Rules.NeedsTools && len(e.Calls) > 0
	switch {
	case value != nil:
		if option := e.Layout.Choice.Get(e.Settings).Get(e.Tools.ChoiceOption); option != nil {
			value.Set(option.Name, option)
		}
		e.Settings.Delete(e.Layout.OldChoice)
		e.Layout.Choice.Set(e.Settings, value)
	case choice.Mode == wire.ChooseNone && !toolsMustStay && e.opts.ToolChoice == ChooseNone:
		e.removeTools()
		e.Notef(wire.ChangeSetting, nil, "the tools are left out, as %s has no other way to forbid calls", e.Name)
	case choice.Mode != wire.ChooseAuto:
		e.Notef(wire.ChangeSetting, nil, "the tool choice is left out, as %s has none like it", e.Name)
	}
}

// spellChoice returns a choice as the target has it, or nil if it has none like it.
func (e *encoder) spellChoice(choice wire.Choice) *jsonx.Value {
	if allowed := e.allowedTools(choice.Allowed); len(allowed) > 0 && e.Tools.ChooseAmong != nil {
		return e.Tools.ChooseAmong(choice.Forced(), allowed)
	}
	form := e.Forms.ChoiceFor(choice.Mode)
	if form == nil {
		return nil
	}
	tool := wire.Allowed{Name: e.IDs.Names.Spell(choice.Tool)}
	if named := e.allowedTools([]string{choice.Tool}); len(named) > 0 {
		tool = named[0]
	}
	if choice.Mode == wire.ChooseTool && tool.FreeText {
		form = e.Tools.ChooseFreeText
	}
	return jsonx.Must(jsonx.View(form.Fill(nil, func(dst []byte, _ jsonx.Hole) []byte { return wire.AppendString(dst, tool.Name) })))
}
