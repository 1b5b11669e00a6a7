package replay_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/replay"
	"github.com/histstore/histstore/store/memory"
)

func TestStats(t *testing.T) {
	ctx := t.Context()
	h := newHistory()
	storeTrip(t, h, "a")
	ok(t, storeTrip(t, h, "b").Rewind(ctx, 4))
	equal(t, "database", must(replay.Stats(ctx, h)), replay.Totals{
		Conversations: 2, Turns: 12, Abandoned: 4,
		Roles: map[canonical.Role]int{"system": 2, "user": 3, "assistant": 4, "tool": 3},
		Usage: canonical.Usage{Input: 120, Output: 20},
		Models: []replay.ModelTotals{
			{Model: "big", Answers: 4, Usage: canonical.Usage{Input: 60, Output: 16}},
			{Model: "small", Answers: 2, Usage: canonical.Usage{Input: 60, Output: 4}},
		},
		Tools: []replay.ToolTotals{{Tool: "weather", Calls: 4, Errors: 1}},
	})
	// The stored state remembers which tool an open call is for.
	must(h.Conversation("b").Append(ctx, canonical.ErrorResult("c2", "late")))
	equal(t, "one conversation", must(replay.Stats(ctx, h, "b")).Tools, []replay.ToolTotals{{Tool: "weather", Calls: 2, Errors: 1}})
	if _, err := replay.Stats(ctx, h, "nope"); !errors.Is(err, history.ErrNotFound) {
		t.Errorf("unknown conversation: %v", err)
	}
}

func TestStatsNeedNoWrites(t *testing.T) {
	path := tempDB(t)
	refusing := &failing{Store: memory.New()}
	writer := openDB(t, path, false)
	storeTrip(t, writer, "a")
	ok(t, writer.Close())
	storeTrip(t, history.New(refusing), "a")
	refusing.err = errors.New("permission denied")
	for _, h := range []*history.History{openDB(t, path, true), history.New(refusing)} {
		equal(t, "turns", must(replay.Stats(t.Context(), h)).Turns, 8)
		equal(t, "stored", must(replay.Processors(t.Context(), h)), []replay.StoredProcessor{})
	}
}

// If stats_fold.go changes, change the versions with the fingerprint, or users' databases report drift.
func TestBuiltInProcessorsAreListed(t *testing.T) {
	h := newHistory()
	for i := range 40 {
		ok(t, storeTrip(t, h, fmt.Sprint(i)).SetState(t.Context(), "no processor's", must(h.Conversation(fmt.Sprint(i)).Info(t.Context())).Head, []byte("{}")))
	}
	must(replay.Stats(t.Context(), h))
	var got []string
	for _, p := range must(replay.Processors(t.Context(), h)) {
		got = append(got, fmt.Sprintf("%s v%s %s %s %d", p.Name, p.Version, p.Fingerprint, p.Drift, p.Conversations))
	}
	equal(t, "processors", got, []string{"stats.tokens v1 fp-16a3ff118b3d84ec209c697e none 40", "stats.turns v1 fp-16a3ff118b3d84ec209c697e none 40"})
}
