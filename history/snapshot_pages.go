package history

import (
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
)

// A span is the seqs from first to last.
type span struct{ first, last int }

func (p span) len() int { return p.last - p.first + 1 }

func (p span) contains(seq int) bool { return p.first <= seq && seq <= p.last }

// pageBytes is about how much of the store one page of turns holds.
const pageBytes = 4 << 20

// maxPageLen bounds a page of short turns, which take far more room in memory than in the store.
const maxPageLen = 2048

// page reads the turns of a span, with their setups, from one of its ends: all of
// them, or at least one and about pageBytes, or maxPageLen of them.
func (s *snapshot) page(p span, reverse bool) ([]record.Turn, error) {
	turns, err := s.scanPage(p, reverse)
	if err != nil {
		return nil, err
	}
	for i := range turns {
		t := &turns[i]
		if err := s.checkOptional(t); err != nil {
			return nil, err
		}
		t.Setup, err = s.setup(t.Link.Setup)
		if err != nil {
			return nil, err
		}
	}
	return turns, nil
}

func (s *snapshot) scanPage(p span, reverse bool) ([]record.Turn, error) {
	var turns []record.Turn
	err := s.scanRecords(p, reverse, func(seq int, data []byte) error {
		t, err := record.DecodeTurn(seq, data)
		if err == nil {
			turns = append(turns, t)
		}
		return err
	})
	return turns, err
}

// scanRecords visits the records of one page. An error of visit is damage to that turn.
func (s *snapshot) scanRecords(p span, reverse bool, visit func(seq int, data []byte) error) error {
	var count, size int
	nextSeq := func() int {
		if reverse {
			return p.last - count
		}
		return p.first + count
	}
	var failed error
	r := store.Range{From: record.TurnKey(s.id, p.first), To: record.TurnKey(s.id, p.last+1), Reverse: reverse, Limit: min(p.len(), maxPageLen)}
	err := s.Scan(r, func(key, data []byte) bool {
		if record.LastInt(key) != nextSeq() {
			return false
		}
		failed = visit(nextSeq(), data)
		if failed != nil {
			return false
		}
		count++
		size += len(data)
		return size < pageBytes
	})
	if err != nil {
		return err
	}
	if failed == nil && count < r.Limit && size < pageBytes {
		failed = errMissing
	}
	return s.damagedTurn(nextSeq(), failed)
}

// storedOrPending is page, but also sees the turns that this transaction wrote.
func (s *snapshot) storedOrPending(p span) ([]record.Turn, error) {
	if _, isPending := s.pending(record.TurnKey(s.id, p.last)); !isPending {
		return s.page(p, false)
	}
	t, err := s.turn(p.first)
	return []record.Turn{t}, err
}

// eachTurn visits every turn up to a seq, and holds one page of them at a time.
func (s *snapshot) eachTurn(last int, visit func(*record.Turn) error) error {
	for seq := 1; seq <= last; {
		turns, err := s.page(span{seq, last}, false)
		if err != nil {
			return err
		}
		for i := range turns {
			if err := visit(&turns[i]); err != nil {
				return err
			}
		}
		seq += len(turns)
	}
	return nil
}
