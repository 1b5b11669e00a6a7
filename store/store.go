// Package store defines what histstore needs from a back end: ordered,
// transactional keys and values. It knows nothing of turns, so every back end
// shares the conversation logic of package history.
//
// A key names its conversation, so that a back end can say whose data is
// damaged:
//
//	conversation id ‖ 0x00 ‖ ...   belongs to that conversation
//	0x00 ‖ ...                     belongs to none: the indexes
//
// Keys below 0x00 0x01 are kept for the back end's own use.
//
// Package storetest holds the suite that every back end must pass.
package store

import (
	"context"
	"errors"
	"fmt"
)

// Store is a back end. It is safe for concurrent use.
type Store interface {
	// View reads one snapshot. Bytes from the Reader are valid until fn
	// returns, and must not be changed.
	View(ctx context.Context, fn func(Reader) error) error

	// Update writes the entries that fn returns, in order, durably, all or
	// none. It is serial for each conversation: fn sees all that earlier
	// updates of it wrote. An update of [All] is serial with every other.
	//
	// fn may run again, and on another goroutine. Its error comes back
	// unchanged and fails no other update. Entries may refer to bytes that fn
	// read. An error of an update that may have been written wraps [ErrInDoubt].
	Update(ctx context.Context, conversation string, fn func(Reader) ([]Entry, error)) error

	// Close waits for the transactions under way. Later calls of the other
	// methods fail with [ErrClosed].
	Close() error
}

// Listener is a [Store] that can tell of the writes of other processes. A back end need not be one.
type Listener interface {
	// Listen calls changed with the id of each conversation that another Store on the
	// same database has written, after the commit, or with [All] if it cannot tell which.
	// It may also report this Store's own writes. It calls changed(All) once as soon as
	// it is listening, so that no write falls in a gap. changed must not block.
	//
	// It returns the error of ctx when that ends, and [ErrClosed] when the store is
	// closed. After any other result it can no longer listen, and may be called again.
	Listen(ctx context.Context, changed func(conversation string)) error
}

// All is the conversation to name in an update that touches several.
const All = ""

// Reader reads within one transaction. It returns only bytes that were
// written: anything else is a [*CorruptError].
type Reader interface {
	// Get returns the value of key, or nil if there is none.
	Get(key []byte) ([]byte, error)

	// Scan calls fn for the entries of r in key order, until fn returns
	// false. fn must not use the Reader.
	Scan(r Range, fn func(key, value []byte) bool) error
}

// Range is the keys from From up to, but not including, To.
type Range struct {
	From, To []byte // nil means no bound
	Reverse  bool   // start at the high end
	Limit    int    // the most entries to visit; zero means all

	// KeysOnly says that the values are not needed. A back end may then give nil for
	// each, so that a large one costs nothing, and a damaged one does not end the scan.
	KeysOnly bool
}

// Entry is one write. Keys have 1 to 4,096 bytes.
type Entry struct {
	Key   []byte
	Value []byte // nil deletes the key; an empty value is a value
}

var (
	// ErrClosed is the error of a store that was closed.
	ErrClosed = errors.New("database is closed")

	// ErrNotDatabase is the error of opening something that histstore did not write.
	ErrNotDatabase = errors.New("not a histstore database")

	// ErrInDoubt is wrapped by the error of an update that may have been written all the same,
	// and then whole. After any other error, nothing was written.
	ErrInDoubt = errors.New("the update may or may not have been committed")
)

// CorruptError reports stored data that is damaged.
type CorruptError struct {
	Conversation string // empty if the damage cannot be placed in one
	Err          error
}

func (e *CorruptError) Error() string {
	if e.Conversation == "" {
		return fmt.Sprintf("database is damaged: %v", e.Err)
	}
	return fmt.Sprintf("conversation %q is damaged: %v", e.Conversation, e.Err)
}

func (e *CorruptError) Unwrap() error { return e.Err }

// NewerError reports stored data that only a later release of histstore can read.
// It is not damage, and nothing removes it but the deletion of its conversation.
type NewerError struct {
	Conversation string // empty if the data belongs to none
	Err          error
}

func (e *NewerError) Error() string {
	if e.Conversation == "" {
		return fmt.Sprintf("database was written by a newer histstore: %v", e.Err)
	}
	return fmt.Sprintf("conversation %q was written by a newer histstore: %v", e.Conversation, e.Err)
}

func (e *NewerError) Unwrap() error { return e.Err }

// KeyError reports encrypted data whose key is missing or wrong. It is not damage.
type KeyError struct {
	Conversation string // empty if it is the database's key
	Owner        string // of the conversation, if that is known
	Err          error
}

func (e *KeyError) Error() string {
	if e.Conversation == "" {
		return fmt.Sprintf("database cannot be decrypted: %v", e.Err)
	}
	return fmt.Sprintf("conversation %q cannot be decrypted: %v", e.Conversation, e.Err)
}

func (e *KeyError) Unwrap() error { return e.Err }
