package jsonx

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unsafe"
)

// Bytes returns the bytes of s without a copy. They must not be changed.
func Bytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// View returns b as a string without a copy. b must not change while the string is in use.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Buffer returns an empty slice with room for n bytes. Unlike make it does not clear
// them first, which is a tenth of a large export. Clip it before handing it on.
func Buffer(n int) []byte {
	var b strings.Builder
	b.Grow(n)
	b.WriteByte(0)
	return unsafe.Slice(unsafe.StringData(b.String()), b.Cap())[:0]
}

// Quote returns s as a JSON string.
func Quote(s string) string { return View(AppendQuote(make([]byte, 0, len(s)+2), s)) }

// AppendQuote appends s as a JSON string.
func AppendQuote(dst []byte, s string) []byte {
	return append(AppendEscape(append(dst, '"'), s), '"')
}

// Escaped is text as it stands between the quotes of a JSON string.
type Escaped string

// Escape returns s as the inside of a JSON string.
func Escape(s string) Escaped {
	if plainPrefix(s) == len(s) {
		return Escaped(s)
	}
	return Escaped(View(AppendEscape(make([]byte, 0, len(s)+len(s)/8+8), s)))
}

// Unescape returns the text that e stands for.
func (e Escaped) Unescape() string { return Unescape(string(e)) }

// Blank reports whether the text is empty or only white space.
func (e Escaped) Blank() bool {
	s := string(e)
	for {
		s = strings.TrimLeftFunc(s, unicode.IsSpace)
		if !strings.HasPrefix(s, `\`) {
			return s == ""
		}
		i := slices.IndexFunc(escapedSpaces, func(space string) bool { return strings.HasPrefix(s, space) })
		if i < 0 {
			return false
		}
		s = s[len(escapedSpaces[i]):]
	}
}

// escapedSpaces are the control characters that providers take for white space.
var escapedSpaces = []string{`\n`, `\t`, `\r`, `\u000b`, `\u000c`, `\u001c`, `\u001d`, `\u001e`, `\u001f`}

// AppendEscape appends s as the inside of a JSON string. It escapes only what
// JSON demands, and passes invalid UTF-8 on: see [ToValidText].
func AppendEscape(dst []byte, s string) []byte {
	const hex = "0123456789abcdef"
	for {
		n := plainPrefix(s)
		dst = append(dst, s[:n]...)
		if n == len(s) {
			return dst
		}
		switch c := s[n]; c {
		case '"', '\\':
			dst = append(dst, '\\', c)
		case '\n':
			dst = append(dst, '\\', 'n')
		case '\t':
			dst = append(dst, '\\', 't')
		case '\r':
			dst = append(dst, '\\', 'r')
		default:
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
		s = s[n+1:]
	}
}

// EscapedLen returns the length of s once escaped, without the memory for it.
// Up to a length of exactOver, it saves the work and returns len(s).
func EscapedLen(s string, exactOver int) int {
	if len(s) <= exactOver {
		return len(s)
	}
	var buf []byte // on the stack it would make every appending goroutine's grow
	n := 0
	for ; s != ""; s = s[min(len(s), 4096):] {
		buf = AppendEscape(buf[:0], s[:min(len(s), 4096)])
		n += len(buf)
	}
	return n
}

// plainPrefix counts the leading bytes of s that need no escape, eight at a time.
func plainPrefix(s string) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	b, i := Bytes(s), 0
	for ; i+8 <= len(b); i += 8 {
		// A subtraction sets a byte's high bit where it is below 0x20, a quote or
		// a backslash. Borrows only spoil bytes after the first such one.
		w := binary.LittleEndian.Uint64(b[i:])
		found := ((w - ones*0x20) | (w ^ ones*'"' - ones) | (w ^ ones*'\\' - ones)) &^ w & highs
		if found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(b) && b[i] >= 0x20 && b[i] != '"' && b[i] != '\\' {
		i++
	}
	return i
}
