// Package memory is a back end that keeps everything in memory, for tests,
// conversions and dry runs.
package memory

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/histstore/histstore/store"
)

const maxKeySize = 4096

// New returns an empty store.
func New() store.Store {
	m := new(memory)
	m.latest.Store(emptySnapshot())
	return m
}

type memory struct {
	latest  atomic.Pointer[snapshot]
	writing sync.Mutex // makes updates serial

	mu      sync.Mutex // keeps transactions from starting once closed is set
	closed  bool
	running sync.WaitGroup
}

// begin admits a transaction, which must end with m.running.Done.
func (m *memory) begin(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return store.ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	m.running.Add(1)
	return nil
}

func (m *memory) View(ctx context.Context, fn func(store.Reader) error) error {
	if err := m.begin(ctx); err != nil {
		return err
	}
	defer m.running.Done()
	return fn(m.latest.Load())
}

func (m *memory) Update(ctx context.Context, _ string, fn func(store.Reader) ([]store.Entry, error)) error {
	if err := m.begin(ctx); err != nil {
		return err
	}
	defer m.running.Done()
	m.writing.Lock()
	defer m.writing.Unlock()

	before := m.latest.Load()
	entries, err := fn(before)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if len(e.Key) == 0 || len(e.Key) > maxKeySize {
			return fmt.Errorf("key has %d bytes, and must have 1 to %d", len(e.Key), maxKeySize)
		}
	}
	m.latest.Store(before.with(entries))
	return nil
}

func (m *memory) Close() error {
	m.mu.Lock()
	m.closed = true
	m.mu.Unlock()
	m.running.Wait()
	m.latest.Store(nil)
	return nil
}
