package migrations

import (
	"slices"
	"strings"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// compact begins a new branch, as what replaces the history is no single summary.
func (l *codexLog) compact(v *jsonx.Value, number int, when time.Time) error {
	defer func() { l.answering = false }()
	kept := l.recentUserText()
	l.head = 0
	l.answering = false
	if list := v.Get("replacement_history"); !list.Missing() {
		return l.items(list.Items(), number, when)
	}
	for _, text := range append(kept, v.Get("message").Str()) {
		turn := canonical.User(text)
		turn.Time = when
		turn.Origin.Format = codex
		l.addTurn(turn)
	}
	setMetadata(&l.turn(l.head).Metadata, compactionSummary, "true")
	return nil
}

// compactionSummary marks, in a turn's metadata, the summary that Codex sends as user text.
const compactionSummary = "summary"

// recentUserText returns what Codex keeps of the user's messages: the newest
// 20,000 tokens, at four bytes each.
func (l *codexLog) recentUserText() []string {
	var texts []string
	room := 20_000 * 4
	for seq := l.head; seq > 0 && room > 0; seq = l.turn(seq).Parent {
		t := l.turn(seq)
		text := t.Text()
		if !typedByUser(t) || t.Metadata[compactionSummary] != "" || text == "" {
			continue
		}
		if len(text) > room {
			texts = append(texts, strings.ToValidUTF8(text[:room], "")+"…")
			break
		}
		texts = append(texts, text)
		room -= len(text)
	}
	slices.Reverse(texts)
	return texts
}
