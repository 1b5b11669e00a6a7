package jsonx

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// ToValidText replaces invalid UTF-8 in a text with U+FFFD.
func ToValidText[T ~string](s T) T {
	if utf8.ValidString(string(s)) {
		return s
	}
	return T(strings.ToValidUTF8(string(s), "\uFFFD"))
}

// ToValidJSON is [ToValidText] for JSON, where a lone surrogate can also be an escape.
func ToValidJSON(s string) string {
	s = ToValidText(s)
	if !strings.Contains(s, `\ud`) && !strings.Contains(s, `\uD`) {
		return s
	}
	var out strings.Builder
	for {
		i := strings.IndexByte(s, '\\')
		if i < 0 || i+1 == len(s) {
			return out.String() + s
		}
		r, n := codePoint(s[i:])
		if utf16.IsSurrogate(r) {
			out.WriteString(s[:i] + "\uFFFD")
		} else {
			out.WriteString(s[:i+n])
		}
		s = s[i+n:]
	}
}

// QuoteExact is [Quote], but writes a WTF-8 surrogate as the escape it came from.
func QuoteExact(s string) []byte {
	out := []byte{'"'}
	for {
		i := strings.IndexByte(s, 0xED)
		if i < 0 || i+2 >= len(s) {
			return append(AppendEscape(out, s), '"')
		}
		if s[i+1]&0xE0 != 0xA0 || s[i+2]&0xC0 != 0x80 {
			out = AppendEscape(out, s[:i+1])
			s = s[i+1:]
			continue
		}
		unit := 0xD000 | uint64(s[i+1]&0x3F)<<6 | uint64(s[i+2]&0x3F)
		out = AppendEscape(out, s[:i])
		out = append(out, `\u`...)
		out = strconv.AppendUint(out, unit, 16)
		s = s[i+3:]
	}
}
