package history

import (
	"bytes"
	"context"
	"fmt"

	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/internal/stored"
)

// States returns the derived state that is stored with the conversation, by name, and
// the head that it is valid under. Package replay keeps its processors' here. All of it
// is discarded when the conversation is rewound, branched, redacted or deleted.
func (c *Conversation) States(ctx context.Context) (map[string][]byte, Head, error) {
	states := map[string][]byte{}
	var head Head
	err := c.view(ctx, func(s *snapshot) error {
		head = s.head()
		return s.each(record.Table(s.id, record.States), func(key, value []byte) {
			_, _, name := record.SplitKey(key)
			states[string(name)] = bytes.Clone(value)
		})
	})
	return states, head, err
}

// SetState stores state that was derived from the turns up to head; nil removes it. If
// the epoch has changed since, it fails with a [*ConflictError].
func (c *Conversation) SetState(ctx context.Context, name string, head Head, state []byte) error {
	if err := checkName("name of the state", name); err != nil {
		return err
	}
	if len(state) > stored.MaxTurnSize {
		return fmt.Errorf("the state %q is %w: the limit is 64 MiB", name, ErrTooLarge)
	}
	return c.change(ctx, func(w *writer) error {
		if head.Epoch != w.header.Epoch {
			return &ConflictError{w.id, head, w.head()}
		}
		w.put(record.Key(w.id, record.States, name), state)
		return nil
	})
}
