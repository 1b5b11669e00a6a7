package render_test

import (
	"testing"

	"github.com/histstore/histstore/cmd/histctl/internal/render"
)

func TestSafe(t *testing.T) {
	for _, c := range []struct{ in, safe, line string }{
		{"plain 한글 👩‍👧 שלום", "plain 한글 👩‍👧 שלום", "plain 한글 👩‍👧 שלום"},
		{"a\tb\nc\r\nd", "a\tb\nc\nd", "a b c d"},
		{"\x1b[2J\x00\a\b\r\x7f", `\x1b[2J\x00\x07\x08\x0d\x7f`, `\x1b[2J\x00\x07\x08\x0d\x7f`},
		{"\u009b\u0085\u202e\u2066\u2028", `\u009b\u0085\u202e\u2066\u2028`, `\u009b\u0085\u202e\u2066\u2028`},
		{"a\x9bb\xff", "a\ufffdb\ufffd", "a\ufffdb\ufffd"},
	} {
		if got := render.Safe(c.in); got != c.safe {
			t.Errorf("Safe(%q) = %q, want %q", c.in, got, c.safe)
		}
		if got := render.SafeLine(c.in); got != c.line {
			t.Errorf("SafeLine(%q) = %q, want %q", c.in, got, c.line)
		}
	}
}
