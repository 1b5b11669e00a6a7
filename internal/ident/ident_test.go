package ident

import (
	"strings"
	"testing"
)

func TestRespelledNamesAreLegalAndDistinct(t *testing.T) {
	seen := map[string]bool{}
	long := strings.Repeat("x", 200)
	for _, name := range []string{"", "a.b", "a/b", "9lives", "søk", "$web_search", long + "1", long + "2"} {
		got := Respell(name)
		if !PortableName.Legal(got) {
			t.Errorf("%q is not portable", got)
		}
		if seen[got] {
			t.Errorf("%q is used twice", got)
		}
		seen[got] = true
	}
}

func TestGrammarWithAPrefix(t *testing.T) {
	g := Grammar{Prefix: "zp_", Max: 5}
	if !g.Legal("zp_1") || g.Legal("cl_1") || g.Legal("zp_123") {
		t.Error("Legal is wrong")
	}
}
