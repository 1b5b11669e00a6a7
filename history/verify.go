package history

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/pairing"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
)

// Verify reads everything, and derives again all that can be derived: it checks each
// checksum, gaps in seq, headers, indexes and ids. It returns the faults, each a
// [*store.CorruptError]. Its error says that it could not finish.
func (h *History) Verify(ctx context.Context) ([]error, error) {
	var faults []error
	err := h.audit(ctx, func(_ string, _ []byte, fault error) error {
		faults = append(faults, fault)
		return nil
	})
	return faults, err
}

// audit calls found for each conversation with a fault, and for each index key that nothing accounts for.
func (h *History) audit(ctx context.Context, found func(id string, strayKey []byte, fault error) error) error {
	if h.scoped {
		return fmt.Errorf("%w: a handle for one owner cannot examine the whole database", ErrInvalid)
	}
	check := func(id string, key []byte, fn func(*tx) error) error {
		err := h.store.View(ctx, func(r store.Reader) error { return fn(&tx{Reader: r}) })
		if damage, ok := errors.AsType[*store.CorruptError](err); ok {
			if damage.Conversation == "" && id != "" {
				err = &store.CorruptError{Conversation: id, Err: damage.Err}
			}
			return found(id, key, err)
		}
		return err
	}
	// The catalog may be what is damaged, so conversations are looked for by their own keys too.
	seen := map[string]bool{}
	verify := func(id string) error {
		if seen[id] || id == "" {
			return nil
		}
		seen[id] = true
		return check(id, nil, func(t *tx) error { return (&snapshot{tx: t, id: id}).verify() })
	}
	for r := (store.Range{From: []byte{1}, Limit: 1}); r.From != nil; {
		id := ""
		err := check("", nil, func(t *tx) error {
			return t.Scan(r, func(key, _ []byte) bool {
				name, _, _ := bytes.Cut(key, []byte{0})
				id = string(name)
				return false
			})
		})
		if err == nil {
			err = verify(id)
		}
		if err != nil {
			return err
		}
		if r.From = record.Everything(id).To; id == "" {
			break
		}
	}
	return auditIndexes(check, verify)
}

func auditIndexes(check func(string, []byte, func(*tx) error) error, verify func(id string) error) error {
	for r := (store.Range{From: []byte("\x00A"), To: []byte("\x00["), Limit: 1024}); ; {
		var keys []string
		if err := check("", nil, func(t *tx) (err error) { keys, err = t.suffixes(r, 0); return err }); err != nil {
			return err
		}
		for _, key := range keys {
			id := record.IndexedID([]byte(key))
			err := verify(id)
			if err == nil {
				err = check("", []byte(key), func(t *tx) error { return (&snapshot{tx: t, id: id}).accountsFor([]byte(key)) })
			}
			if err != nil {
				return err
			}
		}
		if len(keys) < r.Limit {
			return nil
		}
		r.From = append([]byte(keys[len(keys)-1]), 0)
	}
}

func (s *snapshot) indexKeys() [][]byte {
	return append(record.ListKeys(s.id, s.header), record.CatalogKey(s.id))
}

func (s *snapshot) accountsFor(key []byte) error {
	value, err := s.Get(key)
	if value == nil { // moved since it was listed
		return err
	}
	if s.readHeader() != nil { // a fault of the conversation, and found there
		return nil
	}
	if !slices.ContainsFunc(s.indexKeys(), func(own []byte) bool { return bytes.Equal(own, key) }) {
		return s.damaged("an index", errors.New("it has an entry that the header does not account for"))
	}
	return nil
}

// verify returns the first fault of a conversation.
func (s *snapshot) verify() error {
	if err := s.readHeader(); err != nil {
		return err
	}
	entries, err := s.count(record.Everything(s.id)) // which checks every checksum
	switch {
	case err != nil || entries == 0:
		return err
	case s.header == nil:
		return s.damaged("the header", errMissing)
	case s.header.Head < 1 || s.header.Head > s.header.Last:
		return s.damaged("the header", errors.New("its head is no turn"))
	}
	turns, links, err := s.upTo(s.header.Last)
	if err != nil {
		return err
	}
	if stored, err := s.count(record.Under(record.Key(s.id, record.Turns, ""))); err != nil || stored != len(turns) {
		return errors.Join(err, s.damaged("the header", fmt.Errorf("it counts %d turns, but %d are stored", len(turns), stored)))
	}
	if err := s.verifyTurns(turns, links); err != nil {
		return err
	}
	return s.verifyIndexes(turns)
}

var errDisagrees = errors.New("it disagrees with the turns")

func (s *snapshot) verifyTurns(turns []canonical.Turn, links []record.Link) (fault error) {
	h := s.header
	var usage canonical.Usage
	pairing.Tree(turns, func(derived canonical.Turn, after *pairing.State) {
		var parent record.Link
		if derived.Parent > 0 {
			parent = links[derived.Parent-1]
		}
		stored, link := links[derived.Seq-1], follow(parent, &derived, after)
		link.Setup, link.Tokens = stored.Setup, stored.Tokens
		usage = usage.Add(derived.Usage)
		switch {
		case fault != nil:
		case !slices.EqualFunc(derived.Blocks, turns[derived.Seq-1].Blocks, func(a, b canonical.Block) bool { return a.ID == b.ID }):
			fault = s.damagedTurn(derived.Seq, errors.New("its ids do not follow from its stored facts"))
		case link != stored:
			fault = s.damagedTurn(derived.Seq, errors.New("its account of the branch disagrees with the turns before it"))
		case derived.Seq == h.Head && (h.Tip != stored || len(h.Open) > len(after.Open) || !slices.Equal(h.Open, after.Open[len(after.Open)-len(h.Open):])):
			fault = s.damaged("the header", errDisagrees)
		}
	})
	if fault == nil && usage != h.Usage {
		return s.damaged("the header", errDisagrees)
	}
	return fault
}

func (s *snapshot) verifyIndexes(turns []canonical.Turn) error {
	shape, err := s.tree()
	if err != nil {
		return err
	}
	prefix, keys := record.Key(s.id, record.Keys, ""), map[string]int{}
	if err := s.Scan(record.Under(prefix), func(key, value []byte) bool {
		keys[string(key[len(prefix):])] = record.LastInt(value)
		return true
	}); err != nil {
		return err
	}
	for _, t := range turns {
		if shape.parent(t.Seq) != t.Parent {
			return s.damaged("the index of branches", errDisagrees)
		}
		seq, indexed := keys[t.Key]
		if delete(keys, t.Key); seq != t.Seq && (indexed || t.Seq <= s.header.Indexed || t.Key != canonical.TurnKey(s.id, t.Seq)) {
			return s.damagedTurn(t.Seq, errors.New("the index of turn keys disagrees with it"))
		}
	}
	if len(keys) > 0 {
		return s.damaged("the index of turn keys", errDisagrees)
	}
	for _, key := range s.indexKeys() {
		if value, err := s.Get(key); value == nil {
			return errors.Join(err, s.damaged("its entry in the list of conversations", errMissing))
		}
	}
	return nil
}
