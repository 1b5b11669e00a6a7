package bolt

import (
	"bytes"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/histstore/histstore/internal/checksum"
	"github.com/histstore/histstore/store"
)

// A reader reads a tree, overlaid with the writes of its group so far.
type reader struct {
	path    string
	tree    *tree
	pending changes
	failed  bool
}

func (r *reader) Get(key []byte) ([]byte, error) {
	if len(key) == 0 {
		return nil, nil
	}
	if i, ok := r.pending.search(key); ok {
		if r.pending[i].stored == nil {
			return nil, nil
		}
		return decode(key, r.pending[i].stored)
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
	err := r.merge(keys, func(key, stored []byte) bool {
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

// merge visits the tree's entries and the pending ones, in order.
func (r *reader) merge(keys store.Range, visit visitor) error {
	pending := r.pending.within(keys)
	if len(pending) == 0 {
		return r.tree.scan(keys, visit)
	}
	next, dir := 0, 1
	if keys.Reverse {
		next, dir = len(pending)-1, -1
	}
	more := true
	// catchUp visits the changes up to key, or all if it is nil.
	catchUp := func(key []byte) (replaced bool) {
		for ; more && 0 <= next && next < len(pending); next += dir {
			c := pending[next]
			if key != nil && bytes.Compare(c.key, key) == dir {
				break
			}
			replaced = bytes.Equal(c.key, key)
			more = c.stored == nil || visit(c.key, c.stored)
		}
		return replaced
	}
	err := r.tree.scan(keys, func(key, stored []byte) bool {
		if !catchUp(key) && more {
			more = visit(key, stored)
		}
		return more
	})
	if err == nil {
		catchUp(nil)
	}
	return err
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

// A change is a write, encoded. A nil stored value deletes the key.
type change struct {
	key, stored []byte
	rejoin      bool // delete the key first; see [vetter.vetAll]
}

// changes are in key order, one for each key.
type changes []change

const (
	maxKeySize   = 4096
	maxValueSize = 1 << 30
)

// newChanges sorts entries, because bbolt splits no node before the commit:
// inserting at random into one that keeps growing takes quadratic time.
func newChanges(entries []store.Entry) (changes, error) {
	order := make([]int, len(entries))
	for i, e := range entries {
		if len(e.Key) == 0 || len(e.Key) > maxKeySize {
			return nil, fmt.Errorf("key has %d bytes, and must have 1 to %d", len(e.Key), maxKeySize)
		}
		if len(e.Value) > maxValueSize {
			return nil, fmt.Errorf("value has %d bytes, and the limit is %d", len(e.Value), maxValueSize)
		}
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		if c := bytes.Compare(entries[a].Key, entries[b].Key); c != 0 {
			return c
		}
		return b - a // the last write comes first, and wins
	})
	cs := make(changes, 0, len(entries))
	for _, i := range order {
		e := entries[i]
		if len(cs) > 0 && bytes.Equal(cs[len(cs)-1].key, e.Key) {
			continue
		}
		c := change{key: e.Key}
		if e.Value != nil {
			c.stored = encode(e.Key, e.Value)
		}
		cs = append(cs, c)
	}
	return cs, nil
}

func (cs changes) search(key []byte) (int, bool) {
	return slices.BinarySearchFunc(cs, key, func(c change, key []byte) int { return bytes.Compare(c.key, key) })
}

func (cs changes) within(keys store.Range) changes {
	if keys.To != nil {
		end, _ := cs.search(keys.To)
		cs = cs[:end]
	}
	start, _ := cs.search(keys.From)
	return cs[start:]
}

// with merges later into cs. It reuses the memory of both.
func (cs changes) with(later changes) changes {
	if len(cs) == 0 {
		return later
	}
	added := later[:0]
	for _, c := range later {
		if i, ok := cs.search(c.key); ok {
			cs[i] = c
		} else {
			added = append(added, c)
		}
	}
	end := len(cs)
	cs = append(cs, added...)
	for n, c := range slices.Backward(added) {
		i, _ := cs[:end].search(c.key)
		copy(cs[i+n+1:], cs[i:end])
		cs[i+n], end = c, i
	}
	return cs
}
