// Package ident says how each format spells call ids and tool names. Export,
// pairing and lint all read it.
package ident

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"strings"
)

// A Grammar is a set of legal ids or names. The zero value takes any that is not empty.
type Grammar struct {
	Min, Max int    // lengths in bytes; zero means no limit
	Limited  bool   // only ASCII letters, digits and Extra
	Extra    string // the punctuation allowed, if Limited
	Letter   bool   // begins with a letter or an underscore
}

// Legal reports whether s is in the set.
func (g Grammar) Legal(s string) bool {
	if len(s) < max(g.Min, 1) || g.Max > 0 && len(s) > g.Max || g.Letter && !letter(s[0]) && s[0] != '_' {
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

// Rules are one format's.
type Rules struct {
	Prefix     string // of a call id; empty for Kimi and Mistral, which have their own schemes
	ID, Name   Grammar
	UniqueIDs  bool // in the whole request, not only in one turn
	OptionalID bool
}

// For returns the rules of a format.
func For(format string) Rules { return rules[format] }

var (
	name64  = Grammar{Max: 64, Limited: true, Extra: "_-"}
	name128 = Grammar{Max: 128, Limited: true, Extra: "_-"}

	rules = map[string]Rules{
		"openai-chat":      {Prefix: "call_", ID: Grammar{Max: 40}, Name: name64},
		"openai-responses": {Prefix: "call_", ID: Grammar{Max: 64}, Name: name128, UniqueIDs: true},
		"anthropic":        {Prefix: "toolu_", ID: Grammar{Limited: true, Extra: "_-"}, Name: name128, UniqueIDs: true},
		"gemini":           {Prefix: "call_", Name: Grammar{Max: 128, Limited: true, Extra: "_.:-", Letter: true}, OptionalID: true},
		"mistral":          {ID: Grammar{Min: 9, Max: 9, Limited: true}, Name: name64},
		"kimi":             {Name: Grammar{Max: 64, Limited: true, Extra: "_-", Letter: true}},
		"deepseek":         {Prefix: "call_", Name: name64, UniqueIDs: true},
		"bedrock":          {Prefix: "tooluse_", ID: Grammar{Max: 64, Limited: true, Extra: "_.:-"}, Name: name64, UniqueIDs: true},
		"ollama":           {Prefix: "call_", OptionalID: true},
	}
)

// Respell returns a spelling of a tool name that every format takes. It depends on
// that name alone, and ends in a digest of it, so that two names stay two.
func Respell(name string) string {
	out := make([]byte, 0, 64)
	if name == "" || !letter(name[0]) {
		out = append(out, "tool_"...)
	}
	for i := 0; i < len(name) && len(out) < 55; i++ {
		if c := name[i]; alphanumeric(c) || c == '-' {
			out = append(out, c)
		} else {
			out = append(out, '_')
		}
	}
	sum := sha256.Sum256([]byte(name))
	return strings.TrimSuffix(string(out), "_") + "_" + hex.EncodeToString(sum[:4])
}

// ToolName returns name if the format takes it, and else its other spelling.
func (r Rules) ToolName(name string) string {
	if r.Name.Legal(name) {
		return name
	}
	return Respell(name)
}

const canonicalPrefix = "hist_tool_"

// Suffix returns the part of a canonical id that goes on the wire.
func Suffix(id string) string { return strings.TrimPrefix(id, canonicalPrefix) }

var prefixes = []string{canonicalPrefix, "call_", "toolu_", "tooluse_"}

// Bare returns an id without the prefixes that exports and older tools put on it.
func Bare(id string) string {
	for _, prefix := range prefixes {
		if rest, ok := strings.CutPrefix(id, prefix); ok {
			return Bare(rest)
		}
	}
	return id
}

// Canonical returns the canonical id that a prefixed spelling stands for, or "".
func Canonical(spelled string) string {
	for _, prefix := range prefixes {
		if suffix, ok := strings.CutPrefix(spelled, prefix); ok && len(suffix) == 24 {
			return canonicalPrefix + suffix
		}
	}
	return ""
}

// AppendKimi appends Kimi's id for a request's index-th call.
func AppendKimi(dst []byte, tool string, index int) []byte {
	dst = append(append(append(dst, "functions."...), tool...), ':')
	return strconv.AppendInt(dst, int64(index), 10)
}

// Mistral returns nine base-62 digits for a canonical id. Later attempts get round a collision.
func Mistral(id string, attempt int) (digits [9]byte) {
	const base62 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	sum := sha256.Sum256(AppendSegment(AppendSegment(make([]byte, 0, 80), "id", id), "attempt", strconv.Itoa(attempt)))
	n := binary.BigEndian.Uint64(sum[:])
	for i := range digits {
		digits[i], n = base62[n%62], n/62
	}
	return digits
}
