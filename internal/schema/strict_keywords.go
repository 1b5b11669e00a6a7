package schema

import (
	"regexp"
	"slices"

	"github.com/histstore/histstore/internal/jsonx"
)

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
