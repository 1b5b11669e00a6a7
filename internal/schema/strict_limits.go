package schema

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/histstore/histstore/internal/jsonx"
)

func isObject(s *jsonx.Value) bool { return slices.Contains(texts(s.Get("type")), "object") }

// isMap reports whether an object's content lies in properties that it does not name.
func isMap(s *jsonx.Value) bool {
	others := s.Get("additionalProperties")
	return len(s.Get("patternProperties").Members()) > 0 || len(others.Members()) > 0 || namesNoProperties(s) && !isFalse(others)
}

func namesNoProperties(s *jsonx.Value) bool {
	return isObject(s) && s.Get("properties").Empty() && s.Any("allOf", "anyOf", "oneOf", "$ref") == nil
}

// requiresUndeclared reports whether no object would fit a schema once it is closed.
func requiresUndeclared(s *jsonx.Value) bool {
	return slices.ContainsFunc(texts(s.Get("required")), func(name string) bool { return s.Get("properties", name) == nil })
}

// isOverOpenAIsSize reports whether a schema has more properties, values, text or levels than OpenAI takes.
func isOverOpenAIsSize(root *jsonx.Value) bool {
	var properties, values, text int
	hasLongEnum := false
	walk(root, func(s *jsonx.Value) {
		for _, member := range slices.Concat(s.Get("properties").Members(), s.Get("$defs").Members()) {
			text += utf8.RuneCountInString(member.Name)
		}
		enum := texts(s.Get("enum"))
		enumText := utf8.RuneCountInString(strings.Join(enum, ""))
		hasLongEnum = hasLongEnum || len(enum) > 250 && enumText > 15_000
		properties += len(s.Get("properties").Members())
		values += len(enum)
		text += enumText + utf8.RuneCountInString(s.Get("const").Str())
	})
	isLarge := properties > 5000 || values > 1000 || text > 120_000
	return isLarge || hasLongEnum || nesting(root) > 10
}

// nesting returns how many objects lie one within another. It follows no reference.
func nesting(s *jsonx.Value) int {
	deepest := 0
	for _, keyword := range s.Members() {
		for _, inner := range subschemas(keyword) {
			deepest = max(deepest, nesting(inner))
		}
	}
	if isObject(s) {
		deepest++
	}
	return deepest
}

func allowsAnyValue(s *jsonx.Value) bool {
	hasBoolean := slices.ContainsFunc(slices.Concat(s.Get("properties").Members(), s.Get("anyOf").Items()), isBoolean)
	lacksItems := slices.Contains(texts(s.Get("type")), "array") && s.Get("items").Kind() != jsonx.Object
	return hasBoolean || lacksItems || s.Any("type", "anyOf", "$ref", "enum", "const") == nil
}

// countChoices counts the properties that may be left out, and those that have alternatives.
func countChoices(root *jsonx.Value) (optional, unions int) {
	walk(root, func(s *jsonx.Value) {
		required := texts(s.Get("required"))
		for _, property := range s.Get("properties").Members() {
			if !slices.Contains(required, property.Name) {
				optional++
			}
			if property.Get("anyOf") != nil || len(property.Get("type").Items()) > 1 {
				unions++
			}
		}
	})
	return optional, unions
}

// isRecursive reports whether a reference leads back to where it stands.
func isRecursive(root *jsonx.Value) bool {
	d := newDocument(root)
	done := map[*jsonx.Value]bool{} // false while a definition is being followed
	var leadsBack func(s *jsonx.Value) bool
	leadsBack = func(s *jsonx.Value) bool {
		if !hasReference(s) {
			return false
		}
		target := d.resolve(s.Get("$ref").Str())
		if finished, met := done[target]; met {
			return !finished
		}
		done[target] = false
		found := anywhere(target, leadsBack)
		done[target] = true
		return found
	}
	return anywhere(root, leadsBack)
}
