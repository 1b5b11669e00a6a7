package bolt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/memory"
)

// inOneGroup runs calls, each of which makes one update, so that they queue in
// order behind a commit. It calls queued, then lets them all commit.
func inOneGroup(t *testing.T, s *Store, queued func(), calls ...func()) {
	f := must(s.enter(t.Context()))
	defer s.leave()
	var wg sync.WaitGroup
	check(t, s.Update(t.Context(), store.All, func(store.Reader) ([]store.Entry, error) {
		for i, call := range calls {
			wg.Go(call)
			for n := 0; n <= i; time.Sleep(10 * time.Microsecond) {
				f.queueMu.Lock()
				n = len(f.queue)
				f.queueMu.Unlock()
			}
		}
		queued()
		return nil, nil
	}))
	wg.Wait()
}

func TestOneFailureSpoilsNoOther(t *testing.T) {
	s, failure := openAt(t, tempPath(t), Options{}), errors.New("failure")
	ctx, cancel := context.WithCancel(t.Context())
	withdrawn := make(chan error)
	var got [5]error
	before := s.file.committed.Load()
	inOneGroup(t, s,
		func() { cancel(); wantError(t, <-withdrawn, context.Canceled) },
		func() { got[0] = write(s, set("first", "1")) },
		func() { withdrawn <- s.Update(ctx, "", writes(set("cancelled", "1"))) },
		func() {
			defer func() { got[1], _ = recover().(error) }()
			_ = s.Update(t.Context(), "", func(store.Reader) ([]store.Entry, error) { panic(failure) })
		},
		func() {
			got[2] = s.Update(t.Context(), "", func(store.Reader) ([]store.Entry, error) { return []store.Entry{set("failed", "1")}, failure })
		},
		func() { got[3] = write(s, set("half", "1"), set("", "1")) },
		func() { got[4] = write(s, set("last", "1")) },
	)
	if got[0] != nil || !errors.Is(got[1], failure) || !errors.Is(got[2], failure) || got[3] == nil || got[4] != nil {
		t.Errorf("results = %v", got)
	}
	wantContents(t, s, contents{versionKey: "2", "first": "1", "last": "1"})
	if n := s.file.committed.Load() - before; n != 1 {
		t.Errorf("%d commits, want 1", n)
	}
}

// Each update of a group must see the earlier ones, as in a store with no groups.
func TestGroupMatchesMemory(t *testing.T) {
	s, model := openAt(t, tempPath(t), Options{}), memory.New()
	check(t, write(model, set(versionKey, "2")))
	rng := rand.New(rand.NewPCG(1, 1))
	key := func() []byte { return fmt.Appendf(nil, "%0300d", rng.IntN(300)) }
	observe := func(r store.Reader, keys store.Range) (seen [][]byte) {
		_ = r.Scan(keys, func(key, value []byte) bool { seen = append(seen, key, value); return true })
		return append(seen, must(r.Get(keys.From)))
	}
	update := func(r store.Reader) ([]store.Entry, error) {
		keys := store.Range{From: key(), To: key(), Reverse: rng.IntN(2) == 0, Limit: rng.IntN(2) * rng.IntN(9)}
		entries := make([]store.Entry, rng.IntN(30))
		for i := range entries {
			entries[i].Key = key()
			if rng.IntN(2) == 0 {
				entries[i].Value = noise(rng, rng.IntN(3000))
			}
		}
		return entries, model.Update(t.Context(), "", func(m store.Reader) ([]store.Entry, error) {
			if !slices.EqualFunc(observe(r, keys), observe(m, keys), bytes.Equal) {
				return nil, errors.New("the stores differ")
			}
			return entries, nil
		})
	}
	call := func() {
		if err := s.Update(t.Context(), "", update); err != nil {
			t.Error(err)
		}
	}
	for _, size := range []int{10, 2 * minJournalGroup} { // straight into the pages, then through the journal
		for range 30 {
			inOneGroup(t, s, func() {}, slices.Repeat([]func(){call}, size)...)
		}
	}
	wantContents(t, s, must(read(model, store.Range{})))
	wantSound(t, s)
}

// The checks for damage must accept every B+tree that bbolt makes, however deep,
// and through merges.
func TestSoundPagesPassAllChecks(t *testing.T) {
	s, want, rng := openAt(t, tempPath(t), Options{}), contents{versionKey: "2"}, rand.New(rand.NewPCG(2, 2))
	for round := range rounds(60) {
		start, deleting := rng.IntN(1000), rng.IntN(5) < 2
		var entries []store.Entry
		for i := range rng.IntN(400) {
			e := store.Entry{Key: fmt.Appendf(nil, "%04d%*s", start+i, 1+(start+i)%4*1000, "")}
			if !deleting {
				e.Value = noise(rng, rng.IntN(100))
			}
			if rng.IntN(20) > 0 {
				entries = append(entries, e)
			}
		}
		check(t, write(s, entries...))
		want.apply(entries)
		wantSound(t, s)
		if round%10 == 0 {
			wantContents(t, s, want)
			check(t, s.file.view((*snapshot).AuditFreelist))
		}
	}
}

func TestHeadersStayWithTheirNewestTurns(t *testing.T) {
	s := openAt(t, tempPath(t), Options{})
	const chats, rounds = 16, 40
	parted := 0
	for round := range rounds {
		for i := range chats {
			id := chatID(i)
			must(appendTurns(s, id, make([]byte, 300), make([]byte, 500), make([]byte, 900+(i*round*37)%1500)))
			check(t, s.View(t.Context(), func(r store.Reader) error {
				at := r.(*reader).snapshot.Cursor()
				if must(at.Locate([]byte(id+"\x00z"))) && at.Leaf().Index() == 0 {
					parted++
				}
				return nil
			}))
		}
	}
	if parted > chats*rounds/6 {
		t.Errorf("a header began its page after %d of %d appends", parted, chats*rounds)
	}
}

func TestWaitingUpdateRunsEarlyOnlyIfItIsAlone(t *testing.T) {
	s := openAt(t, tempPath(t), Options{})
	ran, results := make(chan struct{}), make(chan error, 3)
	count := func(id string) {
		results <- s.Update(t.Context(), id, func(r store.Reader) ([]store.Entry, error) {
			if id == "other" {
				close(ran)
			}
			value, err := r.Get([]byte(id))
			return []store.Entry{set(id, string(value)+"+")}, err
		})
	}
	check(t, s.Update(t.Context(), "busy", func(store.Reader) ([]store.Entry, error) {
		go count("busy")
		go count("other")
		<-ran // while this transaction is open
		go count("busy")
		return []store.Entry{set("busy", "first")}, nil
	}))
	for range cap(results) {
		check(t, <-results)
	}
	wantContents(t, s, contents{versionKey: "2", "busy": "first++", "other": "+"})
}
