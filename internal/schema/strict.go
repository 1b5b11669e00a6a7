package schema

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
)

// Strict is a maker's limits on the schemas that it holds answers and calls to. It counts those of one request.
type Strict struct {
	dialect     Dialect
	allRequired bool

	limited                 bool
	tools, optional, unions int // how many more the request has room for, if it is limited
}

// NewStrict returns Claude's limits for its dialect, and else OpenAI's, which other makers follow.
// The sources are the two makers' guides to structured outputs.
func NewStrict(name models.Dialect) *Strict {
	drafts := Dialect{noBlanks, onlySchemas, requiredLists, numericBounds, typeNames, prefixItems}
	shapes := Dialect{noAllOf, noOneOf, noTuples, bareAnyOf}
	if name == models.ClaudeDialect {
		dialect := slices.Concat(drafts, Dialect{onlyDefs}, shapes, Dialect{claudeKeywords, closedObjects})
		return &Strict{dialect: dialect, limited: true, tools: 20, optional: 24, unions: 16}
	}
	dialect := slices.Concat(drafts, Dialect{onlyDefs}, shapes, Dialect{bareRefs, openAIKeywords, closedObjects})
	return &Strict{dialect: dialect, allRequired: true}
}

var (
	claudeKeywords = rewrite{apply: describing(isOutsideClaudes), phrase: "keywords that a strict schema lacks are said in words"}
	openAIKeywords = rewrite{apply: describing(isOutsideOpenAIs), phrase: claudeKeywords.phrase}
	closedObjects  = rewrite{apply: (*editor).closeObjects, phrase: "objects take no other properties"}
)

// FitTool is [Strict.Fit] for a tool's parameters.
func (s *Strict) FitTool(root *jsonx.Value) (Result, error) {
	if s.limited && s.tools == 0 {
		return Result{}, errors.New("the model takes no more strict tools")
	}
	result, err := s.Fit(root)
	if err == nil {
		s.tools--
	}
	return result, err
}

// Fit rewrites a schema into a strict one. It may take fewer properties than before, but all that are declared.
// If that cannot be, the error says why, as a clause, and root is spoiled.
func (s *Strict) Fit(root *jsonx.Value) (Result, error) {
	if anywhere(root, func(v *jsonx.Value) bool { return isMap(v, v == root) }) {
		return Result{}, errors.New("an object in it takes keys of any name")
	}
	result := Fit(root, s.dialect)
	optional, unions := countChoices(root)
	switch {
	case anywhere(root, allowsAnyValue):
		return result, errors.New("a part of it takes values of any type")
	case s.allRequired && root.Get("type").Str() != "object":
		return result, errors.New("its root is no plain object")
	case s.allRequired && optional > 0:
		return result, errors.New("it has optional properties")
	case !s.limited:
		return result, nil
	case isRecursive(root):
		return result, errors.New("it is recursive")
	case optional > s.optional || unions > s.unions:
		return result, fmt.Errorf("the model takes only %d more optional properties, and %d with alternatives", s.optional, s.unions)
	}
	s.optional -= optional
	s.unions -= unions
	return result, nil
}

func isObject(s *jsonx.Value) bool { return slices.Contains(texts(s.Get("type")), "object") }

// isMap reports whether an object's content lies in properties that it does not name. A root that names none is just empty.
func isMap(s *jsonx.Value, isRoot bool) bool {
	others := s.Get("additionalProperties")
	if len(s.Get("patternProperties").Members()) > 0 || len(others.Members()) > 0 {
		return true
	}
	namesNone := isObject(s) && s.Get("properties").Empty() && s.Any("allOf", "anyOf", "oneOf", "$ref") == nil
	return namesNone && !isFalse(others) && (!isRoot || others != nil)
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

func (e *editor) closeObjects() bool {
	return e.each(func(s *jsonx.Value) bool {
		if !isObject(s) || isFalse(s.Get("additionalProperties")) && s.Get("properties") != nil {
			return false
		}
		s.Child("properties")
		s.Set("additionalProperties", jsonx.Must("false"))
		return true
	})
}

// describing returns a rewrite that says some keywords in words.
func describing(matches func(keyword *jsonx.Value) bool) func(*editor) bool {
	return func(e *editor) bool {
		return e.each(func(s *jsonx.Value) bool { return e.moveToDescription(s, matches) })
	}
}

var (
	strictKeywords = []string{
		"type", "title", "description", "enum", "const", "anyOf", "$ref", "$defs", "$schema", "properties", "required", "additionalProperties", "items",
	}
	strictFormats = []string{"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
	openAIBounds  = []string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minItems", "maxItems", "minLength", "maxLength"}

	// hardPattern finds looking around, references to groups and word boundaries.
	hardPattern = regexp.MustCompile(`\(\?<?[=!]|\\[1-9bB]`)
)

func isOutsideStrict(keyword *jsonx.Value) bool {
	switch keyword.Name {
	case "format":
		return !slices.Contains(strictFormats, keyword.Str())
	case "pattern":
		return hardPattern.MatchString(keyword.Str())
	default:
		return !slices.Contains(strictKeywords, keyword.Name)
	}
}

func isOutsideOpenAIs(keyword *jsonx.Value) bool {
	return !slices.Contains(openAIBounds, keyword.Name) && isOutsideStrict(keyword)
}

func isOutsideClaudes(keyword *jsonx.Value) bool {
	switch {
	case keyword.Name == "default", keyword.Name == "format" && keyword.Str() == "uri":
		return false
	case keyword.Name == "minItems":
		return keyword.Int() > 1
	default:
		return isOutsideStrict(keyword)
	}
}
