package provider

import (
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// portableSchema returns a tool's parameters as ordinary JSON Schema, and whether
// they had to be replaced.
func portableSchema(tool canonical.Tool) (schema *jsonx.Value, replaced bool) {
	schema, err := jsonx.Parse(tool.Parameters)
	if err != nil || schema.Kind() != jsonx.Object {
		return jsonx.Must(`{"type":"object","properties":{}}`), len(tool.Parameters) > 0
	}
	if tool.Format == string(Gemini) {
		eachSchema(schema, fromGemini)
	}
	return schema, false
}

// eachSchema visits a schema and all within it, parents first.
func eachSchema(schema *jsonx.Value, visit func(*jsonx.Value)) {
	if schema.Kind() != jsonx.Object {
		return
	}
	visit(schema)
	for _, member := range schema.Members() {
		var inner []*jsonx.Value
		switch member.Name {
		case "properties", "patternProperties", "$defs", "definitions":
			inner = member.Members()
		case "anyOf", "any_of", "oneOf", "allOf", "prefixItems":
			inner = member.Items()
		case "items", "additionalProperties", "not":
			inner = []*jsonx.Value{member}
		}
		for _, s := range inner {
			eachSchema(s, visit)
		}
	}
}

// geminiKeywords are all that Gemini's own "parameters" take.
var geminiKeywords = []string{
	"type", "format", "title", "description", "nullable", "enum", "default", "example", "properties", "required", "propertyOrdering",
	"items", "anyOf", "pattern", "minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties",
}

// fromGemini undoes the spellings of Gemini's dialect: types in capitals, keywords
// in snake_case, counts as strings, and nullable.
func fromGemini(schema *jsonx.Value) {
	for _, keyword := range geminiKeywords {
		member := schema.Field(keyword)
		if member == nil {
			continue
		}
		member.Name = keyword
		if count, err := jsonx.ParseString(member.Str()); err == nil && (keyword[:3] == "min" || keyword[:3] == "max") {
			member.Replace(count)
		}
	}
	if kind := schema.Get("type"); kind.Kind() == jsonx.String {
		if kind.Replace(jsonx.Text(strings.ToLower(kind.Str()))); schema.Get("nullable").True() {
			kind.Replace(jsonx.List(jsonx.Text(kind.Str()), jsonx.Text("null")))
		}
	}
	schema.Delete("nullable", "propertyOrdering")
}

// refusesKeywords reports whether a tool has ordinary JSON Schema where Gemini takes only its own.
func (e *encoder) refusesKeywords(tool canonical.Tool) bool {
	if e.family != geminiFamily || !strings.Contains(tool.Wire.Form, `"parameters":$schema`) {
		return false
	}
	schema, _ := jsonx.Parse(tool.Parameters)
	refused := false
	eachSchema(schema, func(s *jsonx.Value) {
		for _, member := range s.Members() {
			refused = refused || member.Name == "type" && member.Kind() == jsonx.Array ||
				!slices.ContainsFunc(geminiKeywords, func(keyword string) bool { return s.Field(keyword) == member })
		}
	})
	return refused
}

// objectRoot makes a schema say that it is of an object, as arguments are.
func objectRoot(root *jsonx.Value) bool {
	if root.Get("type").Str() == "object" {
		return false
	}
	root.Set("type", jsonx.Text("object"))
	return true
}

func typeEveryProperty(root *jsonx.Value) (mended bool) {
	eachSchema(root, func(s *jsonx.Value) {
		for _, property := range s.Get("properties").Members() {
			if property.Kind() == jsonx.Bool {
				property.Replace(jsonx.Must("{}"))
			}
			if property.Kind() == jsonx.Object && property.Any("type", "anyOf", "oneOf", "allOf", "$ref") == nil {
				property.Set("type", jsonx.Text(likelyType(property)))
				mended = true
			}
		}
	})
	return mended
}

func likelyType(schema *jsonx.Value) string {
	switch example := or(schema.Get("enum").First(), schema.Any("const", "default", "minimum", "maximum")).Kind(); {
	case schema.Any("properties", "additionalProperties") != nil || example == jsonx.Object:
		return "object"
	case schema.Get("items") != nil || example == jsonx.Array:
		return "array"
	case example == jsonx.Number:
		return "number"
	case example == jsonx.Bool:
		return "boolean"
	}
	return "string"
}

func noBooleanSchemas(root *jsonx.Value) (mended bool) {
	eachSchema(root, func(s *jsonx.Value) {
		for _, property := range s.Get("properties").Members() {
			if property.Kind() == jsonx.Bool {
				property.Replace(jsonx.Must("{}"))
				mended = true
			}
		}
	})
	return mended
}
