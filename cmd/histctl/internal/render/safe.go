package render

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Safe makes stored text harmless for a terminal. Control characters and those
// that reorder text become visible escapes such as \x1b, and invalid UTF-8
// becomes U+FFFD. Line feeds and tabs stay; CR LF becomes a line feed.
func Safe(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, harmful) {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		switch {
		case !harmful(r):
			b.WriteRune(r)
		case r < utf8.RuneSelf:
			fmt.Fprintf(&b, `\x%02x`, r)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}

var oneLine = strings.NewReplacer("\n", " ", "\t", " ")

// SafeLine is [Safe] with a space for each line feed and tab.
func SafeLine(s string) string { return oneLine.Replace(Safe(s)) }

func harmful(r rune) bool {
	switch {
	case r == '\n' || r == '\t':
		return false
	case '\u2028' <= r && r <= '\u202e': // line separators, bidi embeddings and overrides
		return true
	case '\u2066' <= r && r <= '\u2069': // bidi isolates
		return true
	}
	return unicode.IsControl(r)
}
