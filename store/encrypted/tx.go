package encrypted

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
)

// A tx is one transaction of the back end, with the data keys that it has needed so far.
type tx struct {
	ctx    context.Context
	inner  store.Reader
	keys   Keys
	memory *arena
	known  map[string]*lookup // by conversation
}

// A lookup is the outcome of looking for a conversation's data key.
type lookup struct {
	key *dataKey // nil if there is none, or with an error
	err error
	// plain says that there is none, and that the conversation may be one that Rekey has yet to reach.
	plain bool
}

// lookUp reads and unwraps a data key, once in a transaction.
func (t *tx) lookUp(id string) *lookup {
	if found := t.known[id]; found != nil {
		return found
	}
	found := new(lookup)
	found.key, found.err = t.readDataKey(id)
	if found.key == nil && found.err == nil && id != record.Global {
		var database *dataKey
		database, found.err = t.databaseKey()
		found.plain = database != nil && database.flags&record.PlainLeft != 0
	}
	t.remember(id, found)
	return found
}

func (t *tx) remember(id string, found *lookup) {
	if t.known == nil {
		t.known = map[string]*lookup{}
	}
	t.known[id] = found
}

// readDataKey returns the first copy that opens. A data key that is lost counts as none.
func (t *tx) readDataKey(id string) (*dataKey, error) {
	var locked error
	for _, place := range record.DataKeyKeys(id) {
		k, err := t.readCopy(id, place)
		switch {
		case isLocked(err): // or this copy was altered
			locked = cmp.Or(locked, err)
		case k != nil || err != nil && !isDamage(err):
			return k, err
		}
	}
	return nil, locked
}

// CheckDataKey implements [record.KeyChecker].
func (t *tx) CheckDataKey(id string) (owner string, err error) {
	found := t.lookUp(id)
	if found.key == nil {
		return "", found.err
	}
	err = t.compareCopies(found.key)
	if found.key.spoiled {
		err = damage(id, errors.New("one copy of its data key is lost or altered"))
	}
	return found.key.owner, err
}

// compareCopies marks a conversation's data key as spoiled unless its two copies are the same.
func (t *tx) compareCopies(k *dataKey) error {
	var copies [2][]byte
	for i, place := range record.DataKeyKeys(k.id) {
		stored, err := t.inner.Get(place)
		if err != nil && !isDamage(err) {
			return err
		}
		copies[i] = stored
	}
	k.spoiled = !bytes.Equal(copies[0], copies[1])
	return nil
}

func (t *tx) readCopy(id string, place []byte) (*dataKey, error) {
	stored, err := t.inner.Get(place)
	if stored == nil {
		return nil, err
	}
	k, wrapped, err := parseDataKey(id, stored)
	if err != nil {
		return nil, err
	}
	keys, err := t.keysFor(k)
	if err == nil {
		err = k.unwrap(wrapped, keys)
	}
	if err != nil {
		return nil, err
	}
	return k, nil
}

// keysFor returns the app's keys for the owner of k. There is at least one.
func (t *tx) keysFor(k *dataKey) ([]Key, error) {
	keys, err := t.keys(t.ctx, k.owner)
	switch {
	case err != nil:
		return nil, k.locked(err)
	case slices.Contains(keys, Key{}):
		return nil, k.locked(errors.New("a key that was given is all zeros"))
	case len(keys) > 0:
		return keys, nil
	case k.owner == "":
		return nil, k.locked(errors.New("no key was given for the database"))
	}
	return nil, k.locked(fmt.Errorf("no key was given for its owner %q", k.owner))
}

// storeDataKey returns the writes that store k, wrapped by its owner's first key.
func (t *tx) storeDataKey(k *dataKey) ([]store.Entry, error) {
	keys, err := t.keysFor(k)
	if err != nil {
		return nil, err
	}
	return dataKeyEntries(k.id, k.wrap(keys[0])), nil
}

// dataKeyEntries returns the writes that set every copy of a data key, or with nil delete them.
func dataKeyEntries(id string, stored []byte) []store.Entry {
	var entries []store.Entry
	for _, place := range record.DataKeyKeys(id) {
		entries = append(entries, store.Entry{Key: place, Value: stored})
	}
	return entries
}

// conversationOf returns the id in a key, which is empty if it belongs to no conversation.
func conversationOf(key []byte) []byte { return key[:max(bytes.IndexByte(key, 0), 0)] }

// isOwn reports whether an entry is this package's, and so hidden from callers.
func isOwn(key []byte) bool { return record.IsDataKey(key) || string(key) == record.RequiresKey }

// staysPlain reports whether an entry is stored as it is. The back end reads the version,
// and an entry of an index is only its key.
func staysPlain(key, value []byte) bool {
	return len(conversationOf(key)) == 0 && (len(value) == 0 || string(key) == record.VersionKey)
}

// value returns a stored value as its caller wrote it.
func (found *lookup) value(key, stored []byte, memory *arena) ([]byte, error) {
	switch {
	case found.key != nil:
		return found.key.open(key, stored, memory)
	case found.plain:
		return stored, nil
	}
	return nil, cmp.Or(found.err, errLostDataKey(string(conversationOf(key))))
}

func errLostDataKey(id string) error { return damage(id, errors.New("its data key is missing")) }

// keyIfAny is for listing and deleting keys, which must also work where the data key cannot be had.
func (found *lookup) keyIfAny() (*dataKey, error) {
	if isLocked(found.err) {
		return nil, nil
	}
	return found.key, found.err
}
