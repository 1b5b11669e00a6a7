package wire

import "github.com/histstore/histstore/internal/jsonx"

// EachSchema visits a JSON Schema and all within it, parents first.
func EachSchema(schema *jsonx.Value, visit func(*jsonx.Value)) {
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
			EachSchema(s, visit)
		}
	}
}

// EachProperty visits the schema of every property, at any depth.
func EachProperty(root *jsonx.Value, visit func(*jsonx.Value)) {
	EachSchema(root, func(s *jsonx.Value) {
		for _, property := range s.Get("properties").Members() {
			visit(property)
		}
	})
}

// ObjectRoot makes a schema say that it is of an object, as arguments are. It reports whether it had to.
func ObjectRoot(root *jsonx.Value) bool {
	if root.Get("type").Str() == "object" {
		return false
	}
	root.Set("type", jsonx.Text("object"))
	return true
}
