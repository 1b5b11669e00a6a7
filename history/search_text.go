package history

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

const hitContext = 40

// findIn looks in one block for a text that has been folded. A [wordFilter] must pass all that it finds.
func findIn(b *canonical.Block, wanted string) (Hit, bool) {
	var text string
	switch b.Kind {
	case canonical.KindText, canonical.KindMedia:
		return find(b.Text, wanted)
	case canonical.KindCall:
		text = b.Arguments
	case canonical.KindResult:
		text = b.Output()
	default:
		return Hit{}, false
	}
	hit, ok := find(text, wanted)
	if !ok && strings.Contains(text, `\`) && jsonx.Valid(text) {
		return find(jsonx.Unescape(text), wanted) // JSON may spell é as \u00e9
	}
	return hit, ok
}

func find(text, wanted string) (Hit, bool) {
	folded := fold(text)
	at := strings.Index(folded, wanted)
	if at < 0 {
		return Hit{}, false
	}
	// Folding keeps the number of characters, though not of bytes.
	runes := []rune(text)
	start := utf8.RuneCountInString(folded[:at])
	end := min(start+utf8.RuneCountInString(wanted), len(runes))
	return Hit{
		Before: string(runes[max(start-hitContext, 0):start]),
		Match:  string(runes[start:end]),
		After:  string(runes[end:min(end+hitContext, len(runes))]),
	}, true
}

func fold(s string) string { return strings.Map(foldRune, s) }

func foldRune(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }
