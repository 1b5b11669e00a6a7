package bolt

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/histstore/histstore/internal/checksum"
	"github.com/histstore/histstore/store"
)

// A reader reads a tree, overlaid with its journal and the writes of the group so far.
type reader struct {
	path    string
	tree    *tree
	pending pile
	failed  bool
}

func (r *reader) Get(key []byte) ([]byte, error) {
	if inJournal(key) {
		return nil, nil
	}
	for _, cs := range [...]changes{r.pending.changes, r.tree.journal.changes} {
		if i, ok := cs.search(key); ok && cs[i].stored == nil {
			return nil, nil
		} else if ok {
			return decode(key, cs[i].stored)
		}
	}
	value, err := r.tree.get(key)
	if err != nil {
		return nil, r.blame(err, checksum.Conversation(key))
	}
	return value, nil
}

func (r *reader) Scan(keys store.Range, fn func(key, value []byte) bool) error {
	var valueErr error
	visited := 0
	err := r.entries(keys, func(key, stored []byte) bool {
		var value []byte
		value, valueErr = decode(key, stored)
		visited++
		return valueErr == nil && fn(key, value) && visited != keys.Limit
	})
	if err == nil {
		err = valueErr
	}
	if err == nil {
		return nil
	}
	id := checksum.Conversation(keys.From)
	if keys.To == nil || string(keys.To) > id+"\x01" {
		id = ""
	}
	return r.blame(err, id)
}

// entries visits the current entries, in order.
func (r *reader) entries(keys store.Range, visit visitor) error {
	if inJournal(keys.From) {
		keys.From = firstKey
	}
	return r.pending.changes.overlay(keys, visit, func(visit visitor) error {
		return r.tree.journal.changes.overlay(keys, visit, func(visit visitor) error { return r.tree.scan(keys, visit) })
	})
}

// blame names the file in err, and the conversation unless one is named.
func (r *reader) blame(err error, conversation string) error {
	r.failed = true
	return fmt.Errorf("%s: %w", r.path, inConversation(err, conversation))
}

func inConversation(err error, conversation string) error {
	if e, ok := errors.AsType[*store.CorruptError](err); ok && e.Conversation == "" {
		return &store.CorruptError{Conversation: conversation, Err: e.Err}
	}
	return err
}

// guarded runs fn, which reads mapped memory. If the file has shrunk or the
// disk cannot deliver it, the fault becomes an error.
func guarded(path string, fn func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch p := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = fmt.Errorf("%s: %w", path, damage("the file was cut short, or cannot be read"))
		default:
			panic(p)
		}
	}()
	return fn()
}
