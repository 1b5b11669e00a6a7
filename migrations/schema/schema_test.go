package schema

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/memory"
)

// logStep appends name to the key "log", which so records the steps that ran.
func logStep(name string) step {
	return func(r store.Reader) ([]store.Entry, error) {
		log, err := r.Get([]byte("log"))
		return []store.Entry{{Key: []byte("log"), Value: slices.Concat(log, []byte(name))}}, err
	}
}

func storeWith(t *testing.T, entries ...store.Entry) store.Store {
	t.Helper()
	s := memory.New()
	if err := s.Update(t.Context(), store.All, func(store.Reader) ([]store.Entry, error) { return entries, nil }); err != nil {
		t.Fatal(err)
	}
	return s
}

func wantState(t *testing.T, s store.Store, version, log string) {
	t.Helper()
	err := s.View(t.Context(), func(r store.Reader) error {
		for key, want := range map[string]string{versionKey: version, "log": log} {
			if got, err := r.Get([]byte(key)); err != nil || string(got) != want {
				t.Errorf("%q = %q, %v, want %q", key, got, err, want)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func noBackup(context.Context, int) error { return errors.New("unexpected backup") }

func TestEmptyStoreGetsCurrentVersion(t *testing.T) {
	for version, p := range map[string]plan{"1": released, "3": {logStep("a"), logStep("b")}} {
		s := storeWith(t)
		for range 2 {
			if err := errors.Join(s.View(t.Context(), p.check), p.prepare(t.Context(), s, noBackup)); err != nil {
				t.Fatal(err)
			}
			wantState(t, s, version, "")
		}
	}
}

func TestStepsRunInOrderAfterBackup(t *testing.T) {
	s, p := storeWith(t, mark(2)), plan{logStep("a"), logStep("b"), logStep("c")}
	if e, ok := errors.AsType[*VersionError](s.View(t.Context(), p.check)); !ok || *e != (VersionError{2, 4}) {
		t.Errorf("check of an older version = %v", e)
	}
	var backups []int
	err := p.prepare(t.Context(), s, func(_ context.Context, version int) error {
		wantState(t, s, "2", "")
		backups = append(backups, version)
		return nil
	})
	if err != nil || !slices.Equal(backups, []int{2}) {
		t.Errorf("prepare = %v, with backups of %v", err, backups)
	}
	wantState(t, s, "4", "bc")
}

func TestFailureStopsTheUpgrade(t *testing.T) {
	s, failure := storeWith(t, mark(1)), errors.New("failure")
	p := plan{logStep("a"), func(r store.Reader) ([]store.Entry, error) {
		entries, _ := logStep("half")(r)
		return entries, failure
	}}
	if err := p.prepare(t.Context(), s, func(context.Context, int) error { return failure }); !errors.Is(err, failure) {
		t.Errorf("failed backup: prepare = %v", err)
	}
	wantState(t, s, "1", "")
	if err := p.prepare(t.Context(), s, nil); !errors.Is(err, failure) {
		t.Errorf("failed step: prepare = %v", err)
	}
	wantState(t, s, "2", "a")
	p[1] = logStep("b")
	if err := p.prepare(t.Context(), s, nil); err != nil {
		t.Error(err)
	}
	wantState(t, s, "3", "ab")
}

func TestStartingTogether(t *testing.T) {
	s, p := storeWith(t, mark(1)), plan{logStep("a"), logStep("b")}
	var started, done sync.WaitGroup
	started.Add(8)
	for range 8 {
		done.Go(func() {
			err := p.prepare(t.Context(), s, func(context.Context, int) error {
				started.Done()
				started.Wait() // all have seen version 1
				return nil
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	done.Wait()
	wantState(t, s, "3", "ab")
}

func TestNewerVersionIsRefused(t *testing.T) {
	s := storeWith(t, mark(2))
	for _, err := range []error{Prepare(t.Context(), s, noBackup), s.View(t.Context(), Check)} {
		if e, ok := errors.AsType[*VersionError](err); !ok || *e != (VersionError{2, 1}) {
			t.Errorf("got %v, want a VersionError", err)
		}
	}
	wantState(t, s, "2", "")
}

func TestUnreadableVersion(t *testing.T) {
	for _, e := range []store.Entry{mark(0), {Key: []byte(versionKey), Value: []byte("x")}, {Key: []byte("k"), Value: []byte("v")}} {
		err := Prepare(t.Context(), storeWith(t, e), noBackup)
		if _, ok := errors.AsType[*store.CorruptError](err); !ok {
			t.Errorf("%q: Prepare = %v, want a CorruptError", e, err)
		}
	}
}
