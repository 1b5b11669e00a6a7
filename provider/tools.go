package provider

import (
	"cmp"
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/toolset"
	"github.com/histstore/histstore/internal/wire"
)

// A toolEntry is one element of a request's list of tools: a definition, or a group of them.
type toolEntry struct {
	group       *jsonx.Template // nil for one by itself
	definitions []string
}

// setTools puts the definitions in the request.
func (e *encoder) setTools() {
	if e.tools.given {
		if e.Layout.Tools.Get(e.GivenSettings()).Empty() {
			e.removeTools()
		}
		return
	}
	if e.tools.setup != e.Setup { // a hook has changed the forms of the tools
		e.selectTools(e.tools.Loaded)
	}
	e.Report = append(e.Report, e.tools.Notes...)

	entries := make([]toolEntry, 0, len(e.tools.All))
	var old []string // for Layout.OldTools
	modernized := false
	for _, tool := range e.tools.All {
		switch {
		case !tool.Listed:
		case tool.Name == "":
			entries = append(entries, toolEntry{definitions: []string{e.writeProviderTool(tool)}})
		case !tool.Own || !e.IsOldTool(tool.Tool):
			entries = e.addMarkedTool(entries, tool)
		case e.Rules.OldTools && e.OriginalIDs:
			old = append(old, e.writeTool(tool, false))
		default:
			entries = e.addTool(entries, e.writeTool(tool, true), nil)
			modernized = true
		}
	}
	if modernized {
		e.Notef(wire.ChangeSetting, nil, "%s and their choice are sent in today's form, under %s", e.Layout.OldTools, e.Layout.Tools[0])
	}
	if len(old) > 0 {
		e.Settings.Set(e.Layout.OldTools, rawList(old))
	} else if e.Layout.OldTools != "" {
		e.Settings.Delete(e.Layout.OldTools)
	}
	e.setToolList(e.addBareTools(entries))
}

// groupOf returns the form of the group that a tool begins or is in, or nil.
func (e *encoder) groupOf(tool *toolset.Tool) *jsonx.Template {
	if !tool.Own {
		return nil
	}
	return e.Template(cmp.Or(tool.Namespace.Form, tool.Wire.Item))
}

// addTool adds a definition to the list, or to its last group if it belongs there.
func (e *encoder) addTool(entries []toolEntry, definition string, group *jsonx.Template) []toolEntry {
	if n := len(entries); n > 0 && entries[n-1].group != nil {
		last := &entries[n-1]
		// Where all definitions are in groups, only the first of each has its form.
		joins := group == nil
		if e.Forms.ToolGroup == nil {
			joins = group == last.group
		}
		if joins {
			last.definitions = append(last.definitions, definition)
			return entries
		}
	}
	return append(entries, toolEntry{cmp.Or(group, e.Forms.ToolGroup), []string{definition}})
}

// addBareTools defines each tool that is called, if the target needs some tools and has none.
func (e *encoder) addBareTools(entries []toolEntry) []toolEntry {
	isDefined := func(t *toolset.Tool) bool { return t.Listed && t.Name != "" }
	if !e.Rules.NeedsTools || slices.ContainsFunc(e.tools.All, isDefined) {
		return entries
	}
	defined := map[string]bool{}
	for i := range e.Calls {
		name := e.Calls[i].Name
		if defined[name] || e.sentAs(name) != "" {
			continue
		}
		defined[name] = true
		entries = e.addTool(entries, fillTool(e.Forms.Tool, name, "", toolset.NoParameters), nil)
		e.Notef(wire.ChangeToolSchema, nil, "%q gets a bare definition, as calls need one", e.Calls[i].Block.Name)
	}
	return entries
}

func (e *encoder) setToolList(entries []toolEntry) {
	list := make([]string, len(entries))
	for i, entry := range entries {
		list[i] = entry.json()
	}
	at := e.Layout.Tools
	arrivedEmpty := len(e.tools.All) == 0
	lostAll := !arrivedEmpty && e.Settings.Get(e.Layout.OldTools) == nil
	switch {
	case len(list) == 1 && at.Get(e.Settings).Kind() == jsonx.Object: // it arrived without its list
		at.Set(e.Settings, jsonx.Raw(list[0]))
	case len(list) > 0:
		at.Set(e.Settings, rawList(list))
	case !e.OriginalIDs || e.Rules.NeedsTools || lostAll:
		if arrivedEmpty && at.Get(e.Settings) != nil {
			e.Note(wire.ChangeSetting, nil, "the empty list of tools is left out")
		}
		e.removeTools()
	}
}

// removeTools removes the list of tools, and the settings that are refused without one.
func (e *encoder) removeTools() {
	e.Layout.Tools.Remove(e.Settings)
	for _, name := range e.Layout.NeedTools {
		switch {
		case e.Settings.Get(name) == nil:
		case e.Set[name] != nil:
			e.Notef(wire.ChangeNote, nil, "%s is sent as given, though it is refused with no tools", name)
		default:
			e.Settings.Delete(name)
			e.Notef(wire.ChangeSetting, nil, "%s is left out, as no tools are sent", name)
		}
	}
}

func (entry toolEntry) json() string {
	if entry.group == nil {
		return entry.definitions[0]
	}
	return jsonx.View(entry.group.Fill(nil, func(dst []byte, _ jsonx.Hole) []byte { return rawList(entry.definitions).Append(dst) }))
}

func rawList(items []string) *jsonx.Value { return jsonx.Raw("[" + strings.Join(items, ",") + "]") }
