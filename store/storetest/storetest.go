// Package storetest is the suite that every back end must pass.
package storetest

import (
	"testing"

	"github.com/histstore/histstore/store"
)

// Run tests the contract of [store.Store]. Each call of open must return a new
// store that holds nothing but, at most, its format version. Run closes it, so
// it must be safe to call Close twice.
func Run(t *testing.T, open func(*testing.T) store.Store) {
	for _, test := range []struct {
		name string
		run  func(suite)
	}{
		{"Values", testValues},
		{"KeySizes", testKeySizes},
		{"EntriesApplyInOrder", testOrder},
		{"EntriesMayReferToReadBytes", testAliasing},
		{"EntriesAreCopied", testCopied},
		{"ReadBytesStayValid", testBytesStayValid},
		{"LargeUpdate", testLargeUpdate},
		{"KeysOnly", testKeysOnly},
		{"MatchesModel", testModel},
		{"ViewIsSnapshot", testSnapshot},
		{"UpdateIsAtomic", testAtomic},
		{"UpdatesAreSerial", testSerial},
		{"FailureIsIsolated", testIsolation},
		{"Cancelled", testCancelled},
		{"CloseWaitsForView", testCloseWaitsForView},
		{"CloseWaitsForUpdate", testCloseWaitsForUpdate},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := suite{t, open(t)}
			defer func() { s.check(s.db.Close()) }()
			test.run(s)
		})
	}
}

// A suite is one test and its store. Its methods may run on any goroutine.
type suite struct {
	*testing.T
	db store.Store
}

func set(key, value string) store.Entry {
	return store.Entry{Key: []byte(key), Value: append([]byte{}, value...)}
}

func del(key string) store.Entry { return store.Entry{Key: []byte(key)} }

func writes(entries ...store.Entry) func(store.Reader) ([]store.Entry, error) {
	return func(store.Reader) ([]store.Entry, error) { return entries, nil }
}

func (s suite) check(err error) {
	s.Helper()
	if err != nil {
		s.Error(err)
	}
}

func (s suite) write(entries ...store.Entry) {
	s.Helper()
	s.check(s.db.Update(s.Context(), store.All, writes(entries...)))
}

func (s suite) view(fn func(store.Reader)) {
	s.Helper()
	s.check(s.db.View(s.Context(), func(r store.Reader) error {
		fn(r)
		return nil
	}))
}

// want checks that the store holds each entry, or lacks it if its value is nil.
func (s suite) want(entries ...store.Entry) {
	s.Helper()
	s.view(func(r store.Reader) { s.wantIn(r, entries...) })
}

func (s suite) wantIn(r store.Reader, entries ...store.Entry) {
	s.Helper()
	for _, e := range entries {
		got, err := r.Get(e.Key)
		if err != nil || string(got) != string(e.Value) || (got == nil) != (e.Value == nil) {
			s.Errorf("Get(%.40q) = %.40q (nil: %t), %v, want %.40q (nil: %t)", e.Key, got, got == nil, err, e.Value, e.Value == nil)
		}
	}
}

// scan returns up to stop entries of keys, without copying them; zero means all.
func (s suite) scan(r store.Reader, keys store.Range, stop int) []store.Entry {
	s.Helper()
	var entries []store.Entry
	s.check(r.Scan(keys, func(key, value []byte) bool {
		entries = append(entries, store.Entry{Key: key, Value: value})
		return len(entries) != stop
	}))
	return entries
}

// conversation is the range of the keys of id.
func conversation(id string) store.Range {
	return store.Range{From: []byte(id + "\x00"), To: []byte(id + "\x01")}
}
