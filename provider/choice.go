package provider

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/wire"
)

// ToolChoice says whether the model must call a tool. The zero value leaves it unsaid.
type ToolChoice string

// The choices, beside [ChooseTool].
const (
	ChooseAuto     ToolChoice = "auto"
	ChooseNone     ToolChoice = "none"
	ChooseRequired ToolChoice = "required" // any tool, but some tool
)

const toolPrefix = "tool:"

// ChooseTool makes the model call the named tool. As text it is "tool:NAME".
func ChooseTool(name string) ToolChoice { return ToolChoice(toolPrefix + name) }

func (c ToolChoice) parse() (wire.Choice, error) {
	if name, ok := strings.CutPrefix(string(c), toolPrefix); ok {
		return wire.Choice{Mode: wire.ChooseTool, Tool: name}, nil
	}
	switch c {
	case "", ChooseAuto, ChooseNone, ChooseRequired:
		return wire.Choose(string(c)), nil
	default:
		return wire.Choice{}, fmt.Errorf("unknown tool choice %q: use auto, none, required or tool:NAME", c)
	}
}

// setChoice writes the tool choice, or repairs the one that the request has.
func (e *encoder) setChoice() {
	choice := e.ChoiceIn(e.Settings)
	written := choice.Mode != wire.Unsaid
	if !written {
		choice = e.choice
	}
	switch {
	case choice.Mode == wire.Unsaid:
	case e.lacksTools(choice, written):
		e.Layout.Choice.Remove(e.Settings)
		if choice.Forced() {
			e.Note(wire.ChangeSetting, nil, "the tool choice is left out, as its tool is not sent")
		}
	case choice.Forced() && e.Hooks.AllowsForcing != nil && !e.Hooks.AllowsForcing(&e.Export):
		e.Note(wire.ChangeSetting, nil, "the tool choice is relaxed to auto, as the target refuses a forced call while thinking")
		e.writeChoice(wire.Choice{Mode: wire.ChooseAuto})
	case !written || e.namesRespelledTool(choice):
		e.writeChoice(choice)
	}
}

// lacksTools reports whether a choice is about tools that are not sent. written says that the request has it already.
func (e *encoder) lacksTools(choice wire.Choice, written bool) bool {
	tools := cmp.Or(e.Layout.Tools.Get(e.Settings), e.Settings.Any(e.Layout.OtherTools...))
	if tools.Empty() {
		harmless := written && e.OriginalIDs && !choice.Forced()
		return !harmless
	}
	return choice.Mode == wire.ChooseTool && !written && !e.defines(choice.Tool)
}

func (e *encoder) namesRespelledTool(choice wire.Choice) bool {
	return choice.Mode == wire.ChooseTool && e.defines(choice.Tool) && !e.IDs.Names.Legal(choice.Tool)
}

func (e *encoder) defines(name string) bool {
	return slices.ContainsFunc(e.Setup.Tools, func(t canonical.Tool) bool { return t.Name == name })
}

func (e *encoder) writeChoice(choice wire.Choice) {
	form := e.Forms.ChoiceFor(choice.Mode)
	toolsMustStay := e.Rules.NeedsTools && len(e.Calls) > 0
	switch {
	case form != nil:
		value := form.Fill(nil, func(dst []byte, _ jsonx.Hole) []byte {
			return wire.AppendString(dst, e.IDs.Names.Spell(choice.Tool))
		})
		e.Layout.Choice.Set(e.Settings, jsonx.Raw(jsonx.View(value)))
	case e.opts.ToolChoice == ChooseNone && !toolsMustStay:
		e.Layout.Tools.Remove(e.Settings)
		e.Notef(wire.ChangeSetting, nil, "the tools are left out, as %s has no other way to forbid calls", e.Name)
	case choice.Mode != wire.ChooseAuto:
		e.Notef(wire.ChangeSetting, nil, "the tool choice is left out, as %s has none like it", e.Name)
	}
}
