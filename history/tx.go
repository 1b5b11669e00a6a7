package history

import (
	"bytes"

	"github.com/histstore/histstore/store"
)

// A tx is a transaction's reader and the writes that it will return. Get sees
// those writes; Scan does not.
type tx struct {
	store.Reader
	entries []store.Entry
	written map[string][]byte // of entries[:indexed], built only if something is read back
	indexed int
	forked  map[string][][]byte // the fork keys among them, by conversation
}

func (t *tx) put(key, value []byte) {
	t.entries = append(t.entries, store.Entry{Key: key, Value: value})
}
func (t *tx) mark(key []byte)   { t.put(key, []byte{}) }
func (t *tx) remove(key []byte) { t.put(key, nil) }

func (t *tx) Get(key []byte) ([]byte, error) {
	if value, ok := t.pending(key); ok {
		return value, nil
	}
	return t.Reader.Get(key)
}

func (t *tx) pending(key []byte) ([]byte, bool) {
	if t.written == nil && len(t.entries) > 0 {
		t.written = map[string][]byte{}
	}
	for _, e := range t.entries[t.indexed:] {
		t.written[string(e.Key)] = e.Value
	}
	t.indexed = len(t.entries)
	value, ok := t.written[string(key)]
	return value, ok
}

// undo takes back all but the first n writes.
func (t *tx) undo(n int) {
	if t.entries = t.entries[:n]; t.indexed > n {
		t.written, t.indexed = nil, 0
	}
}

// each is Scan for a function that can fail.
func (t *tx) each(r store.Range, fn func(key, value []byte) error) error {
	var failed error
	err := t.Scan(r, func(key, value []byte) bool {
		failed = fn(key, value)
		return failed == nil
	})
	if failed != nil {
		return failed
	}
	return err
}

func (t *tx) removeAll(r store.Range) error {
	return t.Scan(r, func(key, _ []byte) bool {
		t.remove(bytes.Clone(key))
		return true
	})
}

func (t *tx) count(r store.Range) (n int, err error) {
	err = t.Scan(r, func(_, _ []byte) bool {
		n++
		return true
	})
	return n, err
}
