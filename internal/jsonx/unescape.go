package jsonx

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Unescape returns the text that the inside of a JSON string stands for. A lone
// surrogate becomes the three bytes that UTF-8 would give it (WTF-8), so that
// it is kept, and is seen as invalid.
func Unescape(s string) string {
	i := strings.IndexByte(s, '\\')
	if i < 0 {
		return s
	}
	out := make([]byte, 0, len(s))
	for ; i >= 0 && i+1 < len(s); i = strings.IndexByte(s, '\\') {
		out = append(out, s[:i]...)
		if s[i+1] != 'u' {
			out, s = append(out, unescaped(s[i+1])), s[i+2:]
			continue
		}
		r, n := codePoint(s[i:])
		if s = s[i+n:]; utf16.IsSurrogate(r) {
			out = append(out, 0xED, 0x80|byte(r>>6)&0x3F, 0x80|byte(r)&0x3F)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return View(append(out, s...))
}

func unescaped(c byte) byte {
	switch c {
	case 'n':
		return '\n'
	case 't':
		return '\t'
	case 'r':
		return '\r'
	case 'b':
		return '\b'
	case 'f':
		return '\f'
	default:
		return c
	}
}

// codePoint reads the \u escape, or surrogate pair of them, that s begins with.
func codePoint(s string) (r rune, size int) {
	r, ok := codeUnit(s)
	if !ok {
		return utf8.RuneError, 2
	}
	if low, ok := codeUnit(s[6:]); ok {
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return r, 6
}

func codeUnit(s string) (rune, bool) {
	if len(s) < 6 || s[:2] != `\u` {
		return 0, false
	}
	n, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(n), err == nil
}

// ToValidText replaces invalid UTF-8 in a text with U+FFFD.
func ToValidText(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return strings.ToValidUTF8(s, "\uFFFD")
}

// ToValidJSON is [ToValidText] for JSON, where a lone surrogate can also be an escape.
func ToValidJSON(s string) string {
	if s = ToValidText(s); !strings.Contains(s, `\ud`) && !strings.Contains(s, `\uD`) {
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
			out, s = AppendEscape(out, s[:i+1]), s[i+1:]
			continue
		}
		unit := 0xD000 | uint64(s[i+1]&0x3F)<<6 | uint64(s[i+2]&0x3F)
		out, s = strconv.AppendUint(append(AppendEscape(out, s[:i]), `\u`...), unit, 16), s[i+3:]
	}
}

// AppendCompact appends valid JSON without its white space.
func AppendCompact(dst []byte, s string) []byte {
	start := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '"':
			i = stringEnd(s, i) - 1
		case ' ', '\t', '\r', '\n':
			dst, start = append(dst, s[start:i]...), i+1
		}
	}
	return append(dst, s[start:]...)
}

// stringEnd returns the offset just past the string that opens at s[i].
func stringEnd(s string, i int) int {
	for i++; i < len(s); i++ {
		if i += plainPrefix(s[i:]); i < len(s) && s[i] == '"' {
			return i + 1
		} else if i < len(s) && s[i] == '\\' {
			i++
		}
	}
	return len(s)
}
