package replay

import (
	"context"
	"io"
	"sync"
)

// A tap is a body that shows its bytes to a consumer on their way to the app.
//
// The two take turns: Read returns only when the consumer wants more, or has returned.
// So nothing accumulates, and all that the consumer does on seeing a stream's last event
// is done before the app sees it, even if the app then neither reads on nor closes.
type tap struct {
	body    io.ReadCloser
	unwatch func() bool

	mu        sync.Mutex // one chunk at a time, and none after the end
	ended     bool
	chunks    chan []byte
	wantsMore chan struct{} // the consumer has used up its chunk
	done      chan struct{} // it has returned
}

// newTap starts consume, whose reader ends with the body, or when that is closed or ctx ends.
func newTap(ctx context.Context, body io.ReadCloser, consume func(io.Reader)) *tap {
	t := &tap{body: body, chunks: make(chan []byte), wantsMore: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(t.done)
		consume(&tapped{tap: t})
	}()
	t.unwatch = context.AfterFunc(ctx, t.end)
	return t
}

func (t *tap) Read(p []byte) (int, error) {
	n, err := t.body.Read(p)
	if n > 0 {
		t.feed(p[:n])
	}
	if err != nil {
		t.unwatch()
		t.end()
	}
	return n, err
}

func (t *tap) Close() error {
	err := t.body.Close()
	t.unwatch()
	t.end()
	return err
}

func (t *tap) feed(chunk []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended {
		return
	}
	select {
	case t.chunks <- chunk:
		select {
		case <-t.wantsMore:
		case <-t.done:
		}
	case <-t.done:
	}
}

// end tells the consumer that there is no more, and waits for it.
func (t *tap) end() {
	t.mu.Lock()
	if !t.ended {
		t.ended = true
		close(t.chunks)
	}
	t.mu.Unlock()
	<-t.done
}

// tapped is the consumer's side of a tap.
type tapped struct {
	tap   *tap
	chunk []byte
	held  bool // the app's Read waits for this chunk to be used up
}

func (r *tapped) Read(p []byte) (int, error) {
	if len(r.chunk) == 0 {
		if r.held {
			r.tap.wantsMore <- struct{}{}
		}
		r.chunk, r.held = <-r.tap.chunks
		if !r.held {
			return 0, io.EOF
		}
	}
	n := copy(p, r.chunk)
	r.chunk = r.chunk[n:]
	return n, nil
}
