package history

import (
	"fmt"

	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
)

// A registry is the tables of one format version.
type registry struct {
	version int
	tables  []*table
}

func registryOf(version int) registry {
	r := registry{version: version}
	for i := range tables {
		if tables[i].since <= version {
			r.tables = append(r.tables, &tables[i])
		}
	}
	return r
}

func (t *tx) registry() (registry, error) {
	version, err := t.version()
	return registryOf(version), err
}

// find returns the table of a key, or nil if it is unknown.
// An optional table with no row of its own has that of all its kind.
func (r registry) find(key []byte) (found *table) {
	id, letter, name := record.SplitKey(key)
	for _, t := range r.tables {
		switch {
		case t.global != (id == record.Global):
		case t.within == 0 && t.letter == letter:
			found = t
		case t.within != 0 && t.within == letter && len(name) > 0 && t.letter == name[0]:
			return t
		}
	}
	return found
}

func errUnknownTable(letter byte) error { return fmt.Errorf("%w table %q", record.ErrUnknown, letter) }

// eachTable runs an operation that needs to understand the whole conversation. It fails
// before it begins if the conversation has a table that is neither known nor optional.
func (s *snapshot) eachTable(run func(*table) error) error {
	known, err := s.registry()
	if err != nil {
		return err
	}
	if err := s.checkTablesKnown(known); err != nil {
		return err
	}
	for _, t := range known.tables {
		if err := run(t); err != nil {
			return err
		}
	}
	return nil
}

// checkTablesKnown reads the first key of each of the conversation's tables.
func (s *snapshot) checkTablesKnown(known registry) error {
	if known.version == record.Version1 {
		return nil // it ignores a conversation's unknown keys
	}
	for rest := s.allKeys(); ; {
		key, err := s.firstKey(rest)
		if key == nil || err != nil {
			return err
		}
		_, letter, _ := record.SplitKey(key)
		if known.find(key) == nil {
			return s.damaged("its keys", errUnknownTable(letter))
		}
		rest.From = record.Table(s.id, letter).To
	}
}

// eachKey visits every key of the conversation, those in the indexes too, with its
// table. The table is nil if it is unknown. visit may write, but must not read.
func (s *snapshot) eachKey(visit func(t *table, key []byte)) error {
	known, err := s.registry()
	if err != nil {
		return err
	}
	for _, t := range known.tables {
		if t.ownKeys == nil {
			continue
		}
		for _, key := range t.ownKeys(s) {
			visit(t, key)
		}
	}
	return s.each(s.allKeys(), func(key, _ []byte) { visit(known.find(key), key) })
}

// allKeys returns the range of the conversation's keys, without the values, which may be large or damaged.
func (s *snapshot) allKeys() store.Range {
	keys := record.Everything(s.id)
	keys.KeysOnly = true
	return keys
}
