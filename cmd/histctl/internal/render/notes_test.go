package render_test

import (
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/cmd/histctl/internal/render"
)

func TestNotesAreShownOnce(t *testing.T) {
	answer := canonical.Assistant("Looking.", call("A", "first", "{}"), call("B", "second", "{}"), call("C", "third", "{}"))
	answer.Notes = map[string]string{"rating": "good", "by": "ann"}
	answer.Metadata = map[string]string{"trace": "t1"}
	both := result("A", "one")
	both.Blocks = append(both.Blocks, result("B", "two").Blocks...)
	both.Notes = map[string]string{"review": "stale"}
	labelled := result("C", "three")
	labelled.Metadata = map[string]string{"host": "h1"}
	labelled.Notes = map[string]string{"speed": "slow"}
	for name, v := range views {
		t.Run(name, func(t *testing.T) {
			got := draw(t, v, list(answer, both, labelled), render.Options{})
			inOrder(t, got, "Looking.", "two", "ote", "review", "stale", "third", "trace: t1", "ote", "ann", "rating", "good", "host: h1", "speed", "slow")
			for _, note := range []string{"stale", "rating", "slow"} {
				if n := strings.Count(got, note); n != 1 {
					t.Errorf("%q is shown %d times", note, n)
				}
			}
		})
	}
}

func TestNoTurns(t *testing.T) {
	for name, v := range views {
		t.Run(name, func(t *testing.T) {
			inOrder(t, draw(t, v, canonical.Conversation{ID: "fresh"}, render.Options{}), "fresh", "0 turns", "This conversation has no turns.")
		})
	}
}

func TestTheServersMarksAreNotShown(t *testing.T) {
	question := canonical.User("Hi")
	question.Metadata = map[string]string{"histstore.input": "{}", "trace": "t1"}
	for name, v := range views {
		if got := draw(t, v, list(question), render.Options{}); strings.Contains(got, "histstore.input") || !strings.Contains(got, "t1") {
			t.Errorf("%s: %s", name, got)
		}
	}
}
