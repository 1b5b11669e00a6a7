package storetest

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/histstore/histstore/store"
)

// increment counts up in each conversation: it rewrites a counter, and adds a
// key for the new count. A lost update shows as a gap between the two.
func increment(ids ...string) func(store.Reader) ([]store.Entry, error) {
	return func(r store.Reader) ([]store.Entry, error) {
		var entries []store.Entry
		for _, id := range ids {
			var last []byte
			keys := conversation(id)
			keys.Reverse = true
			keys.Limit = 1
			err := r.Scan(keys, func(_, value []byte) bool {
				last = value
				return true
			})
			if err != nil {
				return nil, err
			}
			counter, err := r.Get([]byte(id + "\x00"))
			if err != nil {
				return nil, err
			}
			if string(last) != string(counter) {
				return nil, fmt.Errorf("the count is %q by Scan, and %q by Get", last, counter)
			}
			n, _ := strconv.Atoi(string(counter)) // absent is zero
			next := strconv.Itoa(n + 1)
			entries = append(entries, set(id+"\x00", next), set(fmt.Sprintf("%s\x00%06d", id, n), next))
		}
		return entries, nil
	}
}

func testSnapshot(s suite) {
	before := []store.Entry{set("a\x001", "old"), set("a\x002", "old")}
	after := []store.Entry{set("a\x001", "new"), del("a\x002"), set("a\x003", "new")}
	s.write(before...)
	written := make(chan struct{})
	s.view(func(r store.Reader) {
		s.wantIn(r, before[0])
		go func() {
			defer close(written)
			s.write(after...)
		}()
		select {
		case <-written:
		case <-time.After(time.Second): // a back end may make the writer wait
		}
		s.wantIn(r, before...)
		s.wantEntries("snapshot", s.scan(r, conversation("a"), 0), before)
	})
	<-written
	s.want(after...)
}

func testAtomic(s suite) {
	var wg sync.WaitGroup
	wg.Go(func() {
		for range 50 {
			s.check(s.db.Update(s.Context(), store.All, increment("a", "b")))
		}
	})
	for range 100 {
		s.view(func(r store.Reader) {
			a := s.scan(r, conversation("a"), 0)
			b := s.scan(r, conversation("b"), 0)
			if len(a) != len(b) {
				s.Errorf("saw half an update: %d and %d keys", len(a), len(b))
			}
		})
	}
	wg.Wait()
}

func testSerial(s suite) {
	var wg sync.WaitGroup
	for range 4 {
		for id, touched := range map[string][]string{"a": {"a"}, "b": {"b"}, store.All: {"a", "b"}} {
			wg.Go(func() {
				for range 20 {
					s.check(s.db.Update(s.Context(), id, increment(touched...)))
				}
			})
		}
	}
	wg.Wait()
	s.want(set("a\x00", "160"), set("b\x00", "160"))
}

func testIsolation(s suite) {
	failure := errors.New("failure")
	trace := set("a\x00trace", "of a failed update")
	attempts := []func(){
		func() { s.check(s.db.Update(s.Context(), "a", increment("a"))) },
		func() {
			err := s.db.Update(s.Context(), "a", func(store.Reader) ([]store.Entry, error) { return []store.Entry{trace}, failure })
			s.wantSame("Update", err, failure)
		},
		func() {
			s.wantSame("View", s.db.View(s.Context(), func(store.Reader) error { return failure }), failure)
		},
		func() {
			if s.db.Update(s.Context(), "a", writes(trace, set("", "bad key"))) == nil {
				s.Error("an empty key was accepted")
			}
		},
	}
	var wg sync.WaitGroup
	for range 4 {
		for _, attempt := range attempts {
			wg.Go(func() {
				for range 10 {
					attempt()
				}
			})
		}
	}
	wg.Wait()
	s.want(set("a\x00", "40"), del("a\x00trace"))
}

func (s suite) wantSame(call string, got, want error) {
	s.Helper()
	if got != want { //nolint:errorlint // not even wrapped
		s.Errorf("%s = %v, want fn's error unchanged", call, got)
	}
}

// wantRefusal checks that both kinds of transaction fail with want.
func (s suite) wantRefusal(ctx context.Context, want error) {
	s.Helper()
	if err := s.db.Update(ctx, "a", writes(set("a\x00", "refused"))); !errors.Is(err, want) {
		s.Errorf("Update = %v, want %v", err, want)
	}
	if err := s.db.View(ctx, func(store.Reader) error { return nil }); !errors.Is(err, want) {
		s.Errorf("View = %v, want %v", err, want)
	}
}

func testCancelled(s suite) {
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	s.wantRefusal(ctx, context.Canceled)
	s.want(del("a\x00"))
}

func testCloseWaitsForView(s suite) {
	s.closeDuring(func(fn func(store.Reader)) { s.view(fn) })
}

func testCloseWaitsForUpdate(s suite) {
	s.closeDuring(func(fn func(store.Reader)) {
		s.check(s.db.Update(s.Context(), "a", func(r store.Reader) ([]store.Entry, error) {
			fn(r)
			return []store.Entry{set("a\x00", "last")}, nil
		}))
	})
}

func (s suite) closeDuring(transaction func(func(store.Reader))) {
	entry := set("a\x00", "first")
	s.write(entry)
	closed := make(chan struct{})
	startClosing := sync.OnceFunc(func() {
		go func() {
			defer close(closed)
			s.check(s.db.Close())
		}()
	})
	transaction(func(r store.Reader) {
		startClosing()
		select {
		case <-closed:
			s.Error("Close returned during a transaction")
		case <-time.After(50 * time.Millisecond):
			s.wantIn(r, entry)
		}
	})
	startClosing()
	<-closed
	s.wantRefusal(s.Context(), store.ErrClosed)
}
