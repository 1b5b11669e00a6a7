package encrypted

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/histstore/histstore/internal/errkind"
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

// storeDataKey wraps k with its owner's first key, and returns its entry in the table.
// The other copy is stored with the next write of the header.
func (t *tx) storeDataKey(k *dataKey) ([]store.Entry, error) {
	keys, err := t.keysFor(k)
	if err != nil {
		return nil, err
	}
	k.wrap(keys[0])
	return []store.Entry{{Key: record.DataKeyKey(k.id), Value: k.stored}}, nil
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
	if errkind.IsLocked(found.err) {
		return nil, nil
	}
	return found.key, found.err
}
