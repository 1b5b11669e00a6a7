package wire

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// ReadTools reads a list of tool definitions. It changes list.
func (f *Format) ReadTools(list *jsonx.Value) ([]canonical.Tool, error) {
	r := &Reader{Format: f}
	tools := r.toolList(list.Items())
	return tools, r.err
}

// tools takes the definitions out of a request.
func (r *Reader) tools(body *jsonx.Value) []canonical.Tool {
	var tools []canonical.Tool
	if list := r.Layout.Tools.Get(body); list.Kind() == jsonx.Array {
		tools = r.toolList(take(list).Items())
	} else if !list.Empty() {
		tools = r.toolList([]*jsonx.Value{take(list)})
	}
	if list := body.Get(r.Layout.OldTools); r.Layout.OldTools != "" && list.Kind() == jsonx.Array {
		for _, entry := range take(list).Items() {
			tool := r.Function(entry, entry, "parameters")
			tool.Wire.Item = r.Layout.oldToolGroup()
			tools = append(tools, tool)
		}
	}
	return tools
}

func (r *Reader) toolList(entries []*jsonx.Value) []canonical.Tool {
	var tools []canonical.Tool
	for i, entry := range entries {
		if entry.Kind() != jsonx.Object {
			r.Fail("tools[%d]: want a tool, not %s", i, entry.Kind())
			return nil
		}
		tools = append(tools, r.Read.Tool(r, entry)...)
	}
	return tools
}

// oldToolGroup returns the template that a tool from under OldTools is stored with.
func (l *Layout) oldToolGroup() string {
	group := jsonx.Must("{}")
	group.Set(l.OldTools, jsonx.NewHole(HoleParts, ""))
	return group.Template()
}

// IsOldTool reports whether a tool that was declared in the target's format was under Layout.OldTools.
func (x *Export) IsOldTool(tool canonical.Tool) bool {
	return x.Layout.OldTools != "" && x.Template(tool.Wire.Item).Get(x.Layout.OldTools).Hole() == HoleParts
}

// Function reads the tool that entry defines in spec, which is entry itself or an object in it.
func (r *Reader) Function(entry, spec *jsonx.Value, schemaKey string) canonical.Tool {
	if spec.Get("name").Str() == "" {
		r.Fail("tools: a tool has no name")
	}
	tool := canonical.Tool{Format: r.Name}
	tool.Name = spec.Get("name").Cut(HoleName).Str()
	tool.Description = spec.CutMember("description", HoleDescription).Str()
	if schema := spec.Get(schemaKey).Cut(HoleSchema); !schema.Missing() {
		tool.Parameters = schema.Append(nil)
	}
	tool.Wire.Form = entry.Template()
	return tool
}

// ProviderTool keeps the definition of a tool that the provider runs itself.
func (r *Reader) ProviderTool(v *jsonx.Value) []canonical.Tool {
	return []canonical.Tool{{Format: r.Name, Wire: canonical.Wire{Form: v.Template()}}}
}

// ReadFlatTool is a Tool for a format whose functions are objects of the type "function" with "parameters".
func ReadFlatTool(r *Reader, v *jsonx.Value) []canonical.Tool {
	if v.Get("type").Str() != "function" {
		return r.ProviderTool(v)
	}
	return []canonical.Tool{r.Function(v, v, "parameters")}
}
