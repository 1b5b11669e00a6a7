// Package ident has the parts that ids and tool names are made of: the layout of a hash's
// input, the grammars of what a format takes, and a spelling of any name that all take.
package ident

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// A Grammar is a set of legal ids or names. The zero value takes any that is not empty.
type Grammar struct {
	Min, Max int    // lengths in bytes; zero means no limit
	Limited  bool   // only ASCII letters, digits and Extra
	Extra    string // the punctuation allowed, if Limited
	Letter   bool   // begins with a letter or an underscore
	Prefix   string // begins with this
}

// The usual grammars of tool names.
var (
	Name64  = Grammar{Max: 64, Limited: true, Extra: "_-"}
	Name128 = Grammar{Max: 128, Limited: true, Extra: "_-"}

	// PortableName holds the names that every format takes.
	PortableName = Grammar{Max: 64, Limited: true, Extra: "_-", Letter: true}
)

// Legal reports whether s is in the set.
func (g Grammar) Legal(s string) bool {
	if len(s) < max(g.Min, 1) || !strings.HasPrefix(s, g.Prefix) {
		return false
	}
	if g.Max > 0 && len(s) > g.Max {
		return false
	}
	if g.Letter && !letter(s[0]) && s[0] != '_' {
		return false
	}
	for i := 0; g.Limited && i < len(s); i++ {
		if !alphanumeric(s[i]) && strings.IndexByte(g.Extra, s[i]) < 0 {
			return false
		}
	}
	return true
}

func letter(c byte) bool       { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func alphanumeric(c byte) bool { return letter(c) || '0' <= c && c <= '9' }

// Spell returns a tool's name if it is legal, and else its other spelling.
func (g Grammar) Spell(name string) string {
	if g.Legal(name) {
		return name
	}
	return Respell(name)
}

// Respell returns a spelling of a tool's name that is a [PortableName]. It depends on
// that name alone, and ends in a digest of it, so that two names stay two.
func Respell(name string) string {
	const maxStem = 55 // leaves room for an underscore and 8 hex digits
	stem := make([]byte, 0, 64)
	if name == "" || !letter(name[0]) {
		stem = append(stem, "tool_"...)
	}
	for i := 0; i < len(name) && len(stem) < maxStem; i++ {
		if c := name[i]; alphanumeric(c) || c == '-' {
			stem = append(stem, c)
		} else {
			stem = append(stem, '_')
		}
	}
	sum := sha256.Sum256([]byte(name))
	return strings.TrimSuffix(string(stem), "_") + "_" + hex.EncodeToString(sum[:4])
}

// IsSpelling reports whether an export can have called the tool of that name by spelled.
func IsSpelling(spelled, name string) bool { return spelled == name || spelled == Respell(name) }
