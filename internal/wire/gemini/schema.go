package gemini

import (
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/wire"
)

// keywords are all that Gemini's own kind of schema takes, which is the one under "parameters".
var keywords = []string{
	"type", "format", "title", "description", "nullable", "enum", "default", "example", "properties", "required", "propertyOrdering",
	"items", "anyOf", "pattern", "minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties",
}

// portableSchema undoes the spellings of Gemini's kind of schema: keywords in snake_case,
// counts as strings, types in capitals, and nullable.
func portableSchema(root *jsonx.Value) {
	wire.EachSchema(root, func(schema *jsonx.Value) {
		for _, keyword := range keywords {
			if member := schema.Field(keyword); member != nil {
				member.Name = keyword
				unquoteCount(member)
			}
		}
		if kind := schema.Get("type"); kind.Kind() == jsonx.String {
			lower := jsonx.Text(strings.ToLower(kind.Str()))
			if schema.Get("nullable").True() {
				kind.Replace(jsonx.List(lower, jsonx.Text("null")))
			} else {
				kind.Replace(lower)
			}
		}
		schema.Delete("nullable", "propertyOrdering")
	})
}

func unquoteCount(member *jsonx.Value) {
	if !strings.HasPrefix(member.Name, "min") && !strings.HasPrefix(member.Name, "max") {
		return
	}
	if count, err := jsonx.ParseString(member.Str()); err == nil {
		member.Replace(count)
	}
}

// refusesOwnTool reports whether a tool has ordinary JSON Schema where Gemini takes only its own kind.
func refusesOwnTool(tool canonical.Tool, form *jsonx.Template) bool {
	if form.Get("parameters").Hole() != wire.HoleSchema {
		return false
	}
	root, _ := jsonx.Parse(tool.Parameters) // nil if there are none
	refused := false
	wire.EachSchema(root, func(schema *jsonx.Value) {
		for _, member := range schema.Members() {
			known := slices.ContainsFunc(keywords, func(keyword string) bool { return schema.Field(keyword) == member })
			severalTypes := member.Name == "type" && member.Kind() == jsonx.Array
			refused = refused || !known || severalTypes
		}
	})
	return refused
}
