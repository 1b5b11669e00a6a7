package render

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/histstore/histstore/cmd/histctl/internal/words"
	"github.com/histstore/histstore/internal/jsonx"
)

// A field is a value with a name.
type field struct{ Name, Value string }

// fields returns the members of a JSON object, in order, or nil if text is
// none. Strings lose their escapes, so that code in an argument reads as code.
func fields(text string) []field {
	if !jsonx.IsObject(text) {
		return nil
	}
	dec := jsontext.NewDecoder(strings.NewReader(text), jsonx.Lenient)
	if _, err := dec.ReadToken(); err != nil {
		return nil
	}
	var texts []string // names and values in turn
	for dec.PeekKind() != '}' {
		value, err := dec.ReadValue()
		if err != nil {
			return nil
		}
		if value.Kind() == '"' && len(value) > len(`""`) {
			texts = append(texts, jsonx.Unescape(string(value[1:len(value)-1])))
		} else {
			texts = append(texts, indent(string(value)))
		}
	}
	var list []field
	for i := 0; i < len(texts); i += 2 {
		list = append(list, field{texts[i], texts[i+1]})
	}
	return list
}

// indent lays JSON out on several lines. It leaves other text as it is, and
// JSON so deep that its indentation would dwarf it.
func indent(text string) string {
	const maxDepth = 16
	dec := jsontext.NewDecoder(strings.NewReader(text), jsonx.Lenient)
	for {
		if _, err := dec.ReadToken(); err != nil || dec.StackDepth() > maxDepth {
			return text
		}
		if dec.StackDepth() == 0 {
			break
		}
	}
	value := jsontext.Value(text)
	if value.Indent(jsontext.WithIndent("  ")) != nil {
		return text
	}
	return string(value)
}

const previewLength = 160

// preview is the start of a text, for the one line that shows while it is folded.
func preview(text string) string {
	return strings.Join(strings.Fields(words.Clip(text, previewLength)), " ")
}

// Preview is a call's arguments in brief.
func (p *part) Preview() string {
	list := fields(p.Arguments)
	if list == nil {
		return preview(p.Arguments)
	}
	var brief []string
	for _, f := range list {
		brief = append(brief, f.Name+": "+words.Clip(f.Value, previewLength))
	}
	return preview(strings.Join(brief, ", "))
}
