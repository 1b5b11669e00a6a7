package server

import (
	"context"
	"sync"
)

// locks orders the requests that this process has for one conversation. Between
// replicas there is no lock: the later of two requests meets a moved head, and gets 409.
type locks struct {
	mu   sync.Mutex
	held map[lockName]chan struct{} // each is closed on release
}

// A lockName has the owner, so that nobody can hold up another's conversation.
type lockName struct{ owner, name string }

func (l *locks) acquire(ctx context.Context, name lockName) (release func(), err error) {
	for {
		released, acquired := l.try(name)
		if acquired {
			return func() { l.release(name) }, nil
		}
		select {
		case <-released:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (l *locks) try(name lockName) (released <-chan struct{}, acquired bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if held := l.held[name]; held != nil {
		return held, false
	}
	if l.held == nil {
		l.held = map[lockName]chan struct{}{}
	}
	l.held[name] = make(chan struct{})
	return nil, true
}

func (l *locks) release(name lockName) {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.held[name])
	delete(l.held, name)
}

func (c *apiCall) lock(name string) (release func(), err error) {
	return c.locks.acquire(c.ctx, lockName{c.owner, name})
}
