package postgres_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/histstore/histstore/internal/pgtest"
	"github.com/histstore/histstore/migrations/schema"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/postgres"
	"github.com/histstore/histstore/store/storetest"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, url string) *postgres.Store {
	t.Helper()
	s, err := postgres.Open(t.Context(), url, postgres.Options{})
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func writes(entries ...store.Entry) func(store.Reader) ([]store.Entry, error) {
	return func(store.Reader) ([]store.Entry, error) { return entries, nil }
}

func set(key, value string) store.Entry { return store.Entry{Key: []byte(key), Value: []byte(value)} }

func keysOf(conversation string) store.Range {
	return store.Range{From: []byte(conversation + "\x00"), To: []byte(conversation + "\x01")}
}

func values(t testing.TB, s store.Store, keys store.Range) []string {
	t.Helper()
	var found []string
	check(t, s.View(t.Context(), func(r store.Reader) error {
		return r.Scan(keys, func(_, value []byte) bool {
			found = append(found, string(value))
			return true
		})
	}))
	return found
}

func TestSuite(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return open(t, pgtest.URL(t)) })
}

// This is the mode for a pooler that cannot keep prepared statements.
func TestSuiteWithoutPreparedStatements(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return open(t, pgtest.URL(t)+"&default_query_exec_mode=exec") })
}

func TestMustExistCreatesNothing(t *testing.T) {
	url := pgtest.URL(t)
	for _, absent := range []string{url, url, url + "&dbname=histstore_absent"} {
		if _, err := postgres.Open(t.Context(), absent, postgres.Options{MustExist: true}); !errors.Is(err, fs.ErrNotExist) {
			t.Fatalf("got %v", err)
		}
	}
	open(t, url)
	s, err := postgres.Open(t.Context(), url+"&default_transaction_read_only=on", postgres.Options{MustExist: true})
	check(t, err)
	check(t, s.Close())
}

func TestSchemasAreApart(t *testing.T) {
	a, b := open(t, pgtest.URL(t)), open(t, pgtest.URL(t))
	check(t, a.Update(t.Context(), store.All, func(store.Reader) ([]store.Entry, error) {
		return []store.Entry{set("c\x00", "a")}, b.Update(t.Context(), "c", writes(set("c\x00", "b")))
	}))
	if got := append(values(t, a, keysOf("c")), values(t, b, keysOf("c"))...); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("got %q", got)
	}
}

func TestAnotherProgramsTableIsRefused(t *testing.T) {
	url := pgtest.URL(t)
	pgtest.Exec(t, url, "CREATE TABLE histstore (id int)")
	if _, err := postgres.Open(t.Context(), url, postgres.Options{}); !errors.Is(err, store.ErrNotDatabase) {
		t.Errorf("got %v", err)
	}
}

func TestReplicasStartTogether(t *testing.T) {
	for range 3 {
		url := pgtest.URL(t)
		var wg sync.WaitGroup
		for i := range 8 {
			wg.Go(func() {
				s, err := postgres.Open(t.Context(), url, postgres.Options{})
				if err == nil {
					err = errors.Join(s.Update(t.Context(), "c", appendTurn("c", fmt.Sprint(i))), s.Close())
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
		wantTurns(t, open(t, url), "c", 8)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	url := pgtest.URL(t)
	running := open(t, url)
	check(t, open(t, url).Update(t.Context(), store.All, writes(set("\x00version", "99"))))
	_, openErr := postgres.Open(t.Context(), url, postgres.Options{})
	for _, err := range []error{openErr, running.Update(t.Context(), "c", writes(set("c\x00", "old")))} {
		if e, ok := errors.AsType[*schema.VersionError](err); !ok || e.Found != 99 {
			t.Errorf("got %v", err)
		}
	}
}

func TestRequiredFeatureIsRefused(t *testing.T) {
	url := pgtest.URL(t)
	running := open(t, url)
	check(t, open(t, url).Update(t.Context(), store.All, writes(set("\x00requires", "telepathy"))))
	_, openErr := postgres.Open(t.Context(), url, postgres.Options{})
	for _, err := range []error{openErr, running.Update(t.Context(), "c", writes(set("c\x00", "old")))} {
		if _, ok := errors.AsType[*store.NewerError](err); !ok {
			t.Errorf("got %v, want a NewerError", err)
		}
	}
}

func TestAnyBytesAreStored(t *testing.T) {
	s := open(t, pgtest.URL(t))
	var every []byte
	for b := range 256 {
		every = append(every, byte(b))
	}
	for _, text := range []string{string(every), `'; DROP TABLE histstore; --`, `\x00{"a",NULL}`} {
		check(t, s.Update(t.Context(), text, writes(set(text+"\x00"+text, text))))
		if got := values(t, s, keysOf(text)); !slices.Equal(got, []string{text}) {
			t.Errorf("got %q, want %q", got, text)
		}
	}
}

func TestDamageNamesItsConversation(t *testing.T) {
	url := pgtest.URL(t)
	s := open(t, url)
	check(t, s.Update(t.Context(), store.All, writes(set("bad\x00", "value"), set("good\x00", "value"))))
	pgtest.Exec(t, url, "UPDATE histstore SET value = set_byte(value, 0, 0) WHERE key = $1", []byte("bad\x00"))
	check(t, s.View(t.Context(), func(r store.Reader) error {
		_, getErr := r.Get([]byte("bad\x00"))
		for _, err := range []error{getErr, r.Scan(keysOf("bad"), func(_, _ []byte) bool { return true })} {
			if e, ok := errors.AsType[*store.CorruptError](err); !ok || e.Conversation != "bad" {
				t.Errorf("got %v", err)
			}
		}
		_, err := r.Get([]byte("good\x00"))
		return err
	}))
}

func TestLongKeysKeepTheirOrder(t *testing.T) {
	s := open(t, pgtest.URL(t))
	rng := rand.New(rand.NewPCG(1, 1))
	var keys []string
	for range 300 {
		stem := strings.Repeat([]string{"a", "b", "\xff"}[rng.IntN(3)], []int{1, 2045, 2046, 2047, 2048, 4090}[rng.IntN(6)])
		keys = append(keys, stem+fmt.Sprint(rng.IntN(1000)))
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	var entries []store.Entry
	for _, key := range keys {
		entries = append(entries, set(key, key))
	}
	check(t, s.Update(t.Context(), store.All, writes(entries...)))
	for range 60 {
		from := rng.IntN(len(keys))
		to := from + rng.IntN(len(keys)-from+1)
		r := store.Range{From: []byte(keys[from]), Reverse: rng.IntN(2) == 0, Limit: rng.IntN(2) * rng.IntN(100)}
		if to < len(keys) {
			r.To = []byte(keys[to])
		}
		want := slices.Clone(keys[from:to])
		if r.Reverse {
			slices.Reverse(want)
		}
		if r.Limit > 0 {
			want = want[:min(r.Limit, len(want))]
		}
		if got := values(t, s, r); !slices.Equal(got, want) {
			t.Fatalf("keys %d to %d, reverse %t, limit %d: got %d keys, want %d, in order", from, to, r.Reverse, r.Limit, len(got), len(want))
		}
	}
}

func TestScanHoldsLittleMemory(t *testing.T) {
	const rows, rowBytes = 600, 64 << 10
	s := open(t, pgtest.URL(t))
	value := bytes.Repeat([]byte{1}, rowBytes)
	var entries []store.Entry
	for i := range rows {
		entries = append(entries, store.Entry{Key: fmt.Appendf(nil, "c\x00%04d", i), Value: value})
	}
	check(t, s.Update(t.Context(), "c", writes(entries...)))
	heap := func() int {
		var m runtime.MemStats
		runtime.GC()
		runtime.GC() // pools take two
		runtime.ReadMemStats(&m)
		return int(m.HeapAlloc)
	}
	before := heap()
	seen := 0
	check(t, s.View(t.Context(), func(r store.Reader) error {
		return r.Scan(keysOf("c"), func(_, _ []byte) bool {
			seen++
			if seen%200 == 0 && heap()-before > rows*rowBytes/8 {
				t.Errorf("after %d rows the heap has grown by %d bytes", seen, heap()-before)
			}
			return true
		})
	}))
	if seen != rows {
		t.Errorf("saw %d rows", seen)
	}
}
