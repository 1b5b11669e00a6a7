package content

import (
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/phrase"
)

// This file sees through the repairs of an export.

// documentText returns the content of an attachment that an export can send as text, or "".
func documentText(b *canonical.Block) string {
	if b.Kind != canonical.KindMedia || b.Media == nil {
		return ""
	}
	return b.Text + media.TextOf(b.Media, nil)
}

// isBridge reports whether an export may have put it between two roles that cannot be neighbours.
func (p *Piece) isBridge() bool {
	if !p.is(canonical.KindText) || p.Turn.Request != nil {
		return false
	}
	if p.isModels() {
		return p.text == phrase.AssistantBridge && p.Before != nil && !p.Before.isModels() && p.Before.calls > 0
	}
	return p.text == phrase.UserBridge && (p.Before == nil || p.Before.isModels())
}

// mayLack reports whether a branch that ends with other can say the same without p.
func (p *Piece) mayLack(other *Piece) bool {
	if p == nil {
		return false
	}
	// Some formats have no place for these, and an app then moves a system message into its prompt.
	particular := p.is(canonical.KindOpaque) || p.Turn.Role == canonical.RoleSystem
	translated := other != nil && p.Turn.Imported && other.Turn.Imported && !p.sameFormat(other)
	return p.isBridge() || particular && translated
}

func (p *Piece) sameFormat(other *Piece) bool {
	return p.Turn.Origin.Format == other.Turn.Origin.Format
}

// isCutOf reports whether an output is what an export leaves of a longer one.
func isCutOf(output, whole string) bool {
	start, isShortened := phrase.CutShortenedMark(output)
	if !isShortened {
		return false
	}
	start = strings.TrimSpace(start)
	wasJSON := strings.IndexAny(start, `{["`) == 0 // so the whole has been respelled
	return wasJSON || strings.HasPrefix(whole, start)
}

// standsFor reports whether an attachment of a request is a recorded one: as it is, scaled, or left out.
func (p *Piece) standsFor(recorded *Piece) bool {
	return p.text == recorded.text || p.text == "" || recorded.text != "" && isScaled(p.Block.Media, recorded.Block.Media)
}

// isScaled reports whether two images have the sizes that a large one has before and after an export.
func isScaled(a, b *canonical.Media) bool {
	const leastLimit = 1000 // pixels of a side; no provider needs less
	small, errA := media.Inspect(a.Type, a.Data)
	large, errB := media.Inspect(b.Type, b.Data)
	if errA != nil || errB != nil {
		return false
	}
	if small.Width > large.Width {
		small, large = large, small
	}
	side := max(large.Width, large.Height)
	skew := small.Width*large.Height - small.Height*large.Width
	sameShape := max(skew, -skew) <= side // but for rounding
	return small.Width < large.Width && side > leastLimit && sameShape
}

// isRedactionOf reports whether a recorded piece is what a redaction leaves of one that was asked.
func (p *Piece) isRedactionOf(asked *Piece) bool {
	isLeft := p.Turn.Redacted != "" && strings.Contains(p.text, phrase.Redacted)
	return isLeft && p.kind == asked.kind && containsInOrder(asked.text, strings.Split(p.text, phrase.Redacted))
}

// mayBeRedactionOf is for a redaction with a replacement of the app's own, which is not stored and so cannot be looked for.
func (p *Piece) mayBeRedactionOf(asked *Piece) bool {
	isUnmarked := p.Turn.Redacted != "" && !strings.Contains(p.text, phrase.Redacted)
	return isUnmarked && p.kind == asked.kind && p.isModels() == asked.isModels()
}

func containsInOrder(text string, parts []string) bool {
	for _, part := range parts {
		_, rest, found := strings.Cut(text, part)
		if !found {
			return false
		}
		text = rest
	}
	return true
}

func hasOpaque(t *canonical.Turn) bool {
	return slices.ContainsFunc(t.Blocks, func(b canonical.Block) bool { return b.Kind == canonical.KindOpaque })
}
