package history

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
)

// A wordFilter tests stored text, without unescaping or folding it. It may pass a text
// in which [findIn] finds nothing, but never rejects one in which it finds the word.
//
// It looks for the word's key: its longest run of literal characters. Where the
// word is, each character of the key is spelled in one of three ways:
//
//   - in a case that has as many bytes as the folded one. If all are, the pattern matches;
//   - in a case that has another number of bytes, as the Kelvin sign has for k;
//   - as a \u escape in the JSON of arguments or of a result, which is then unescaped for another look.
type wordFilter struct {
	key      pattern
	oddCases []string
}

// maxKeyLen, in characters, bounds the work at each place in a text.
const maxKeyLen = 32

// newWordFilter takes a word that has been folded.
func newWordFilter(word string) *wordFilter {
	f := new(wordFilter)
	for _, r := range keyOf(word) {
		var sameLen []string
		for _, spelling := range casesOf(r) {
			switch {
			case len(spelling) == utf8.RuneLen(r):
				sameLen = append(sameLen, spelling)
			case !slices.Contains(f.oddCases, spelling):
				f.oddCases = append(f.oddCases, spelling)
			}
		}
		f.key = f.key.followedBy(sameLen...)
	}
	return f
}

// keyOf returns no characters for a word that has no literal one. Every text passes then.
func keyOf(word string) []rune {
	longest := ""
	for run := range strings.FieldsFuncSeq(word, func(r rune) bool { return !isLiteral(r) }) {
		if len(run) > len(longest) {
			longest = run
		}
	}
	key := []rune(longest)
	return key[:min(len(key), maxKeyLen)]
}

// isLiteral is false for what is stored as an escape, for the slash, which JSON
// may spell \/, and for U+FFFD, to which any invalid byte is folded.
func isLiteral(r rune) bool {
	isEscaped := string(jsonx.Escape(string(r))) != string(r)
	return !isEscaped && r != '/' && r != utf8.RuneError
}

// casesOf returns a folded character, and all others that are folded to it.
func casesOf(folded rune) []string {
	cases := []string{string(folded)}
	for _, r := range changedByFolding()[folded] {
		cases = append(cases, string(r))
	}
	return cases
}

// changedByFolding has the characters that folding changes, by what they become.
// [unicode.SimpleFold] would miss some, such as the dotless i.
var changedByFolding = sync.OnceValue(func() map[rune][]rune {
	changed := map[rune][]rune{}
	for _, cased := range unicode.CaseRanges {
		for r := rune(cased.Lo); r <= rune(cased.Hi); r++ {
			if folded := foldRune(r); folded != r {
				changed[folded] = append(changed[folded], r)
			}
		}
	}
	return changed
})

// passesAny tests the texts that [findIn] reads.
func (f *wordFilter) passesAny(blocks []stored.Block) bool {
	for i := range blocks {
		if f.passesBlock(&blocks[i]) {
			return true
		}
	}
	return false
}

func (f *wordFilter) passesBlock(b *stored.Block) bool {
	switch b.Kind {
	case canonical.KindText, canonical.KindMedia:
		return f.passes(string(b.Text))
	case canonical.KindCall:
		return f.passes(b.Arguments) || hasUnicodeEscape(b.Arguments) && f.passes(jsonx.Unescape(b.Arguments))
	case canonical.KindResult:
		return f.passesResult(b.Content)
	default:
		return false
	}
}

// passesResult tests each text alone, as neither a key nor an escape spans the line feed that joins them.
func (f *wordFilter) passesResult(content []stored.Block) bool {
	for i := range content {
		text := content[i].Text
		if f.passes(string(text)) {
			return true
		}
		mayBeJSON := len(content) > 1 || beginsLikeJSON(text)
		if mayBeJSON && hasUnicodeEscape(string(text)) && f.passes(jsonx.Unescape(text.Unescape())) {
			return true
		}
	}
	return false
}

// passes reports whether text may have the key, other than in escapes.
func (f *wordFilter) passes(text string) bool {
	hasOddCase := func(spelling string) bool { return strings.Contains(text, spelling) }
	return f.key.isIn(text) || slices.ContainsFunc(f.oddCases, hasOddCase)
}

// beginsLikeJSON is true of all JSON that has a string in it.
func beginsLikeJSON(text jsonx.Escaped) bool {
	const escapedSpace = ` \nrt` // the bytes of white space, and the backslash before a quote
	rest := strings.TrimLeft(string(text), escapedSpace)
	return rest != "" && strings.ContainsAny(rest[:1], `{["`)
}

var unicodeEscape = pattern{}.followedBy(`\`).followedBy("u")

// hasUnicodeEscape is several times as fast as [strings.Contains] where backslashes are many.
func hasUnicodeEscape(text string) bool { return unicodeEscape.isIn(text) }
