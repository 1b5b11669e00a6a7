package history

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/histstore/histstore/internal/errkind"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
)

// A fault is damage that an audit found. If neither id nor strayKey is set, it is
// somewhere among the keys.
type fault struct {
	id       string // the damaged conversation
	strayKey []byte // an index entry that no header accounts for
	err      error
}

// An auditor walks the whole database, with a transaction for each conversation.
type auditor struct {
	*database
	found func(fault) error

	verified      map[string]bool
	unknownTables map[byte]bool // the global ones that are in passedOver
	passedOver    []error       // what could not be checked without a newer histstore, or a key
}

// audit calls found for each fault, and stops if that fails. A [*store.NewerError] or a conversation's
// [*store.KeyError], from a check or from found, does not stop it. All of those are returned at the end.
func (h *History) audit(ctx context.Context, found func(fault) error) error {
	if err := h.checkWhole("examine"); err != nil {
		return err
	}
	if err := h.store.View(ctx, record.CheckPlain); err != nil {
		return err
	}
	a := &auditor{database: h.database, found: found, verified: map[string]bool{}, unknownTables: map[byte]bool{}}
	if err := a.conversations(ctx); err != nil {
		return err
	}
	if err := a.globalTables(ctx); err != nil {
		return err
	}
	return errors.Join(a.passedOver...)
}

// check runs fn in a transaction, and reports any damage that it meets as being at where.
func (a *auditor) check(ctx context.Context, where fault, fn func(*tx) error) error {
	err := a.read(ctx, fn)
	if damage, ok := errors.AsType[*store.CorruptError](err); ok {
		where.err = err
		if damage.Conversation == "" && where.id != "" {
			where.err = &store.CorruptError{Conversation: where.id, Err: damage.Err}
		}
		err = a.found(where)
	}
	if errkind.IsNewer(err) || errkind.IsLocked(err) {
		a.passedOver = append(a.passedOver, err)
		return nil
	}
	return err
}

// conversations finds conversations by their own keys, as the catalog may be what is damaged.
func (a *auditor) conversations(ctx context.Context) error {
	for from := record.Everything(record.Global).To; ; {
		var key []byte
		err := a.check(ctx, fault{}, func(t *tx) (err error) {
			key, err = t.firstKey(store.Range{From: from, KeysOnly: true})
			return err
		})
		if key == nil || err != nil {
			return err
		}
		id, _, _ := record.SplitKey(key)
		if err := a.verify(ctx, id); err != nil {
			return err
		}
		from = record.Everything(id).To
	}
}

func (a *auditor) verify(ctx context.Context, id string) error {
	if a.verified[id] || id == "" {
		return nil
	}
	a.verified[id] = true
	return a.check(ctx, fault{id: id}, func(t *tx) error { return (&snapshot{tx: t, id: id}).verify() })
}

// globalKeys returns the global keys that a format version gives a meaning.
func globalKeys(version int) store.Range {
	if version == record.Version1 {
		return store.Range{From: record.Table(record.Global, 'A').From, To: record.Table(record.Global, 'Z').To}
	}
	// The keys below table 1 are the back end's.
	return store.Range{From: record.Table(record.Global, 1).From, To: record.Everything(record.Global).To}
}

func (a *auditor) globalTables(ctx context.Context) error {
	var known registry
	err := a.read(ctx, func(t *tx) (err error) {
		known, err = t.registry()
		return err
	})
	if err != nil {
		return err
	}
	rest := globalKeys(known.version)
	rest.Limit = keysAtOnce
	for {
		var keys [][]byte
		err := a.check(ctx, fault{}, func(t *tx) (err error) {
			keys, err = t.keys(rest)
			return err
		})
		if err != nil {
			return err
		}
		for _, key := range keys {
			if err := a.globalKey(ctx, known, key); err != nil {
				return err
			}
		}
		if len(keys) < rest.Limit {
			return nil
		}
		rest.From = after(keys[len(keys)-1])
	}
}

// globalKey checks one global key. Version 1 takes an unknown one for a stray index entry.
func (a *auditor) globalKey(ctx context.Context, known registry, key []byte) error {
	index := known.find(key)
	switch {
	case index != nil && index.ownKeys == nil:
		return nil // only its checksum can be checked, and reading it did that
	case index == nil && known.version >= record.Version2:
		if _, letter, _ := record.SplitKey(key); !a.unknownTables[letter] {
			a.unknownTables[letter] = true
			a.passedOver = append(a.passedOver, &store.NewerError{Err: errUnknownTable(letter)})
		}
		return nil
	}
	id := record.IndexedID(key)
	if err := a.verify(ctx, id); err != nil {
		return err
	}
	return a.check(ctx, fault{strayKey: key}, func(t *tx) error {
		return (&snapshot{tx: t, id: id}).accountsFor(index, key)
	})
}

// accountsFor checks that key is one of the conversation's own in an index. The index is
// nil if it is unknown.
func (s *snapshot) accountsFor(index *table, key []byte) error {
	value, err := s.Get(key)
	if value == nil { // it has moved since it was listed
		return err
	}
	if s.readHeader() != nil { // which was reported with the conversation
		return nil
	}
	isKey := func(own []byte) bool { return bytes.Equal(own, key) }
	if index != nil && slices.ContainsFunc(index.ownKeys(s), isKey) {
		return nil
	}
	return s.damaged("an index", errors.New("it has an entry that the header does not account for"))
}

// checkWhole refuses an action on the whole database through a handle for one owner.
func (h *History) checkWhole(action string) error {
	if h.scoped {
		return fmt.Errorf("%w: a handle for one owner cannot %s the whole database", ErrInvalid, action)
	}
	return nil
}
