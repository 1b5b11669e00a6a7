package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/histstore/histstore/store"
)

var errPanic = errors.New("transaction was cut short by a panic")

// An update is one call of Update, shared by its caller and the lane that runs it.
type update struct {
	ctx          context.Context
	conversation string
	fn           func(store.Reader) ([]store.Entry, error)
	done         chan error
	gone         context.Context // ends when the caller stops waiting
	leave        context.CancelFunc

	mu       sync.Mutex // held while fn runs, so that it never outlasts its caller
	ran      bool
	panicked any

	// Only the lane uses these.
	result   error // of the last run
	failures int
}

func newUpdate(ctx context.Context, conversation string, fn func(store.Reader) ([]store.Entry, error)) *update {
	u := &update{ctx: ctx, conversation: conversation, fn: fn, done: make(chan error, 1)}
	u.gone, u.leave = context.WithCancel(context.Background())
	return u
}

// run stages fn's writes in t, unless the caller has lost interest.
func (u *update) run(r store.Reader, t *tx) (err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if err := u.ctx.Err(); err != nil {
		return err
	}
	u.ran = true
	defer func() {
		u.panicked = recover()
		if u.panicked != nil {
			err = errPanic
		}
	}()
	entries, err := u.fn(r)
	if err != nil {
		return err
	}
	if err := u.ctx.Err(); err != nil {
		return err
	}
	return t.stage(entries)
}

// withdrawn says why fn must not run again, or returns nil.
func (u *update) withdrawn() error {
	if u.panicked != nil {
		return errPanic
	}
	return u.ctx.Err()
}

// wait returns the outcome. A panic of fn goes on here, where the caller can recover.
func (u *update) wait() error {
	select {
	case err := <-u.done:
		return u.rethrow(err)
	case <-u.ctx.Done():
	}
	defer u.leave()
	u.mu.Lock()
	ran := u.ran
	u.mu.Unlock()
	if !ran {
		return u.ctx.Err()
	}
	select {
	case err := <-u.done:
		return u.rethrow(err)
	case <-time.After(grace):
		return fmt.Errorf("%w: %w", store.ErrInDoubt, u.ctx.Err())
	}
}

func (u *update) rethrow(err error) error {
	if u.panicked != nil {
		panic(u.panicked)
	}
	return err
}

// whileAwaited returns a context that ends once no caller waits for the group.
func whileAwaited(group []*update) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.Background())
	group = slices.Clone(group) // the lane reuses it
	go func() {
		defer cancel()
		for _, u := range group {
			select {
			case <-u.gone.Done():
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, cancel
}
