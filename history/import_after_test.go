package history_test

import (
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
)

func TestImportAfterAStoredTurn(t *testing.T) {
	h := inMemory(t)
	after := func(id string, seq int, branch bool, turns ...canonical.Turn) (history.Imported, error) {
		return h.Import(background, canonical.Conversation{ID: id, Turns: turns}, history.ImportOptions{After: seq, Branch: branch})
	}
	must(after("c", 0, false, canonical.User("q1"), canonical.Assistant("a1")))
	equal(t, must(after("c", 2, false, canonical.User("q2"), canonical.Assistant("a2"))).Added, 2)
	equal(t, must(after("c", 2, false, canonical.User("q2"), canonical.Assistant("a2"))).Added, 0)

	fails(t, errOf(after("c", 2, false, canonical.User("other"))), history.ErrDiverged)
	summary := canonical.Summary("s")
	summary.KeepFrom = 2
	equal(t, must(after("c", 2, true, summary)).Turns[0].KeepFrom, 2)
	equal(t, live(h.Conversation("c")), "q1 a1 s")

	fails(t, errOf(after("c", 9, true, canonical.User("q"))), history.ErrNotFound)
	fails(t, errOf(after("none", 1, true, canonical.User("q"))), history.ErrNotFound)
	fails(t, errOf(after("", 1, true, canonical.User("q"))), history.ErrInvalid)
	fails(t, errOf(after("c", -1, true, canonical.User("q"))), history.ErrInvalid)
}
