package bolt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/histstore/histstore/store"
)

// Backup writes a consistent, compact copy of the database to path, with mode
// 0600. The copy appears whole or not at all. Backup fails if path exists, with
// an error that wraps [os.ErrExist], or if an entry is damaged.
//
// This process can read and write meanwhile; others wait.
func (s *Store) Backup(ctx context.Context, path string) error {
	f, err := s.enter(ctx)
	if err != nil {
		return err
	}
	defer s.leave()
	err = f.view(func(t *tree) error { return buildNew(path, copyOf(t, s.lock.heartbeat(ctx))) })
	if err != nil {
		return fmt.Errorf("back up %s: %w", s.path, err)
	}
	return nil
}

// copyOf returns the function that fills a new file with the entries of t.
func copyOf(t *tree, beat func() error) func(*builder) error {
	return func(b *builder) error {
		var err error
		scanErr := (&reader{tree: t}).entries(store.Range{}, func(key, stored []byte) bool {
			if _, err = decode(key, stored); err == nil {
				err = errors.Join(b.add(key, stored), beat())
			}
			return err == nil
		})
		return errors.Join(scanErr, err)
	}
}

// Compact replaces the file, atomically, with one that holds only the current
// entries, and returns both sizes in bytes. It needs room for the new file
// beside the old. All other calls wait meanwhile, in every process.
//
// It mends damage to the file's bookkeeping, and fails if an entry is damaged.
func (s *Store) Compact(ctx context.Context) (before, after int64, err error) {
	arrived := time.Now()
	if err := s.pass(ctx); err != nil {
		return 0, 0, err
	}
	defer func() { <-s.gate }()
	if before, after, err = s.compact(ctx, arrived); err != nil {
		return 0, 0, fmt.Errorf("compact %s: %w", s.path, err)
	}
	return before, after, nil
}

func (s *Store) compact(ctx context.Context, arrived time.Time) (before, after int64, err error) {
	if s.readOnly {
		return 0, 0, ErrReadOnly
	}
	if err := s.hold(ctx, arrived); err != nil {
		return 0, 0, err
	}
	if !s.drain(func() bool { return ctx.Err() == nil }) {
		return 0, 0, ctx.Err()
	}
	old, err := os.Stat(s.path)
	if err != nil {
		return 0, 0, err
	}
	var temp string
	err = s.file.view(func(t *tree) (err error) {
		temp, err = buildBeside(s.path, copyOf(t, s.lock.heartbeat(ctx)))
		return err
	})
	if err != nil {
		return 0, 0, err
	}
	// The lock is kept until the rename is on disk. The next call reopens.
	defer func() { err = errors.Join(err, s.letGo()) }()
	built, err := os.Stat(temp)
	if err = errors.Join(err, copyAccess(temp, old), s.file.close()); err != nil {
		return 0, 0, errors.Join(err, os.Remove(temp))
	}
	return old.Size(), built.Size(), replace(temp, s.path)
}

// Verify examines every page and every checksum, and returns the faults, each a
// [*store.CorruptError]. Its error says that it could not finish.
//
// This process can read and write meanwhile; others wait.
func (s *Store) Verify(ctx context.Context) ([]error, error) {
	f, err := s.enter(ctx)
	if err != nil {
		return nil, err
	}
	defer s.leave()
	var faults []error
	err = f.view(func(t *tree) error {
		w := newWalk(t, s.lock.heartbeat(ctx), func(_, _ []byte) error { return nil })
		if f.rest != nil {
			w.fault(f.rest.faults...)
		} else if t.free == nil {
			w.fault(damage("the list of free pages is unreadable"))
		} else {
			w.fault(t.free.checkOrder(t.meta.highWater))
		}
		err := w.run()
		if err == nil {
			w.fault(w.checkAccounts(), f.checkMetas(t.pageSize))
		}
		faults = w.faults
		return err
	})
	if e, ok := errors.AsType[*store.CorruptError](err); ok {
		return append(faults, e), nil
	}
	return faults, err
}

func (f *file) checkMetas(pageSize uint64) error {
	for range 3 { // a read may meet a write half way
		if _, valid := newestMeta(f.os, pageSize); valid == 2 {
			return nil
		}
	}
	return damage("one of the two meta pages is unreadable")
}
