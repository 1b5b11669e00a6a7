package bolt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt/internal/pages"
)

// Backup writes a consistent, compact copy of the database to path, with mode
// 0600. The copy appears whole or not at all. Backup fails if path exists, with
// an error that wraps [os.ErrExist], or if an entry is damaged.
//
// It works from a temporary raw copy of the file, and so needs room for that too,
// beside path. Other processes wait only while the raw copy is compared with the
// file. [Store.Close] waits for a backup.
func (s *Store) Backup(ctx context.Context, path string) error {
	s.backups.RLock()
	defer s.backups.RUnlock()
	if err := s.backup(ctx, path); err != nil {
		return fmt.Errorf("back up %s: %w", s.path, err)
	}
	return nil
}

func (s *Store) backup(ctx context.Context, path string) (err error) {
	if err := refuseExisting(path); err != nil {
		return err
	}
	raw, err := newRawCopy(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, raw.close()) }()
	if err := s.readInParts(ctx, raw.file); err != nil {
		return err
	}
	last, err := raw.catchUp(ctx, s)
	if err != nil {
		return err
	}
	return guarded(path, func() error { return buildNew(path, copyOf(last, ctx.Err)) })
}

// copyOf returns the function that fills a new file with the entries of s.
func copyOf(s *snapshot, heartbeat func() error) func(*builder) error {
	return func(b *builder) error {
		r := &reader{snapshot: s}
		var copyErr error
		scanErr := r.scanStored(store.Range{}, func(key, stored []byte) bool {
			_, copyErr = pages.Decode(key, stored)
			if copyErr == nil {
				copyErr = errors.Join(b.add(key, stored), heartbeat())
			}
			return copyErr == nil
		})
		return errors.Join(scanErr, copyErr)
	}
}

// Compact replaces the file, atomically, with one that holds only the current
// entries, and returns both sizes in bytes. It needs room for the new file
// beside the old. All other calls wait meanwhile, in every process.
//
// The new file is free of any damage to the old one's bookkeeping. Compact fails
// if an entry is damaged. After any error, the database has the same entries.
func (s *Store) Compact(ctx context.Context) (before, after int64, err error) {
	arrived := time.Now()
	if err := s.gate.lock(ctx); err != nil {
		return 0, 0, err
	}
	defer s.gate.unlock()
	before, after, err = s.compact(ctx, arrived)
	if err != nil {
		return 0, 0, fmt.Errorf("compact %s: %w", s.path, err)
	}
	return before, after, nil
}

func (s *Store) compact(ctx context.Context, arrived time.Time) (before, after int64, err error) {
	if s.readOnly {
		return 0, 0, ErrReadOnly
	}
	if err := s.ensureOpen(ctx, arrived); err != nil {
		return 0, 0, err
	}
	if !s.gate.drain(func() bool { return ctx.Err() == nil }) {
		return 0, 0, ctx.Err()
	}
	old, err := os.Stat(s.path)
	if err != nil {
		return 0, 0, err
	}
	var temp string
	err = s.file.view(func(last *snapshot) (err error) {
		temp, err = buildBeside(s.path, copyOf(last, s.lock.heartbeat(ctx)))
		return err
	})
	if err != nil {
		return 0, 0, err
	}
	// The lock is kept until the rename is on disk. The next call reopens.
	defer func() { err = errors.Join(err, s.release()) }()
	built, err := os.Stat(temp)
	err = errors.Join(err, copyAccess(temp, old), s.file.close())
	if err != nil {
		return 0, 0, errors.Join(err, os.Remove(temp))
	}
	return old.Size(), built.Size(), replace(temp, s.path)
}

// Verify examines every page and every checksum, and returns the faults, each a
// [*store.CorruptError]. Its error says that it could not finish.
//
// It first reads the file into the system's cache. Other processes wait only
// while it examines the pages there.
func (s *Store) Verify(ctx context.Context) ([]error, error) {
	if err := s.readInParts(ctx, io.Discard); err != nil {
		return nil, err
	}
	f, err := s.enterToRead(ctx)
	if err != nil {
		return nil, err
	}
	defer s.leaveRead()
	var faults []error
	err = f.view(func(last *snapshot) (err error) {
		faults, err = f.verify(last, s.lock.heartbeat(ctx))
		return err
	})
	if e, ok := errors.AsType[*store.CorruptError](err); ok {
		return append(faults, e), nil
	}
	return faults, err
}

func (f *file) verify(last *snapshot, heartbeat func() error) (faults []error, err error) {
	if f.inspected != nil {
		faults, err = f.inspected.Verify(heartbeat)
	} else {
		faults, err = last.Verify(heartbeat)
	}
	if err == nil && !f.hasBothMetas(last.Meta.PageSize) {
		faults = append(faults, pages.Damage("one of the two meta pages is unreadable"))
	}
	return faults, err
}

func (f *file) hasBothMetas(pageSize uint64) bool {
	for range metaAttempts {
		if _, valid := pages.NewestMeta(f.os, pageSize); valid == 2 {
			return true
		}
	}
	return false
}
