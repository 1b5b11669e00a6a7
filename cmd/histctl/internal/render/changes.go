package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

// A change is a difference between the setup of a turn and that of its parent.
type change struct {
	Title  string
	Detail string           // what became of which tools
	System string           // the new system prompt
	Tools  []canonical.Tool // the new tools
}

func changes(before, after *canonical.Setup) []change {
	if before == after {
		return nil
	}
	before = cmp.Or(before, &canonical.Setup{})
	var found []change
	if before.System != after.System {
		found = append(found, change{Title: changeTitle("System prompt", len(before.System), len(after.System)), System: after.System})
	}
	if len(before.Tools)+len(after.Tools) > 0 && !sameTools(before.Tools, after.Tools) {
		found = append(found, change{
			Title:  changeTitle("Tools", len(before.Tools), len(after.Tools)),
			Detail: toolChanges(before.Tools, after.Tools),
			Tools:  after.Tools,
		})
	}
	return found
}

func changeTitle(subject string, before, after int) string {
	switch {
	case before == 0:
		return subject
	case after == 0:
		return subject + " removed"
	}
	return subject + " changed"
}

func sameTools(a, b []canonical.Tool) bool { return provider.ToolsHash(a) == provider.ToolsHash(b) }

// toolChanges says which tools were added, removed or redefined.
func toolChanges(before, after []canonical.Tool) string {
	old, current := byName(before), byName(after)
	var list []string
	for _, tool := range slices.Concat(after, before) {
		switch name := toolName(tool); {
		case old[name] == nil && current[name] == nil: // already listed
		case len(before) == 0 || len(after) == 0:
			list = append(list, name)
		case old[name] == nil:
			list = append(list, "added "+name)
		case current[name] == nil:
			list = append(list, "removed "+name)
		case !sameTools(old[name], current[name]):
			list = append(list, "redefined "+name)
		}
		delete(old, toolName(tool))
		delete(current, toolName(tool))
	}
	return strings.Join(list, ", ")
}

func byName(tools []canonical.Tool) map[string][]canonical.Tool {
	named := map[string][]canonical.Tool{}
	for _, tool := range tools {
		named[toolName(tool)] = append(named[toolName(tool)], tool)
	}
	return named
}

// toolName names a provider's own tool by its type, or else its first field.
func toolName(tool canonical.Tool) string {
	if tool.Name != "" {
		return tool.Name
	}
	declared := fields(tool.Wire.Form)
	if i := slices.IndexFunc(declared, func(f field) bool { return f.Name == "type" }); i >= 0 {
		return declared[i].Value
	}
	if len(declared) > 0 {
		return declared[0].Name
	}
	return "built-in tool"
}
