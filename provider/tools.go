package provider

import (
	"cmp"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/wire"
)

// A toolEntry is one element of a request's list of tools: a definition, or a group of them.
type toolEntry struct {
	group       *jsonx.Template // nil for one by itself
	definitions []string
}

// setTools puts the definitions in the request.
func (e *encoder) setTools() {
	var entries []toolEntry
	var old []string // for Layout.OldTools
	seen := map[string]bool{}
	for _, tool := range e.neededTools() {
		own := tool.Format == e.Name
		switch {
		case tool.Name == "" && own:
			entries = append(entries, toolEntry{definitions: []string{e.writeTool(tool, true)}})
		case tool.Name == "":
			e.Notef(wire.ChangeForeignData, nil, "a tool that only %s has is left out", tool.Format)
		case seen[tool.Name]:
			e.Notef(wire.ChangeToolName, nil, "a second definition of %q is left out", tool.Name)
		case own && !e.IsOldTool(tool):
			entries = e.addTool(entries, e.writeTool(tool, true), e.Template(tool.Wire.Item))
		case own && e.Rules.OldTools && e.OriginalIDs:
			old = append(old, e.writeTool(tool, true))
		default:
			e.noteExtras(nil, tool.Format, tool.Wire.Form)
			e.noteExtras(nil, tool.Format, tool.Wire.Item)
			entries = e.addTool(entries, e.writeTool(tool, false), nil)
		}
		seen[tool.Name] = true
	}
	if len(old) > 0 {
		e.Settings.Set(e.Layout.OldTools, rawList(old))
	} else if e.Layout.OldTools != "" {
		e.Settings.Delete(e.Layout.OldTools)
	}
	e.setToolList(entries)
}

// addTool adds a definition to the last group if there is one. group, if not nil, is a new one that it begins.
func (e *encoder) addTool(entries []toolEntry, definition string, group *jsonx.Template) []toolEntry {
	n := len(entries)
	if group == nil && n > 0 && entries[n-1].group != nil {
		entries[n-1].definitions = append(entries[n-1].definitions, definition)
		return entries
	}
	return append(entries, toolEntry{cmp.Or(group, e.Forms.ToolGroup), []string{definition}})
}

func (e *encoder) setToolList(entries []toolEntry) {
	list := make([]string, len(entries))
	for i, entry := range entries {
		list[i] = entry.json()
	}
	at := e.Layout.Tools
	switch {
	case len(list) == 1 && at.Get(e.Settings).Kind() == jsonx.Object: // it arrived without its list
		at.Set(e.Settings, jsonx.Raw(list[0]))
	case len(list) > 0:
		at.Set(e.Settings, rawList(list))
	case !e.OriginalIDs || e.Rules.NeedsTools:
		at.Remove(e.Settings)
		e.Settings.Delete(e.Layout.NeedTools...)
	}
}

func (entry toolEntry) json() string {
	if entry.group == nil {
		return entry.definitions[0]
	}
	return jsonx.View(entry.group.Fill(nil, func(dst []byte, _ jsonx.Hole) []byte { return rawList(entry.definitions).Append(dst) }))
}

func rawList(items []string) *jsonx.Value { return jsonx.Raw("[" + strings.Join(items, ",") + "]") }

// neededTools returns the setup's tools. If there are none and the target needs some, each that is called gets a bare definition.
func (e *encoder) neededTools() []canonical.Tool {
	tools := e.Setup.Tools
	if !e.Rules.NeedsTools || slices.ContainsFunc(tools, func(t canonical.Tool) bool { return t.Name != "" }) {
		return tools
	}
	defined := map[string]bool{}
	for i := range e.Calls {
		if name := e.Calls[i].Block.Name; !defined[name] {
			defined[name] = true
			tools = append(slices.Clip(tools), canonical.Tool{Name: e.Calls[i].Name})
			e.Notef(wire.ChangeToolSchema, nil, "%q gets a bare definition, as calls need one", name)
		}
	}
	return tools
}

// writeTool returns a definition as JSON. own says that it may keep the form that it arrived in.
func (e *encoder) writeTool(tool canonical.Tool, own bool) string {
	form := e.Template(tool.Wire.Form)
	own = own && form != nil
	if own && e.Hooks.RefusesOwnTool != nil {
		own = !e.Hooks.RefusesOwnTool(tool, form)
	}
	if !own {
		form = e.Forms.Tool
	}
	return jsonx.View(form.Fill(nil, func(dst []byte, hole jsonx.Hole) []byte {
		switch hole {
		case wire.HoleName:
			return wire.AppendString(dst, e.toolName(nil, tool.Name))
		case wire.HoleDescription:
			return wire.AppendOptional(dst, tool.Description)
		case wire.HoleSchema:
			return e.appendSchema(dst, tool, own)
		default:
			return dst
		}
	}))
}
