package memory

import (
	"bytes"

	"github.com/google/btree"

	"github.com/histstore/histstore/store"
)

// degree weighs scans, which gain by large nodes, against updates, which copy the nodes that they change.
const degree = 16

// A snapshot is the entries as one update left them. It implements [store.Reader].
type snapshot struct {
	entries *btree.BTreeG[store.Entry]
}

func emptySnapshot() *snapshot {
	byKey := func(a, b store.Entry) bool { return bytes.Compare(a.Key, b.Key) < 0 }
	return &snapshot{btree.NewG(degree, byKey)}
}

// with returns the snapshot after some writes. It shares all unchanged nodes with s.
// Readers may use s meanwhile, but a second call of with may not.
func (s *snapshot) with(writes []store.Entry) *snapshot {
	entries := s.entries.Clone()
	for _, e := range writes {
		if e.Value == nil {
			entries.Delete(e)
		} else {
			entries.ReplaceOrInsert(store.Entry{Key: bytes.Clone(e.Key), Value: bytes.Clone(e.Value)})
		}
	}
	return &snapshot{entries}
}

func (s *snapshot) Get(key []byte) ([]byte, error) {
	e, _ := s.entries.Get(store.Entry{Key: key})
	return e.Value, nil
}

func (s *snapshot) Scan(r store.Range, fn func(key, value []byte) bool) error {
	visited := 0
	visit := func(e store.Entry) bool {
		visited++
		return fn(e.Key, e.Value) && visited != r.Limit
	}
	from, to := store.Entry{Key: r.From}, store.Entry{Key: r.To}
	switch {
	case r.Reverse:
		s.descend(r, visit)
	case r.To == nil:
		s.entries.AscendGreaterOrEqual(from, visit)
	default:
		s.entries.AscendRange(from, to, visit)
	}
	return nil
}

// descend checks the bounds itself, because the B-tree's descending range has To
// and lacks From, which is the opposite of a [store.Range].
func (s *snapshot) descend(r store.Range, visit func(store.Entry) bool) {
	visitInRange := func(e store.Entry) bool {
		if bytes.Equal(e.Key, r.To) {
			return true
		}
		return bytes.Compare(e.Key, r.From) >= 0 && visit(e)
	}
	if r.To == nil {
		s.entries.Descend(visitInRange)
	} else {
		s.entries.DescendLessOrEqual(store.Entry{Key: r.To}, visitInRange)
	}
}
