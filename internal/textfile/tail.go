package textfile

import (
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

// Tail returns the object that a bad line ends with, or nil. A program that crashed
// in mid-line writes its next line straight after the torn one.
func (v Value) Tail() *jsonx.Value {
	text := strings.TrimRight(v.Text, space)
	if !strings.HasSuffix(text, "}") || strings.Contains(text, "\n") {
		return nil
	}
	tail, err := jsonx.ParseString(text[startOfLastValue(text):])
	if err != nil {
		return nil
	}
	return tail
}

// startOfLastValue reads backwards, as the quotes of the torn part need not balance. It returns zero if it finds no start.
func startOfLastValue(text string) int {
	depth := 0
	inString := false
	for i := len(text) - 1; i > 0; i-- {
		switch c := text[i]; {
		case c == '"' && !endsInEscape(text[:i]):
			inString = !inString
		case inString:
		case c == '}' || c == ']':
			depth++
		case c == '{' || c == '[':
			depth--
		}
		if depth == 0 {
			return i
		}
	}
	return 0
}

// endsInEscape reports whether the byte after text is escaped.
func endsInEscape(text string) bool {
	backslashes := len(text) - len(strings.TrimRight(text, `\`))
	return backslashes%2 == 1
}
