package history

import (
	"fmt"
	"unicode/utf8"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
)

// cutOldOutput cuts the output of a turn's results to MaxOutput. Output since the latest
// user message stays whole, so that the requests of one tool loop keep their prefix.
func (x *export) cutOldOutput(t *stored.Turn) {
	if x.MaxOutput == 0 || t.Seq > x.branch.end.Ask {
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
			blocks[i].Text = jsonx.Escape(fmt.Sprintf("%s\n[%d more bytes cut]", text[:end], len(text)-end))
			cut = true
		}
	}
	return cut
}
