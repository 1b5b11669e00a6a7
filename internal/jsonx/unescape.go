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
			out = append(out, unescaped(s[i+1]))
			s = s[i+2:]
			continue
		}
		r, n := codePoint(s[i:])
		s = s[i+n:]
		if utf16.IsSurrogate(r) {
			out = append(out, 0xED, 0x80|byte(r>>6)&0x3F, 0x80|byte(r)&0x3F)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return View(append(out, s...))
}

// ReadEscape returns the character that the escape at the start of s stands for, which
// may be a lone surrogate. The size is zero if s begins with no valid escape.
func ReadEscape(s string) (r rune, size int) {
	if _, ok := codeUnit(s); ok {
		return codePoint(s)
	}
	if len(s) < 2 || s[0] != '\\' || strings.IndexByte(`"\/bfnrt`, s[1]) < 0 {
		return 0, 0
	}
	return rune(unescaped(s[1])), 2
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
