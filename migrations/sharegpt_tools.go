package migrations

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// takeTools reads the document's tools. A field that is not understood stays, to become metadata.
func (r *shareGPTReader) takeTools(doc *jsonx.Value) {
	field := doc.Any("tools", "functions")
	if field == nil {
		return
	}
	tools, ok := shareGPTTools(field.Literal())
	if !ok {
		r.place = field.Name
		r.doubt("these are no definitions of tools; they are kept as metadata")
		return
	}
	r.addTools(tools)
	doc.Delete(field.Name)
}

// systemTurns reads a system prompt, and moves the tools that it defines between tags to the conversation's.
func (r *shareGPTReader) systemTurns(text string) []canonical.Turn {
	var kept strings.Builder
	rest := text
	for {
		before, after, closed := strings.Cut(rest, hermesTools.end)
		if !closed {
			break
		}
		rest = after
		start := strings.LastIndex(before, hermesTools.start)
		if start >= 0 && r.addTaggedTools(before[start+len(hermesTools.start):]) {
			kept.WriteString(before[:start])
		} else {
			kept.WriteString(before + hermesTools.end)
		}
	}
	kept.WriteString(rest)
	if kept.Len() < len(text) {
		text = strings.TrimSpace(kept.String())
	}
	if text == "" {
		return nil
	}
	return []canonical.Turn{canonical.System(text)}
}

// addTaggedTools reports whether the text between two tags defined any tools.
func (r *shareGPTReader) addTaggedTools(text string) bool {
	tools, ok := shareGPTTools(text)
	if !ok && strings.Contains(text, "{") {
		r.doubt("the tools between tags are not understood; they stay in the text")
	}
	r.addTools(tools)
	return len(tools) > 0
}

// addTools keeps the first definition of each name, as data sets have them both in a field and in the prompt.
func (r *shareGPTReader) addTools(tools []canonical.Tool) {
	if r.schemas == nil {
		r.schemas = map[string]*jsonx.Value{}
	}
	for _, tool := range tools {
		if _, known := r.schemas[tool.Name]; !known {
			r.schemas[tool.Name], _ = jsonx.Parse(tool.Parameters) // nil if it has none
			r.tools = append(r.tools, tool)
		}
	}
}

// shareGPTTools reads a list of definitions, or one after another. It reports whether that is all of the text.
func shareGPTTools(text string) ([]canonical.Tool, bool) {
	var tools []canonical.Tool
	for text = hermesTrim(text); text != "" && text != "null"; {
		end := bracketedLen(text)
		list := parseJSONOrPython(text[:end])
		if list == nil {
			return nil, false
		}
		for _, v := range items(list) {
			tool := shareGPTDefinition(embeddedJSON(v))
			if tool.Name == "" {
				return nil, false
			}
			tools = append(tools, tool)
		}
		text = hermesTrim(strings.TrimPrefix(text[end:], ","))
	}
	return tools, true
}

func shareGPTDefinition(v *jsonx.Value) canonical.Tool {
	function := cmp.Or(v.Get("function"), v)
	tool := canonical.Tool{Name: function.Get("name").Str(), Description: function.Get("description").Str()}
	schema := embeddedJSON(function.Any("parameters", "input_schema", "inputSchema"))
	if schema.Kind() != jsonx.Object || schema.Empty() {
		return tool
	}
	// Some data sets list the parameters alone, with no schema around them.
	isSchema := schema.Get("type").Kind() == jsonx.String || schema.Any("properties", "$ref", "anyOf", "oneOf", "allOf") != nil
	if !isSchema {
		schema = typed("object", "properties", schema)
	}
	tool.Parameters = json.RawMessage(schema.Append(nil))
	return tool
}
