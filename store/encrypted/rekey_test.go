package encrypted_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/pgtest"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/encrypted"
	"github.com/histstore/histstore/store/memory"
)

func TestRekeyLeavesNoPlainCopyInTheFile(t *testing.T) {
	path := newPath(t)
	s := openFile(t, path)
	fill(t, history.New(s), "", "ann", "gone")
	ok(t, history.New(s).Conversation("of-gone").Delete(background))
	write(t, s, []byte("\x00+?"), []byte("PLANTED-turn, in a later release's table"))
	want := contents(t, history.New(s))

	keys := newRing("ann")
	equal(t, must(encrypted.Rekey(background, s, keys.keys)), 2)
	equal(t, traces(t, must(os.ReadFile(path))), nil)
	equal(t, contents(t, keys.open(s)), want)
	equal(t, entriesOf(must(encrypted.Open(background, s, keys.keys)))["\x00+?"], "PLANTED-turn, in a later release's table")
	delete(keys, "ann")
	wantLocked(t, errOf(keys.open(s).Conversation("of-ann").Info(background)))
}

func TestRekeyLeavesNoPlainCopyInTheTable(t *testing.T) {
	url := pgtest.URL(t)
	conn := must(pgx.Connect(background, url))
	defer func() { ok(t, conn.Close(background)) }()
	tableFile := func() (data []byte) {
		must(conn.Exec(background, "CHECKPOINT"))
		ok(t, conn.QueryRow(background, "SELECT pg_read_binary_file(pg_relation_filepath('histstore'))").Scan(&data))
		return data
	}
	sampled := func() (found bool) {
		ok(t, conn.QueryRow(background, `SELECT bool_or(strpos(concat(histogram_bounds, most_common_vals), encode('PLANTED', 'hex')) > 0)
			FROM pg_stats WHERE schemaname = current_schema()`).Scan(&found))
		return found
	}
	s := openPostgres(t, url)
	fill(t, history.New(s), "", "ann")
	must(conn.Exec(background, "ANALYZE histstore")) // as autovacuum does
	equal(t, len(traces(t, tableFile())), allTraces)
	equal(t, sampled(), true)

	// VACUUM FULL copies the rows that an older transaction could still see.
	older := must(conn.BeginTx(background, pgx.TxOptions{IsoLevel: pgx.RepeatableRead}))
	must(older.Exec(background, "SELECT 1"))
	keys := newRing("ann")
	_, err := encrypted.Rekey(background, s, keys.keys)
	equal(t, strings.Contains(fmt.Sprint(err), "older transaction"), true)
	ok(t, older.Rollback(background))

	must(encrypted.Rekey(background, s, keys.keys))
	equal(t, traces(t, tableFile()), nil)
	equal(t, sampled(), false)
}

func TestRotationRewritesOnlyDataKeys(t *testing.T) {
	onBothBackEnds(t, func(t *testing.T, s store.Store) {
		old, next := newRing("ann"), newRing("ann")
		stale := old.open(s)
		fill(t, stale, "", "ann")
		want := contents(t, stale)
		before := entriesOf(s)

		equal(t, must(encrypted.Rekey(background, s, next.then(old).keys)), 2)
		for key, value := range entriesOf(s) {
			equal(t, value != before[key], record.IsDataKey([]byte(key)) || record.IsHeaderKey([]byte(key)))
		}
		equal(t, contents(t, next.open(s)), want)
		equal(t, must(encrypted.Rekey(background, s, next.then(old).keys)), 0)

		wantLocked(t, errOf(encrypted.Open(background, s, old.keys)))
		wantLocked(t, errOf(stale.Conversation("of-ann").Info(background)))
		// Or this would be lost with the old key.
		wantLocked(t, errOf(stale.ForOwner("ann").NewConversation().Append(background, canonical.User("Hi."))))
	})
}

func TestRotationReachesAConversationWithADamagedHeader(t *testing.T) {
	s := memory.New()
	old, next := newRing("ann"), newRing("ann")
	fill(t, old.open(s), "ann")
	write(t, s, record.HeaderKey("of-ann"), []byte("garbage"))
	must(encrypted.Rekey(background, s, next.then(old).keys))

	h := next.open(s)
	equal(t, len(must(h.Mend(background))), 1)
	equal(t, must(h.Conversation("of-ann").Turn(background, 1)).Text(), "PLANTED-turn")
}

var errStopped = errors.New("stopped")

// A stopping store fails every update after some.
type stopping struct {
	store.Store
	left int
}

func (s *stopping) Update(ctx context.Context, id string, fn func(store.Reader) ([]store.Entry, error)) error {
	if s.left--; s.left < 0 {
		return errStopped
	}
	return s.Store.Update(ctx, id, fn)
}

func TestRekeyStoppedAtAnyCommitLosesNothing(t *testing.T) {
	const commits = 5 // the database's key, three conversations, and the end
	for name, old := range map[string]ring{"plain": nil, "encrypted": newRing("ann", "bo")} {
		for done := 1; done < commits; done++ {
			t.Run(fmt.Sprint(name, done), func(t *testing.T) {
				s := memory.New()
				h := history.New(s)
				if old != nil {
					h = old.open(s)
				}
				fill(t, h, "", "ann", "bo")
				want := contents(t, h)
				next := newRing("ann", "bo", "cy")
				both := next.then(old)

				changed, err := encrypted.Rekey(background, &stopping{s, done}, both.keys)
				equal(t, errors.Is(err, errStopped), true)
				h = both.open(s)
				equal(t, contents(t, h), want)
				fill(t, h, "cy")
				must(h.Conversation("of-bo").Append(background, canonical.User("Meanwhile.", canonical.Attachment("text/plain", []byte("more")))))
				want = contents(t, h)

				equal(t, changed+must(encrypted.Rekey(background, s, both.keys)), 3)
				equal(t, contents(t, next.open(s)), want)
				equal(t, traces(t, fmt.Append(nil, entriesOf(s))), nil)
			})
		}
	}
}

func TestRekeyPassesOverAnOwnerWithNoKey(t *testing.T) {
	s := memory.New()
	fill(t, history.New(s), "ann", "bo")
	want := contents(t, history.New(s))
	keys := newRing("bo")
	changed, err := encrypted.Rekey(background, s, keys.keys)
	equal(t, wantLocked(t, err), "ann")
	equal(t, changed, 1)
	equal(t, contents(t, keys.open(s)), want)

	keys["ann"] = keys[""]
	equal(t, must(encrypted.Rekey(background, s, keys.keys)), 1)
	equal(t, contents(t, keys.open(s)), want)
}

func TestRekeyBesideAnApp(t *testing.T) {
	onBothBackEnds(t, func(t *testing.T, s store.Store) {
		old, next := newRing(), newRing()
		both := next.then(old)
		fill(t, old.open(s), "")
		h := both.open(s)
		var writers sync.WaitGroup
		for w := range 4 {
			writers.Go(func() {
				for i := range 20 {
					if _, err := h.Conversation(fmt.Sprint(w, "-", i/2)).Append(background, canonical.User("Hi.")); err != nil {
						t.Error(err)
					}
				}
			})
		}
		_, err := encrypted.Rekey(background, s, both.keys)
		writers.Wait()
		ok(t, err)
		equal(t, strings.Count(fmt.Sprint(contents(t, next.open(s))), "Hi."), 80)
	})
}
