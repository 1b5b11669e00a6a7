package replay

import (
	"maps"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/replay/internal/content"
)

// lastAnswer returns the index of the cut at the newest answer that the request goes on from, or the number of cuts.
func (l *locator) lastAnswer() int {
	for i := 1; i < len(l.cuts); i++ {
		if l.cuts[i].IsAnswer() && !l.cuts[i-1].IsAnswer() {
			return i
		}
	}
	return len(l.cuts)
}

// search finds the newest answer of the request that is stored, and then how much of what follows it is.
// In that order, a window of messages that repeat is not taken for a retry.
func (l *locator) search() place {
	l.index()
	answer := l.lastAnswer()
	for i := answer; i < len(l.cuts); i++ {
		if at, tip := l.best(l.cuts[i]); tip != nil {
			at.certain = at.certain && i == answer
			at = l.extend(at, i, tip)
			if slid, ok := l.slidOverRepeats(at, answer); ok {
				return slid
			}
			return at
		}
	}
	for _, cut := range l.cuts[:answer] {
		at, tip := l.best(cut)
		askedAgain := (l.slides() || at.Preface != nil) && at.From > 0 && at.after < l.latest.Parent
		if tip != nil && !askedAgain {
			return at
		}
	}
	return place{}
}

// slidOverRepeats is for a request that is the latest one again. If its exchanges are all alike, it is also
// the window that comes next, and is placed so. To take it for a retry would lose each such exchange.
func (l *locator) slidOverRepeats(at place, answer int) (place, bool) {
	if at.after != l.latest.Parent || at.known < l.cuts[0].Turn.Seq || l.latest.Partial {
		return place{}, false
	}
	tip := l.tree[l.latest.Seq]
	if tip == nil {
		return place{}, false
	}
	slid, ok := l.fit(l.cuts[answer], tip)
	if !ok || slid.Len() < 2 || slid.Early() > 1 { // an exchange repeats, and only the first message may differ
		return place{}, false
	}
	slid.certain = at.certain
	return l.extend(slid, answer, tip), true
}

func (l *locator) index() {
	turns := slices.SortedFunc(maps.Values(l.stored), func(a, b canonical.Turn) int { return a.Seq - b.Seq })
	l.tree = content.Read(turns)
	l.failed = map[[2]*content.Piece]bool{}
	l.tips = nil
	var others []*content.Piece // an answer as the model gave it is likelier than a copy that a request had
	for _, t := range slices.Backward(turns) {
		switch tip := l.tree[t.Seq]; {
		case tip == nil || tip.Turn.Seq != t.Seq: // the turn says nothing
		case t.Seq == l.latest.Seq:
			l.tips = slices.Insert(l.tips, 0, tip)
		case t.Request != nil:
			l.tips = append(l.tips, tip)
		default:
			others = append(others, tip)
		}
	}
	l.tips = append(l.tips, others...)
}

// best returns the best place for a cut, and its tip, which is nil if there is none.
func (l *locator) best(cut *content.Piece) (best place, bestTip *content.Piece) {
	if tip := l.sameCall(cut); tip != nil {
		if at, ok := l.fit(cut, tip); ok {
			at.certain = true
			return at, tip
		}
	}
	for _, tip := range l.tips {
		at, ok := l.fit(cut, tip)
		if !ok {
			continue
		}
		at.certain = at.From == 0 || l.slidesOn(at)
		if at.certain {
			return at, tip
		}
		if bestTip == nil || at.Len() > best.Len() {
			best, bestTip = at, tip
		}
	}
	return best, bestTip
}

// sameCall returns the tip that ends with the same raw id as the cut, if only one does.
func (l *locator) sameCall(cut *content.Piece) (found *content.Piece) {
	for _, tip := range l.tips {
		if cut.Block.RawID == "" || tip.Block.RawID != cut.Block.RawID || tip.Block.Kind != cut.Block.Kind {
			continue
		}
		if found != nil {
			return nil
		}
		found = tip
	}
	return found
}

// slidesOn reports whether a place continues the latest answer with a window like the one that it had.
func (l *locator) slidesOn(at place) bool {
	if at.after != l.latest.Seq || !l.slides() && !at.Summarized {
		return false
	}
	then := l.latest.Request
	return at.Pinned == 0 || then.Pinned > 0 || at.Pinned == then.From
}

// extend moves a place past the turns that are stored after it, as those of a call that failed are.
func (l *locator) extend(at place, cut int, tip *content.Piece) place {
	newer := slices.DeleteFunc(slices.Clone(l.tips), func(p *content.Piece) bool { return p.Turn.Seq <= at.after })
	for _, laterCut := range l.cuts[:cut] {
		for _, laterTip := range newer {
			later, ok := l.fit(laterCut, laterTip)
			if ok && passes(later.Window, l.cuts[cut], tip) {
				later.certain = at.certain
				return later
			}
		}
	}
	return at
}

func passes(w content.Window, cut, tip *content.Piece) bool {
	for asked, recorded := range w.Places {
		if asked == cut && recorded == tip {
			return true
		}
	}
	return false
}

// fit returns the place at which the request, up to a cut, is the branch that ends with a tip.
func (l *locator) fit(cut, tip *content.Piece) (place, bool) {
	// Only an import can tell whether a redacted question has been edited.
	if l.failed[[2]*content.Piece{cut, tip}] || tip.Turn.Redacted != "" && !tip.IsAnswer() {
		return place{}, false
	}
	w, ok := content.Fit(cut, tip)
	if !ok || w.Preface != nil && !l.isSummary(w.Preface) {
		for asked, recorded := range w.Places {
			l.failed[[2]*content.Piece{asked, recorded}] = true
		}
		return place{}, false
	}
	return place{Window: w, known: cut.Turn.Seq, after: tip.Turn.Seq}, tip.Turn.Summary || w.EndsAt(cut, tip)
}

// isSummary reports whether a text has an export's label, or is in good part the latest answer.
func (l *locator) isSummary(p *content.Piece) bool {
	text, labelled := p.Text()
	answer := strings.TrimSpace(l.latest.Text())
	return labelled || 4*len(answer) >= len(text) && strings.Contains(text, answer)
}
