package migrations

import (
	"strconv"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

// parseJSONOrPython reads an object or a list, as JSON or as Python prints it. For any other text it returns nil.
func parseJSONOrPython(text string) *jsonx.Value {
	text = hermesTrim(text)
	if text == "" || bracketedLen(text) != len(text) {
		return nil
	}
	if v, err := jsonx.ParseString(text); err == nil {
		return v
	}
	v, err := jsonx.ParseString(pythonToJSON(text))
	if err != nil {
		return nil
	}
	return v
}

// bracketedLen returns the length of the object or list that text begins with, or zero. It only matches
// brackets and quotes. It gives up at a tag or a backslash outside a string, which keeps a search linear.
func bracketedLen(text string) int {
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return 0
	}
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case '"', '\'':
			i += quotedLen(text[i:]) - 1
		case '<', '\\':
			return 0
		}
		if depth == 0 {
			return i + 1
		}
	}
	return 0
}

// quotedLen returns the length of the string that text begins with, or of all the text if that does not end.
func quotedLen(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return i + 1
		}
	}
	return len(text)
}

var pythonWords = strings.NewReplacer("True", "true", "False", "false", "None", "null", "(", "[", ",)", "]", ")", "]")

// pythonToJSON respells a literal whose strings all end. What is no literal gives invalid JSON.
func pythonToJSON(text string) string {
	var out strings.Builder
	for {
		start := strings.IndexAny(text, `"'`)
		if start < 0 {
			return out.String() + pythonWords.Replace(text)
		}
		end := start + quotedLen(text[start:])
		out.WriteString(pythonWords.Replace(text[:start]))
		out.WriteString(`"` + pythonEscaped(text[start+1:end-1]) + `"`)
		text = text[end:]
	}
}

// pythonEscaped respells the inside of a string.
func pythonEscaped(text string) string {
	var out []byte
	for {
		plain, escape, found := strings.Cut(text, `\`)
		out = jsonx.AppendEscape(out, plain)
		if !found {
			return string(out)
		}
		text = text[len(plain):]
		if strings.HasPrefix(escape, "u") { // JSON has it too, and can join a surrogate pair
			out = append(out, `\u`...)
			text = escape[1:]
			continue
		}
		quote := byte('"')
		if strings.HasPrefix(escape, "'") {
			quote = '\''
		}
		r, _, rest, err := strconv.UnquoteChar(text, quote)
		if err != nil { // Python keeps the backslash of an escape that it does not know
			r = '\\'
			rest = escape
		}
		out = jsonx.AppendEscape(out, string(r))
		text = rest
	}
}
