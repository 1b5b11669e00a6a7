package words

import (
	"strings"

	"github.com/rivo/uniseg"
)

// In this file a character is what a reader sees as one: a grapheme cluster. It may
// be several code points, such as a letter with its accents or emoji with joiners.

// Width is how many columns a terminal draws s in. It is the same in every
// locale: a character of ambiguous width, such as ±, takes one column.
func Width(s string) int { return uniseg.StringWidth(s) }

// Padding is the spaces that s needs to fill that many columns.
func Padding(s string, columns int) string {
	return strings.Repeat(" ", max(0, columns-Width(s)))
}

// Head returns as many whole characters from the start of s as have at most n code points.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return head(s, n, func(g *uniseg.Graphemes) int { return len(g.Runes()) })
}

// Clip is [Head], with an ellipsis if that is not all of s.
func Clip(s string, n int) string { return withEllipsis(Head(s, n), s) }

// Fit returns as many whole characters from the start of s as fit in that many
// columns, with an ellipsis after them if that is not all of s.
func Fit(s string, columns int) string {
	// Accents take no columns, so their number needs a limit of its own.
	const maxCodePointsPerColumn = 8
	start := Head(s, columns*maxCodePointsPerColumn)
	// A control character has no width, but is printed as a space or an escape.
	start = head(start, columns, func(g *uniseg.Graphemes) int { return max(1, g.Width()) })
	return withEllipsis(start, s)
}

// head returns the longest start of s whose characters' sizes add up to at most limit.
func head(s string, limit int, size func(*uniseg.Graphemes) int) string {
	total := 0
	for g := uniseg.NewGraphemes(s); g.Next(); {
		total += size(g)
		if total > limit {
			offset, _ := g.Positions()
			return s[:offset]
		}
	}
	return s
}

func withEllipsis(start, whole string) string {
	if len(start) < len(whole) {
		return start + "…"
	}
	return whole
}

// Wrap breaks the lines of s at spaces, so that each fits in that many columns. A longer word stays whole.
func Wrap(s string, columns int) string {
	var lines []string
	for long := range strings.SplitSeq(s, "\n") {
		line := ""
		for word := range strings.FieldsSeq(long) {
			switch {
			case line == "":
				line = word
			case Width(line+" "+word) <= columns:
				line += " " + word
			default:
				lines = append(lines, line)
				line = word
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
