package schema

import (
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"testing"

	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/memory"
)

type entries = map[string]string

func storeWith(t *testing.T, content entries) store.Store {
	t.Helper()
	s := memory.New()
	put(t, s, content)
	return s
}

func put(t *testing.T, s store.Store, content entries) {
	t.Helper()
	err := s.Update(t.Context(), store.All, func(store.Reader) (writes []store.Entry, _ error) {
		for key, value := range content {
			writes = append(writes, store.Entry{Key: []byte(key), Value: []byte(value)})
		}
		return writes, nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func wantContent(t *testing.T, s store.Store, want entries) {
	t.Helper()
	got := entries{}
	err := s.View(t.Context(), func(r store.Reader) error {
		return r.Scan(store.Range{}, func(key, value []byte) bool {
			got[string(key)] = string(value)
			return true
		})
	})
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("the store holds %q, %v, want %q", got, err, want)
	}
}

func noBackup(context.Context, int) error { return errors.New("unexpected backup") }

// checkAndPrepare returns the errors of both, which must leave the content as it is.
func checkAndPrepare(t *testing.T, content entries) []error {
	t.Helper()
	s := storeWith(t, content)
	errs := []error{s.View(t.Context(), Check), Prepare(t.Context(), s, noBackup)}
	wantContent(t, s, content)
	return errs
}

func TestEmptyStoreGetsCurrentVersion(t *testing.T) {
	s := memory.New()
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			if err := errors.Join(s.View(t.Context(), Check), Prepare(t.Context(), s, noBackup)); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	wantContent(t, s, entries{record.VersionKey: "2"})
}

// An overtaken store lets another process write just before each update.
type overtaken struct {
	store.Store
	other func()
}

func (o overtaken) Update(ctx context.Context, id string, fn func(store.Reader) ([]store.Entry, error)) error {
	o.other()
	return o.Store.Update(ctx, id, fn)
}

func TestOlderProgramThatCreatesFirstDecides(t *testing.T) {
	s := memory.New()
	version1 := entries{record.VersionKey: "1"}
	if err := Prepare(t.Context(), overtaken{s, func() { put(t, s, version1) }}, nil); err != nil {
		t.Error(err)
	}
	wantContent(t, s, version1)
}

func TestOpeningKeepsTheVersion(t *testing.T) {
	for _, content := range []entries{
		{record.VersionKey: "1", "c\x00z": "header"},
		{record.VersionKey: "1", record.RequiresKey: "a key that version 1 ignores"},
		{record.VersionKey: "2", "c\x00z": "header"},
	} {
		if err := errors.Join(checkAndPrepare(t, content)...); err != nil {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func TestNewerVersionIsRefused(t *testing.T) {
	for _, err := range checkAndPrepare(t, entries{record.VersionKey: "3"}) {
		if e, ok := errors.AsType[*VersionError](err); !ok || *e != (VersionError{3, 2}) {
			t.Errorf("got %v, want a VersionError", err)
		}
	}
}

func TestRequiredFeatureIsRefused(t *testing.T) {
	for _, err := range checkAndPrepare(t, entries{record.VersionKey: "2", record.RequiresKey: "telepathy"}) {
		if e, ok := errors.AsType[*store.NewerError](err); !ok || !strings.Contains(e.Error(), "telepathy") {
			t.Errorf("got %v, want a NewerError that names the feature", err)
		}
	}
}

func TestUnreadableVersion(t *testing.T) {
	for _, content := range []entries{{record.VersionKey: "0"}, {record.VersionKey: "x"}, {"k": "v"}} {
		for _, err := range checkAndPrepare(t, content) {
			if _, ok := errors.AsType[*store.CorruptError](err); !ok {
				t.Errorf("%q: got %v, want a CorruptError", content, err)
			}
		}
	}
}
