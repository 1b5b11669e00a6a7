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

// pass takes the gate, which the caller must give back.
func (s *Store) pass(ctx context.Context) error {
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
		<-s.gate
	}
	return err
}

// enter admits a transaction, which must end with leave.
func (s *Store) enter(ctx context.Context) (*file, error) {
	arrived := time.Now()
	if err := s.pass(ctx); err != nil {
		return nil, err
	}
	defer func() { <-s.gate }()
	if err := s.hold(ctx, arrived); err != nil {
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

// hold makes sure that the file is open. The caller has the gate.
func (s *Store) hold(ctx context.Context, arrived time.Time) error {
	if s.file != nil && s.file.broken.Load() != nil {
		if !s.drain(func() bool { return ctx.Err() == nil }) {
			return ctx.Err()
		}
		_ = s.letGo() // it has failed already
	}
	if s.file != nil {
		return nil
	}
	err := s.timeout
	if !s.timedOut.After(arrived) { // else all at the gate would wait in turn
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
	defer context.AfterFunc(s.life, func() { cancel(store.ErrClosed) })()

	err := s.lock.acquire(ctx, func() (err error) {
		if !s.readOnly {
			_ = os.Remove(s.path + rebuildSuffix) // left by a crash, if there at all
		}
		s.file, err = openFile(s.path, s.readOnly)
		if create && errors.Is(err, fs.ErrNotExist) {
			if err = createFile(s.path); err == nil {
				s.file, err = openFile(s.path, false)
			}
		}
		return err
	})
	if errors.Is(err, ErrLockTimeout) {
		s.timeout, s.timedOut = err, time.Now()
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
		if s.pass(context.Background()) != nil {
			return
		}
		wanted := s.lock.absent || s.lock.awaited()
		// If the waiter gives up on a long transaction, work goes on.
		if s.file == f && wanted && s.drain(s.lock.awaited) {
			_ = s.letGo() // all that was committed is on disk
		}
		held = s.file == f
		<-s.gate
	}
}

// drain waits until no transaction is under way, or until needed is false, and
// reports the former. The caller has the gate.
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

// letGo closes the file. The caller has the gate, and has drained it.
func (s *Store) letGo() (err error) {
	if s.file != nil {
		err, s.file = s.file.close(), nil
	}
	return errors.Join(err, s.lock.release())
}
