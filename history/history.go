// Package history keeps LLM conversations, and exports them to any provider.
//
//	h, err := history.Open("chat.db")
//	chat := h.Conversation("support-42")
//	_, err = chat.Append(ctx, canonical.User("Is it raining in Oslo?"))
//	req, err := chat.Export(ctx, provider.Anthropic, history.ExportOptions{Model: model})
//	// Send req.Body with any HTTP client.
//	turn, err := chat.AppendResponse(ctx, req, resp.Body)
//
// The store holds what happened: on the way in only spellings are tidied, such as a
// role's, and only redaction and deletion rewrite it. A provider's rules apply at export,
// which reports each change. An acknowledged append survives a crash, and a failed one
// leaves no trace, unless its error wraps [store.ErrInDoubt].
//
// A conversation is a log of turns, each of which names its parent, and a head.
// The turns that lead to the head are the live branch. Regenerating, editing and
// rewinding move the head; the other turns stay stored.
//
// Everything here is safe for concurrent use, by goroutines and by processes.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt"
)

// History is a database of conversations.
type History struct {
	*database
	owner  string
	scoped bool // it sees only the conversations of owner
}

// A database is what all handles on one store share.
type database struct {
	store        store.Store
	listed       atomic.Int64 // the latest time that this process has listed a conversation under
	scans        builtinScans
	unsummarized unsummarized
	notifier     notifier
	exports      exportCache
}

// Open opens the bbolt database at path, and creates it if need be. One that is
// encrypted gives a [*store.KeyError]: open it with package store/encrypted and [New].
func Open(path string) (*History, error) {
	s, err := bolt.Open(path, bolt.Options{})
	if err != nil {
		return nil, err
	}
	if err := s.View(context.Background(), record.CheckPlain); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), s.Close())
	}
	return New(s), nil
}

// New returns the history in any back end. Closing it closes s.
func New(s store.Store) *History {
	return &History{database: &database{store: s, exports: exportCache{limit: defaultCacheLimit}}}
}

// Close closes the database, for every handle on it.
func (h *History) Close() error {
	h.exports.setLimit(0)
	return h.store.Close()
}

// ForOwner returns a handle that sees only one owner's conversations, and gives
// new ones that owner. Any other is not found, on reads and writes alike. If owner
// is empty, or h is another owner's, every call on the handle fails.
func (h *History) ForOwner(owner string) *History {
	if h.scoped && h.owner != owner {
		owner = ""
	}
	return &History{database: h.database, owner: owner, scoped: true}
}

func (h *History) check() error {
	if h.scoped {
		return checkName("owner", h.owner)
	}
	return nil
}

func (h *History) sees(owner string) bool { return !h.scoped || owner == h.owner }

// Conversation is a handle on one conversation, which exists from its first append or [Conversation.Create].
type Conversation struct {
	h  *History
	id string
}

// Conversation returns a handle on the conversation with that id. It reads nothing.
func (h *History) Conversation(id string) *Conversation { return &Conversation{h, id} }

// NewConversation returns a handle on a conversation with a new id, a UUIDv7.
func (h *History) NewConversation() *Conversation {
	return h.Conversation(uuid.Must(uuid.NewV7()).String())
}

// ID returns the conversation's id.
func (c *Conversation) ID() string { return c.id }

func (c *Conversation) check() error { return cmp.Or(c.h.check(), checkName("conversation id", c.id)) }

func checkName(what, name string) error {
	switch {
	case name == "":
		return fmt.Errorf("%w: the %s is empty", ErrInvalid, what)
	case len(name) > stored.MaxNameLength:
		return fmt.Errorf("the %s %.20q... is %w: the limit is %d bytes", what, name, ErrTooLarge, stored.MaxNameLength)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("%w: the %s %q is not UTF-8 without control characters", ErrInvalid, what, name)
	}
	return nil
}

// view reads one snapshot of a conversation that exists.
func (c *Conversation) view(ctx context.Context, fn func(*snapshot) error) error {
	if err := c.check(); err != nil {
		return err
	}
	return c.h.read(ctx, func(t *tx) error {
		s, err := c.openExisting(t)
		if err != nil {
			return err
		}
		return fn(s)
	})
}

// rehearse runs a change on a snapshot, and drops what it writes.
func (c *Conversation) rehearse(ctx context.Context, fn func(*writer) error) error {
	return c.view(ctx, func(s *snapshot) error { return fn(c.h.newWriter(s)) })
}

// update changes a conversation, which need not exist. fn may run again.
func (c *Conversation) update(ctx context.Context, fn func(*writer) error) error {
	if err := c.check(); err != nil {
		return err
	}
	return c.h.commit(ctx, c.id, func(t *tx) error { return c.write(t, fn) })
}

// change is update for a conversation that exists.
func (c *Conversation) change(ctx context.Context, fn func(*writer) error) error {
	return c.update(ctx, func(w *writer) error {
		if w.header == nil {
			return w.notFound()
		}
		return fn(w)
	})
}
