package wire

import (
	"fmt"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// ReadTools reads a list of tool definitions as a request's are read: what is not understood is kept. It changes list.
func (f *Format) ReadTools(list *jsonx.Value) ([]canonical.Tool, error) {
	r := &Reader{Format: f}
	tools := r.toolList(list.Items())
	return tools, r.err
}

// ReadToolsStrictly is [Format.ReadTools], but fails for a definition that is not understood.
func (f *Format) ReadToolsStrictly(list *jsonx.Value) ([]canonical.Tool, error) {
	r := &Reader{Format: f, strict: true}
	tools := r.toolList(list.Items())
	return tools, r.err
}

// tools takes the definitions out of a request.
func (r *Reader) tools(body *jsonx.Value) []canonical.Tool {
	if r.err != nil {
		return nil
	}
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
		if entry.Kind() == jsonx.Object {
			tools = append(tools, r.Read.Tool(r, entry)...)
		} else {
			r.Fail("want a tool, not %s", entry.Kind())
		}
		if r.err != nil {
			r.err = fmt.Errorf("tools[%d]: %w", i, r.err)
			return nil
		}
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
// schemaKey is "" for a tool that takes no schema.
func (r *Reader) Function(entry, spec *jsonx.Value, schemaKey string) canonical.Tool {
	if schemaKey == "" {
		return r.namedTool(entry, spec)
	}
	return r.FunctionWith(entry, spec, spec.Get(schemaKey).Cut(HoleSchema))
}

// FunctionWith is [Reader.Function] for a schema, or nil, that has been cut out of entry.
// If there is none, one under another format's key is taken, so that no export is without it.
func (r *Reader) FunctionWith(entry, spec, schema *jsonx.Value) canonical.Tool {
	stray := straySchema(entry, spec, schema)
	if r.strict {
		r.checkFunction(spec, schema, stray)
	}
	adopted := schema.Empty() && stray != nil && !isFieldList(stray)
	if adopted {
		schema = stray.Cut(HoleSchema)
	}
	tool := r.namedTool(entry, spec)
	if !schema.Missing() {
		tool.Parameters = schema.Append(nil)
	}
	if adopted && r.Tools.NeedsSchema {
		tool.Wire.Form = "" // it would be refused
	}
	return tool
}

// FlatFunction reads a function that lacks the object which the format has around it, and so cannot keep its form.
func (r *Reader) FlatFunction(v *jsonx.Value, schemaKey string) canonical.Tool {
	tool := r.Function(v, v, schemaKey)
	schema, _ := jsonx.Parse(tool.Parameters) // nil if there is none
	if lost := straySchema(v, v, schema); lost != nil {
		r.failStray(tool.Name, lost)
	}
	tool.Wire.Form = ""
	return tool
}

func (r *Reader) namedTool(entry, spec *jsonx.Value) canonical.Tool {
	if spec.Get("name").Str() == "" {
		r.Fail("a tool has no name")
	}
	tool := canonical.Tool{Format: r.Name}
	tool.Name = spec.Get("name").Cut(HoleName).Str()
	tool.Description = spec.CutMember("description", HoleDescription).Str()
	tool.Wire.Form = entry.Template()
	return tool
}

// ProviderTool keeps the definition of a tool that the provider runs itself.
func (r *Reader) ProviderTool(v *jsonx.Value) []canonical.Tool {
	if r.strict {
		r.checkProviderTool(v)
	}
	return []canonical.Tool{{Format: r.Name, Wire: canonical.Wire{Form: v.Template()}}}
}

// ReadFlatTool is a Tool for a format whose functions are objects of the type "function" with "parameters".
func ReadFlatTool(r *Reader, v *jsonx.Value) []canonical.Tool {
	if v.Get("type").Str() != "function" {
		return r.ProviderTool(v)
	}
	return []canonical.Tool{r.Function(v, v, "parameters")}
}
