package bolt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/histstore/histstore/store"
)

// lockGate takes the gate, unless ctx is done or the store is closed first.
func (s *Store) lockGate(ctx context.Context) error {
	select {
	case s.gate <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	case <-s.life.Done():
		return store.ErrClosed
	}
	err := ctx.Err()
	if s.life.Err() != nil {
		err = store.ErrClosed
	}
	if err != nil {
		s.unlockGate()
	}
	return err
}

func (s *Store) unlockGate() { <-s.gate }

// enter admits a transaction, which must end with leave.
func (s *Store) enter(ctx context.Context) (*file, error) {
	arrived := time.Now()
	if err := s.lockGate(ctx); err != nil {
		return nil, err
	}
	defer s.unlockGate()
	if err := s.ensureOpen(ctx, arrived); err != nil {
		return nil, err
	}
	s.users.Add(1)
	return s.file, nil
}

func (s *Store) leave() {
	if s.users.Add(-1) == 0 {
		select {
		case s.idle <- struct{}{}:
		default:
		}
	}
}

// ensureOpen opens the file, or reopens it if a write has broken it. The caller
// has the gate, and asked for it at the time arrived.
func (s *Store) ensureOpen(ctx context.Context, arrived time.Time) error {
	if s.file != nil && s.file.broken.Load() != nil {
		if !s.drain(func() bool { return ctx.Err() == nil }) {
			return ctx.Err()
		}
		_ = s.release() // it has failed already
	}
	if s.file != nil {
		return nil
	}
	// All who were at the gate during a timeout share it, or each would wait it out in turn.
	err := s.timeoutErr
	if !s.timedOutAt.After(arrived) {
		err = s.acquire(ctx, false)
	}
	if err != nil {
		return fmt.Errorf("open %s: %w", s.path, err)
	}
	return nil
}

// acquire waits for the file and opens it. The caller has the gate.
func (s *Store) acquire(ctx context.Context, create bool) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stop := context.AfterFunc(s.life, func() { cancel(store.ErrClosed) })
	defer stop()

	err := s.lock.acquire(ctx, func() (err error) {
		if !s.readOnly {
			_ = os.Remove(s.path + rebuildSuffix) // left by a crash, if there at all
		}
		s.file, err = openFile(s.path, s.readOnly)
		if !create || !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := createFile(s.path); err != nil {
			return err
		}
		s.file, err = openFile(s.path, false)
		return err
	})
	if errors.Is(err, ErrLockTimeout) {
		s.timeoutErr = err
		s.timedOutAt = time.Now()
	}
	if err == nil {
		f := s.file
		s.watchers.Go(func() { s.watch(f) })
	}
	return err
}

// watch yields f once another process wants it, and ends when f is closed.
func (s *Store) watch(f *file) {
	for held := true; held; {
		select {
		case <-time.After(probeInterval):
		case <-s.life.Done():
		}
		if s.lockGate(context.Background()) != nil {
			return
		}
		wanted := s.lock.absent || s.lock.awaited()
		// If the waiter gives up on a long transaction, work goes on.
		if s.file == f && wanted && s.drain(s.lock.awaited) {
			_ = s.release() // all that was committed is on disk
		}
		held = s.file == f
		s.unlockGate()
	}
}

// drain waits until no transaction is under way. It gives up, and reports false,
// once needed returns false. The caller has the gate.
func (s *Store) drain(needed func() bool) bool {
	for s.users.Load() > 0 {
		select {
		case <-s.idle:
		case <-time.After(probeInterval):
			if !needed() {
				return false
			}
		}
	}
	return true
}

// release closes the file and gives up its lock. The caller has the gate, and no
// transaction is under way.
func (s *Store) release() (err error) {
	if s.file != nil {
		err = s.file.close()
		s.file = nil
	}
	return errors.Join(err, s.lock.release())
}
