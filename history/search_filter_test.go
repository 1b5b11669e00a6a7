package history

import (
	"strings"
	"testing"
	"unicode"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/stored"
)

func filterPasses(word string, turn canonical.Turn) bool {
	return newWordFilter(fold(word)).passesAny(stored.Escape(&turn).Blocks)
}

func TestFilterPassesEveryCaseOfEveryCharacter(t *testing.T) {
	for r := range unicode.MaxRune + 1 {
		if foldRune(r) != r && !filterPasses(string(r), canonical.User(string(r))) {
			t.Errorf("%U is rejected", r)
		}
	}
}

func TestFilterPassesAWordAtEveryPlace(t *testing.T) {
	for _, word := range []string{"Q", "Ж", "Oslo", "Москва", strings.Repeat("Long", maxKeyLen)} {
		for before := range 80 {
			for after := range 40 {
				text := strings.Repeat("o", before) + word + strings.Repeat("o", after)
				if !filterPasses(word, canonical.User(text)) {
					t.Fatalf("%q is rejected for %q", text, word)
				}
			}
		}
	}
}

// A filter that passed everything would give the right hits, and only be slow.
func TestFilterRejects(t *testing.T) {
	for word, turn := range map[string]canonical.Turn{
		"oslo":     canonical.User("Osaka, also, and Tromsø"),
		"москва":   canonical.User("Мост и Морква"),
		"東京":       canonical.User("京都の東"),
		`a "oslo"`: canonical.User(`a "hi"`),
		"tromsø":   canonical.Assistant("", canonical.Call("a", "tromsø", `{"to":"Bod\u00f8"}`)),
		"bodø":     canonical.Result("a", `{"to":"Troms\u00f8"}`),
		"hidden":   canonical.Assistant("", canonical.Block{Kind: canonical.KindReasoning, Text: "hidden"}),
	} {
		if filterPasses(word, turn) {
			t.Errorf("%+v passes for %q", turn.Blocks, word)
		}
	}
}
