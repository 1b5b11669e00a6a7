package provider

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
)

// DecodeTools reads tool definitions: a list as a format has it under "tools",
// or a request that holds one. If f is empty it is detected. This is also how to
// give a provider's own tools, or fields such as "strict", which then go to that
// format alone.
func DecodeTools(f Format, data []byte) ([]canonical.Tool, error) {
	list, err := jsonx.Parse(data)
	if err != nil {
		return nil, err
	}
	if list.Kind() == jsonx.Object {
		list = or(list.Get("tools"), list.Get("toolConfig", "tools"))
	}
	if list.Kind() != jsonx.Array {
		return nil, errors.New(`want a list of tools, or an object with "tools"`)
	}
	d, err := lookup(cmp.Or(f, toolFormat(list)))
	if err != nil {
		return nil, err
	}
	r, body := reader{dialect: d}, jsonx.Must("{}")
	d.toolsAt.set(body, list)
	return append([]canonical.Tool{}, r.tools(body)...), r.err
}

func toolFormat(list *jsonx.Value) Format {
	for _, tool := range list.Items() {
		switch {
		case tool.Get("function") != nil:
			return OpenAIChat
		case tool.Get("toolSpec") != nil:
			return Bedrock
		case tool.Field("functionDeclarations") != nil:
			return Gemini
		case tool.Get("input_schema") != nil:
			return Anthropic
		case tool.Get("type").Str() == "function":
			return OpenAIResponses
		}
	}
	return OpenAIChat
}

// ToolsHash is the definition hash of a set of tools. It is the same whichever
// format declared them, and in whatever order.
func ToolsHash(tools []canonical.Tool) string {
	definitions := map[string]json.RawMessage{}
	for _, tool := range tools {
		v, name := jsonx.Must("{}"), tool.Name
		if name == "" {
			own, _ := templateRoot(tool.Wire.Form)
			if v = or(own, v); v.Get(stored.CachePoint) != nil {
				continue
			}
			name, _ = canonical.DefinitionHash(map[string]json.RawMessage{"": v.Append(nil)}, nil)
		} else {
			schema, _ := portableSchema(tool)
			v.Set("description", jsonx.Text(tool.Description))
			v.Set("parameters", schema)
		}
		definitions[name] = v.Append(nil)
	}
	hash, _ := canonical.DefinitionHash(definitions, nil) // the values were parsed, so they are JSON
	return hash
}

func (r *reader) tools(body *jsonx.Value) []canonical.Tool {
	var tools []canonical.Tool
	if list := r.toolsAt.get(body); !list.Empty() {
		entries := take(list)
		if entries.Kind() != jsonx.Array {
			entries = jsonx.List(entries)
		}
		for i, entry := range entries.Items() {
			if entry.Kind() != jsonx.Object {
				r.fail("tools[%d]: want a tool, not %s", i, entry.Kind())
				return nil
			}
			tools = append(tools, r.tool(r, entry)...)
		}
	}
	if list := body.Get("functions"); r.family == chatFamily && len(list.Items()) > 0 {
		for _, entry := range take(list).Items() {
			tool := r.function(entry, entry, "parameters")[0]
			tool.Wire.Item = legacyToolGroup
			tools = append(tools, tool)
		}
	}
	return tools
}

// function reads the tool that entry defines in spec.
func (r *reader) function(entry, spec *jsonx.Value, schemaKey string) []canonical.Tool {
	wrapped := spec != nil
	if !wrapped {
		spec = entry
	}
	if spec.Get("name").Str() == "" {
		r.fail("tools: a tool has no name")
	}
	tool := canonical.Tool{Format: string(r.format), Name: spec.Get("name").Cut("name").Str()}
	tool.Description = spec.CutMember("description", "description").Str()
	if schema := spec.Get(schemaKey).Cut("schema"); !schema.Missing() {
		tool.Parameters = schema.Append(nil)
	}
	if wrapped {
		tool.Wire.Form = formOf(entry, "")
	}
	return []canonical.Tool{tool}
}

func (r *reader) ownTool(v *jsonx.Value) []canonical.Tool {
	return []canonical.Tool{{Format: string(r.format), Wire: canonical.Wire{Form: v.Template()}}}
}

// A toolEntry is one element of a request's list: a tool, or a group of them.
type toolEntry struct {
	group string
	tools []string
}

// setTools puts the definitions in the request.
func (e *encoder) setTools() {
	var entries []toolEntry
	var legacy []string
	seen := map[string]bool{}
	for _, tool := range e.neededTools() {
		own := tool.Format == string(e.format)
		switch {
		case tool.Name == "" && own:
			entries = append(entries, toolEntry{tools: []string{e.writeTool(tool, true)}})
		case tool.Name == "":
			e.notef(ChangeForeignData, nil, "a tool that only %s has is left out", tool.Format)
		case seen[tool.Name]:
			e.notef(ChangeToolName, nil, "a second definition of %q is left out", tool.Name)
		case tool.Wire.Item == legacyToolGroup && own && e.format == OpenAIChat && e.opts.IDs == OriginalIDs:
			legacy = append(legacy, e.writeTool(tool, true))
		default:
			if own = own && tool.Wire.Item != legacyToolGroup; !own {
				e.noteExtras(nil, tool.Wire.Form)
				e.noteExtras(nil, tool.Wire.Item)
			}
			if n := len(entries); e.toolGroup == "" || n == 0 || entries[n-1].group == "" || own && tool.Wire.Item != "" {
				entries = append(entries, toolEntry{group: e.toolGroup})
			}
			entry := &entries[len(entries)-1]
			if entry.tools = append(entry.tools, e.writeTool(tool, own)); own && tool.Wire.Item != "" {
				entry.group = tool.Wire.Item
			}
		}
		seen[tool.Name] = true
	}
	if len(legacy) > 0 {
		e.body.Set("functions", rawList(legacy))
	} else {
		e.body.Delete("functions")
	}
	e.setToolList(entries)
}

func (e *encoder) setToolList(entries []toolEntry) {
	list := make([]string, len(entries))
	for i, entry := range entries {
		if list[i] = entry.tools[0]; entry.group != "" {
			list[i] = jsonx.View(jsonx.Fill(nil, entry.group, func(dst []byte, _ string) []byte { return rawList(entry.tools).Append(dst) }))
		}
	}
	switch {
	case len(list) == 1 && e.toolsAt.get(e.body).Kind() == jsonx.Object:
		e.toolsAt.set(e.body, jsonx.Raw(list[0]))
	case len(list) > 0:
		e.toolsAt.set(e.body, rawList(list))
	case e.opts.IDs != OriginalIDs || e.family == bedrockFamily:
		e.toolsAt.remove(e.body)
		e.body.Delete("parallel_tool_calls") // refused without tools
	}
}

func rawList(items []string) *jsonx.Value { return jsonx.Raw("[" + strings.Join(items, ",") + "]") }

// neededTools adds what Bedrock demands: some definition wherever there are calls.
func (e *encoder) neededTools() []canonical.Tool {
	tools := e.setup.Tools
	if e.family != bedrockFamily || slices.ContainsFunc(tools, func(t canonical.Tool) bool { return t.Name != "" }) {
		return tools
	}
	stubbed := map[string]bool{}
	for i := range e.calls {
		if name := e.calls[i].block.Name; !stubbed[name] {
			stubbed[name] = true
			tools = append(slices.Clip(tools), canonical.Tool{Name: e.calls[i].name})
			e.notef(ChangeToolSchema, nil, "%q gets a bare definition, as calls need one", name)
		}
	}
	return tools
}

func (e *encoder) writeTool(tool canonical.Tool, own bool) string {
	form := e.toolForm
	if own && tool.Wire.Form != "" && !e.refusesKeywords(tool) {
		form = tool.Wire.Form
	} else {
		own = false
	}
	return jsonx.View(jsonx.Fill(nil, form, func(dst []byte, hole string) []byte {
		switch hole {
		case "name":
			return quote(dst, e.toolName(nil, tool.Name))
		case "description":
			return optional(dst, tool.Description)
		default:
			return e.writeSchema(dst, tool, own)
		}
	}))
}

func (e *encoder) writeSchema(dst []byte, tool canonical.Tool, own bool) []byte {
	if own && e.schema == nil {
		return append(dst, tool.Parameters...)
	}
	schema, mended := portableSchema(tool)
	if own && !mended && len(tool.Parameters) > 0 {
		schema = jsonx.Must(string(tool.Parameters))
	}
	if !own {
		mended = objectRoot(schema) || mended
	}
	if e.schema != nil && e.schema(schema) || mended {
		e.note(ChangeToolSchema, nil, fmt.Sprintf("the schema of %q is put in a form that the target takes", tool.Name))
	}
	return schema.Append(dst)
}
