// Package encrypted wraps any back end, and encrypts what is stored in it.
//
//	keys, err := encrypted.ReadKeyFile("chat.key") // from histctl keygen
//	file, err := bolt.Open("chat.db", bolt.Options{})
//	s, err := encrypted.Open(ctx, file, keys)
//	h := history.New(s)
//
// Each conversation has a random data key, which seals its values with AES-256-GCM and
// binds each to the key that it is stored under. The data key is stored wrapped by a [Key] of
// the app's: that of the conversation's owner, or of the database. So changing those keys
// rewrites no turn, and destroying an owner's key erases that owner from backups too.
//
// A missing or wrong key is a [*store.KeyError]. A value that was altered or moved is a
// [*store.CorruptError]. Ids, owners, turn keys, times and sizes stay visible:
// docs/encryption.md has the whole list.
package encrypted

import (
	"context"
	"errors"

	"github.com/histstore/histstore/store"
)

// Open returns a store that keeps its entries in s, encrypted. Closing it closes s.
// Back up and compact s itself, which needs no key.
//
// s must be encrypted already, or have no conversations, in which case it is encrypted from
// its first write on. To encrypt a plain database that has some, call [Rekey] first. Open
// fails with a [*store.KeyError] unless one of the database's keys fits.
func Open(ctx context.Context, s store.Store, keys Keys) (store.Store, error) {
	e := &wrapper{inner: s, keys: keys}
	err := e.view(ctx, func(t *tx) error {
		key, err := t.databaseKey()
		if key != nil || err != nil {
			return err
		}
		return t.checkMayBegin()
	})
	if err != nil {
		return nil, err
	}
	return e, nil
}

// A wrapper holds no key between transactions, so one that the app has destroyed is gone at once.
type wrapper struct {
	inner store.Store
	keys  Keys
}

func (e *wrapper) Close() error { return e.inner.Close() }

func (e *wrapper) View(ctx context.Context, fn func(store.Reader) error) error {
	return e.view(ctx, func(t *tx) error { return fn(t) })
}

func (e *wrapper) Update(ctx context.Context, conversation string, fn func(store.Reader) ([]store.Entry, error)) error {
	sealed := func(t *tx) ([]store.Entry, error) {
		entries, err := fn(t)
		if err != nil {
			return nil, err
		}
		return t.seal(entries)
	}
	err := e.update(ctx, conversation, sealed)
	if !errors.Is(err, errNoDatabaseKey) {
		return err
	}
	if err := e.update(ctx, store.All, (*tx).begin); err != nil {
		return err
	}
	return e.update(ctx, conversation, sealed)
}

// Listen implements [store.Listener]. It returns nil at once if the back end is none.
func (e *wrapper) Listen(ctx context.Context, changed func(conversation string)) error {
	listener, ok := e.inner.(store.Listener)
	if !ok {
		return nil
	}
	return listener.Listen(ctx, changed)
}

func (e *wrapper) view(ctx context.Context, fn func(*tx) error) error {
	memory := arenas.Get().(*arena)
	defer memory.release()
	return e.inner.View(ctx, func(r store.Reader) error {
		return fn(&tx{ctx: ctx, inner: r, keys: e.keys, memory: memory})
	})
}

// update writes what fn returns as it is.
func (e *wrapper) update(ctx context.Context, conversation string, fn func(*tx) ([]store.Entry, error)) error {
	return e.inner.Update(ctx, conversation, func(r store.Reader) ([]store.Entry, error) {
		return fn(&tx{ctx: ctx, inner: r, keys: e.keys})
	})
}
