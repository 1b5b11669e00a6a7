package history

import (
	"bytes"
	"context"
	"slices"

	"github.com/histstore/histstore/store"
)

// A tx is a transaction's reader and the writes that it will return. Get sees
// those writes; Scan does not.
type tx struct {
	store.Reader
	entries  []store.Entry
	written  map[string][]byte // of entries[:indexed], built only if something is read back
	indexed  int
	newForks map[string][]fork // those among the entries, by conversation
	outdated []string          // the conversations whose cached exports it makes wrong

	knownVersion int // zero until version has read it
}

// read runs fn on one snapshot of the database. What fn writes is dropped.
func (db *database) read(ctx context.Context, fn func(*tx) error) error {
	return db.store.View(ctx, func(r store.Reader) error {
		t := &tx{Reader: r}
		return t.classify(fn(t))
	})
}

// commit stores what fn writes to a conversation, or to any if that is [store.All]. fn may run again.
func (db *database) commit(ctx context.Context, conversation string, fn func(*tx) error) error {
	var written []store.Entry
	var outdated []string
	err := db.store.Update(ctx, conversation, func(r store.Reader) ([]store.Entry, error) {
		t := &tx{Reader: r, entries: make([]store.Entry, 0, 8)}
		if err := fn(t); err != nil {
			return nil, t.classify(err)
		}
		written = t.entries
		outdated = t.outdated
		return t.entries, nil
	})
	// These run with an error too, as the update may be in doubt.
	db.exports.forget(outdated...)
	db.notifier.wrote(written)
	return err
}

func (t *tx) put(key, value []byte) {
	t.entries = append(t.entries, store.Entry{Key: key, Value: value})
}

func (t *tx) putEmpty(key []byte) { t.put(key, []byte{}) }
func (t *tx) remove(key []byte)   { t.put(key, nil) }

func (t *tx) Get(key []byte) ([]byte, error) {
	if value, ok := t.pending(key); ok {
		return value, nil
	}
	return t.Reader.Get(key)
}

// pending returns what this transaction has written under key, if anything.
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
	for _, e := range slices.Backward(t.entries[n:]) {
		t.forgetFork(e.Key)
	}
	t.entries = t.entries[:n]
	if t.indexed > n {
		t.written = nil
		t.indexed = 0
	}
}

// each visits every entry of a range. visit may write, but must not read.
func (t *tx) each(r store.Range, visit func(key, value []byte)) error {
	return t.Scan(r, func(key, value []byte) bool {
		visit(key, value)
		return true
	})
}

// keys returns copies of the keys of a range. With an error, they are those before it.
func (t *tx) keys(r store.Range) (keys [][]byte, err error) {
	err = t.each(r, func(key, _ []byte) { keys = append(keys, bytes.Clone(key)) })
	return keys, err
}

// firstKey returns the key at which a scan of r would begin, or nil.
func (t *tx) firstKey(r store.Range) (first []byte, err error) {
	r.Limit = 1
	err = t.each(r, func(key, _ []byte) { first = bytes.Clone(key) })
	return first, err
}

func (t *tx) removeAll(r store.Range) error {
	return t.each(r, func(key, _ []byte) { t.remove(bytes.Clone(key)) })
}

func (t *tx) count(r store.Range) (n int, err error) {
	err = t.each(r, func(_, _ []byte) { n++ })
	return n, err
}

// keysAtOnce is how many keys one transaction reads in a walk over a whole index.
const keysAtOnce = 1024

// after returns the lowest key that is above key.
func after(key []byte) []byte { return append(bytes.Clone(key), 0) }
