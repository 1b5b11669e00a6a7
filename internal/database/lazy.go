package database

import (
	"context"
	"sync"

	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/memory"
)

// A lazyStore stands for a database that does not exist yet. It reads as an
// empty one, until the first update that has something to write creates it.
type lazyStore struct {
	create func(context.Context) (store.Store, error)

	mu      sync.Mutex
	created bool
	current store.Store // an empty store in memory, until the database is created
}

func newLazyStore(create func(context.Context) (store.Store, error)) *lazyStore {
	return &lazyStore{create: create, current: memory.New()}
}

func (s *lazyStore) get() store.Store {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}

func (s *lazyStore) Close() error { return s.get().Close() }

func (s *lazyStore) View(ctx context.Context, fn func(store.Reader) error) error {
	return s.get().View(ctx, fn)
}

func (s *lazyStore) Update(ctx context.Context, conversation string, fn func(store.Reader) ([]store.Entry, error)) error {
	exists, err := s.createIfWritten(ctx, fn)
	if err != nil || !exists {
		return err
	}
	// fn runs again, as another process may have created and filled the database first.
	return s.get().Update(ctx, conversation, fn)
}

// createIfWritten creates the database if fn would write to an empty one, and reports whether it exists.
func (s *lazyStore) createIfWritten(ctx context.Context, fn func(store.Reader) ([]store.Entry, error)) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.created {
		return true, nil
	}
	var entries []store.Entry
	err := s.current.View(ctx, func(r store.Reader) (err error) {
		entries, err = fn(r)
		return err
	})
	if err != nil || len(entries) == 0 {
		return false, err
	}
	created, err := s.create(ctx)
	if err != nil {
		return false, err
	}
	s.current = created
	s.created = true
	return true, nil
}
