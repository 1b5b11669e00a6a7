package main

import (
	"context"
	"sync"

	"github.com/histstore/histstore/store"
)

// unborn is a database that does not exist yet. It reads as an empty one, and is
// created by the first update with something to write, so bad input leaves no file.
type unborn struct {
	location location

	mu      sync.Mutex
	current store.Store
	created bool
}

func (u *unborn) get() store.Store {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.current
}

func (u *unborn) Close() error { return u.get().Close() }

func (u *unborn) View(ctx context.Context, fn func(store.Reader) error) error {
	return u.get().View(ctx, fn)
}

func (u *unborn) Update(ctx context.Context, conversation string, fn func(store.Reader) ([]store.Entry, error)) error {
	if created, err := u.createFor(ctx, fn); err != nil || !created {
		return err
	}
	return u.get().Update(ctx, conversation, fn)
}

// createFor creates the database if fn would write to an empty one.
func (u *unborn) createFor(ctx context.Context, fn func(store.Reader) ([]store.Entry, error)) (bool, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.created {
		return true, nil
	}
	var entries []store.Entry
	err := u.current.View(ctx, func(r store.Reader) (err error) {
		entries, err = fn(r)
		return err
	})
	if err != nil || len(entries) == 0 {
		return false, err
	}
	s, err := u.location.open(ctx, creating)
	if err == nil {
		u.current, u.created = s, true
	}
	return u.created, err
}
