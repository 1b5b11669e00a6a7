package replay_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/memory"
)

// branched stores a trip whose first answer was regenerated, and a fork of it.
func branched(t *testing.T, h *history.History) {
	chat := storeTrip(t, h, "a")
	must(chat.Fork(t.Context(), history.ForkOptions{ID: "fork"}))
	must(chat.AppendWith(t.Context(), history.AppendOptions{Parent: 2}, canonical.Assistant("", canonical.Call("c1", "weather", "{}")), canonical.Result("c1", "sun")))
}

func TestCheckCounts(t *testing.T) {
	h := newHistory()
	branched(t, h)
	equal(t, "all", must(replay.Check(t.Context(), h)), replay.Report{Conversations: 2, Turns: 18, Calls: 5, Differences: []replay.Difference{}})
	equal(t, "one, named twice", must(replay.Check(t.Context(), h, "fork", "fork")).Turns, 8)
	if _, err := replay.Check(t.Context(), h, "nope"); !errors.Is(err, history.ErrNotFound) {
		t.Errorf("unknown conversation: %v", err)
	}
}

func TestAlteredRecordFails(t *testing.T) {
	other := canonical.CallID("", "", "", "", 0)
	for name, c := range map[string]struct {
		seq    int
		change func(*canonical.Turn)
		want   []int
	}{
		"call id":   {3, func(t *canonical.Turn) { t.Blocks[1].ID = other }, []int{3}},
		"result id": {5, func(t *canonical.Turn) { t.Blocks[0].ID = other }, []int{5}},
		"turn key":  {3, func(t *canonical.Turn) { t.Key = "altered" }, []int{3, 3, 4, 5}},
		"raw id":    {3, func(t *canonical.Turn) { t.Blocks[2].RawID = "c9" }, []int{3, 5}},
	} {
		t.Run(name, func(t *testing.T) {
			s := memory.New()
			h := history.New(s)
			into := newHistory()
			storeTrip(t, h, "bad")
			storeTrip(t, h, "good")
			overwrite(t, s, "bad", c.seq, func(data []byte) []byte {
				turn, err := record.DecodeTurn(c.seq, data)
				if err != nil {
					t.Error(err)
				}
				c.change(&turn.Turn)
				return record.EncodeTurn(&turn.Turn, &turn.Link, must(record.EncodeBody(&turn.Turn, nil)))
			})
			report := must(replay.Check(t.Context(), h))
			var turns []int
			for _, d := range report.Differences {
				turns = append(turns, d.Seq)
				contains(t, d.String(), fmt.Sprintf(`conversation "bad", turn %d`, d.Seq))
			}
			equal(t, "turns named", turns, c.want)
			equal(t, "report of a rebuild", must(replay.Rebuild(t.Context(), h, into)), report)
			equal(t, "copied", ids(t, into), []string{"good"})
		})
	}
}

func ids(t *testing.T, h *history.History) (all []string) {
	for id, err := range h.IDs(t.Context(), "") {
		ok(t, err)
		all = append(all, id)
	}
	return all
}

func TestDamageStopsNoOtherConversation(t *testing.T) {
	s := memory.New()
	h := history.New(s)
	storeTrip(t, h, "a")
	storeTrip(t, h, "b")
	overwrite(t, s, "a", 3, func([]byte) []byte { return []byte("junk") })
	report, checkErr := replay.Check(t.Context(), h)
	totals, statsErr := replay.Stats(t.Context(), h)
	equal(t, "conversations checked and counted", []int{report.Conversations, totals.Conversations}, []int{1, 1})
	for _, err := range []error{checkErr, statsErr} {
		if damage, is := errors.AsType[*store.CorruptError](err); !is || damage.Conversation != "a" {
			t.Errorf("error = %v", err)
		}
	}
}

func TestRebuild(t *testing.T) {
	ctx, from, into := t.Context(), newHistory(), openDB(t, tempDB(t), false)
	branched(t, from)
	must(from.Conversation("big").Append(ctx, canonical.User(strings.Repeat("x", 4<<20)))) // ends a batch
	for range 3 {                                                                          // new, repeated, and extended
		equal(t, "conversations", must(replay.Rebuild(ctx, from, into)).Conversations, 3)
		equal(t, "ids", ids(t, into), ids(t, from))
		for _, id := range []string{"a", "fork"} {
			a, b := from.Conversation(id), into.Conversation(id)
			equal(t, id, must(b.Dump(ctx)), must(a.Dump(ctx)))
			for _, f := range provider.Formats() {
				equal(t, string(f), string(must(b.Export(ctx, f, history.ExportOptions{})).Body), string(must(a.Export(ctx, f, history.ExportOptions{})).Body))
			}
		}
		must(from.Conversation("fork").Append(ctx, canonical.User("More")))
	}
}

func TestRebuildOverwritesNothing(t *testing.T) {
	from, into := newHistory(), newHistory()
	branched(t, from)
	must(into.Conversation("a").Append(t.Context(), canonical.User("Something else")))
	if _, err := replay.Rebuild(t.Context(), from, into); !errors.Is(err, history.ErrDiverged) {
		t.Errorf("error = %v", err)
	}
	equal(t, "turns kept", must(into.Conversation("a").Info(t.Context())).Turns, 1)
	equal(t, "ids", ids(t, into), []string{"a", "fork"})
}
