package history

import (
	"unicode/utf8"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/phrase"
	"github.com/histstore/histstore/internal/stored"
)

// cutOutput cuts the output of a turn's results to MaxOutput. It is given the turns newest first.
//
// Output since the latest user message stays whole, so that the requests of one tool loop keep their
// prefix. For the same reason, what had to be cut for one of those requests stays cut.
func (x *export) cutOutput(t *stored.Turn) {
	if x.MaxOutput == 0 {
		return
	}
	if t.Role == canonical.RoleAssistant {
		x.cutting = t.Request != nil && t.Request.CutNewest
	}
	isOld := t.Seq <= x.branch.end.Ask
	if x.cut[t.Seq] || !isOld && !x.cutting {
		return
	}
	for i := range t.Blocks {
		if !cutTexts(t.Blocks[i].Content, x.MaxOutput) {
			continue
		}
		t.Altered = true // so that no seal over it passes
		if x.cut == nil {
			x.cut = map[int]bool{}
		}
		x.cut[t.Seq] = true
	}
}

// cutNewestToFit has the newest output cut if the smallest window is over the budget with it whole.
func (x *export) cutNewestToFit() error {
	if x.MaxOutput == 0 {
		return nil
	}
	need, err := x.leastTokens()
	x.cutting = need > x.req.how.Budget
	x.req.how.CutNewest = x.cutting
	return err
}

// mayHaveLostCut reports whether a repeated request was stored in version 1, which has no room for CutNewest.
func (x *export) mayHaveLostCut() bool {
	how := &x.req.how
	return how.Budget > 0 && x.repeated.Digest == 0 && !how.CutNewest
}

// cutTexts leaves the texts of blocks so many bytes in all, and reports whether they had more.
func cutTexts(blocks []stored.Block, left int) (cut bool) {
	for i := range blocks {
		text := blocks[i].Text.Unescape()
		end := min(left, len(text))
		for end > 0 && end < len(text) && !utf8.RuneStart(text[end]) {
			end--
		}
		left -= end
		if end < len(text) {
			blocks[i].Text = jsonx.Escape(phrase.Shortened(text, end))
			cut = true
		}
	}
	return cut
}
