package bolt

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/histstore/histstore/store"
)

// A gate is a mutex that serves in order of arrival, and a count of the transactions
// that have passed it. A transaction holds it only to start, so whoever holds it for
// longer keeps new transactions out.
type gate struct {
	life  context.Context // the store's
	held  chan struct{}
	users atomic.Int64  // transactions under way
	idle  chan struct{} // signalled when users drops to zero
}

func newGate(life context.Context) *gate {
	return &gate{life: life, held: make(chan struct{}, 1), idle: make(chan struct{}, 1)}
}

// lock takes the gate, unless ctx is done or the store is closed first.
func (g *gate) lock(ctx context.Context) error {
	select {
	case g.held <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	case <-g.life.Done():
		return store.ErrClosed
	}
	err := ctx.Err()
	if g.life.Err() != nil {
		err = store.ErrClosed
	}
	if err != nil {
		g.unlock()
	}
	return err
}

// lockAlways takes the gate even if the store is closed.
func (g *gate) lockAlways() { g.held <- struct{}{} }

func (g *gate) unlock() { <-g.held }

// admit counts a transaction, which must end with leave. The caller has the gate.
func (g *gate) admit() { g.users.Add(1) }

func (g *gate) leave() {
	if g.users.Add(-1) == 0 {
		select {
		case g.idle <- struct{}{}:
		default:
		}
	}
}

// drain waits until no transaction is under way. It gives up, and reports false,
// once needed returns false. The caller has the gate.
func (g *gate) drain(needed func() bool) bool {
	for g.users.Load() > 0 {
		select {
		case <-g.idle:
		case <-time.After(probeInterval):
			if !needed() {
				return false
			}
		}
	}
	return true
}
