package database

import (
	"context"
	"errors"

	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/encrypted"
)

// Unlock returns s as package history must see it. With no keys that is s itself, which must be plain.
func Unlock(ctx context.Context, s store.Store, keys encrypted.Keys) (store.Store, error) {
	if keys != nil {
		return encrypted.Open(ctx, s, keys)
	}
	return s, CheckPlain(ctx, s)
}

// CheckFinished fails if s is encrypted only in part.
func CheckFinished(ctx context.Context, s store.Store) error {
	return s.View(ctx, func(r store.Reader) error {
		if record.HasPlainLeft(r) {
			return errors.New("some conversations are still plain; run rekey again to encrypt them")
		}
		return nil
	})
}

// CheckPlain returns a [*store.KeyError] if s is encrypted.
func CheckPlain(ctx context.Context, s store.Store) error { return s.View(ctx, record.CheckPlain) }
