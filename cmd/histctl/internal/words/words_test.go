package words

import (
	"strings"
	"testing"
	"time"
)

func TestWords(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Count(0, "turn"), "0 turns"},
		{Count(1, "entry"), "1 entry"},
		{Count(2, "entry"), "2 entries"},
		{Count(2, "key"), "2 keys"},
		{Count(2, "match"), "2 matches"},
		{Size(1023), "1023 bytes"},
		{Size(1024), "1.0 KiB"},
		{Size(3 << 19), "1.5 MiB"},
		{Size(int64(1) << 50), "1024.0 TiB"},
		{Time(time.Time{}), ""},
		{Time(time.Date(2026, 2, 3, 10, 0, 59, 0, time.FixedZone("", 3600))), "2026-02-03 09:00 UTC"},
		{Clip("blåbær", 6), "blåbær"},
		{Clip("blåbær", 3), "blå…"},
		{Wrap("a bc d toolong e\nf 天気 g", 4), "a bc\nd\ntoolong\ne\nf\n天気\ng"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestClipSplitsNoCharacter(t *testing.T) {
	for _, character := range []string{"👍🏽", "👩‍👩‍👧", "🇳🇴", "❤️", "e\u0301"} {
		if got := Clip("a"+character+"b", 2); got != "a…" {
			t.Errorf("%+q: got %+q", character, got)
		}
	}
}

func TestFitCountsColumns(t *testing.T) {
	for text, want := range map[string]string{
		"abcd":      "abcd",
		"abcde":     "abcd…",
		"天気予報":      "天気…",
		"a天気":       "a天…",
		"👩‍👩‍👧🇳🇴":   "👩‍👩‍👧🇳🇴",
		"👩‍👩‍👧🇳🇴👍🏽": "👩‍👩‍👧🇳🇴…",
		"a\n\n\n\n": "a\n\n\n…",

		"ab" + strings.Repeat("\u0301", 1000): "a…",
	} {
		if got := Fit(text, 4); got != want {
			t.Errorf("Fit(%+.20q) = %+.20q, want %+q", text, got, want)
		}
	}
}
