package history

import (
	"cmp"
	"errors"
	"slices"

	"github.com/histstore/histstore/internal/parallel"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
)

// A rawTurn is a record in the store's memory.
type rawTurn struct {
	seq  int
	data []byte
}

// A lot is some records of a branch, with the number of older ones.
type lot struct {
	older   int
	records []rawTurn
}

const lotSize = 64

// loadAll reads the whole branch. Decoding is the larger part of that, so for a long
// one other cores decode lots of records while this one is still scanning.
func (b *branch) loadAll(s *snapshot) error {
	shape, err := s.tree()
	if err != nil {
		return err
	}
	spans, n := shape.branch(b.next), 0
	for i := range spans {
		spans[i].first = max(spans[i].first, b.floor)
		n += max(spans[i].len(), 0)
	}
	b.turns, b.links = slices.Grow(b.turns, n+len(b.front)+1)[:n], slices.Grow(b.links, n)[:n]

	lots := make(chan lot, n/lotSize+1)
	var failed [parallel.MaxWorkers]error
	parallel.Do(parallel.Workers(n, 4*lotSize), func(worker int) {
		if worker == 0 {
			err = scanLots(s, spans, make([]rawTurn, 0, n), lots)
		}
		for l := range lots {
			failed[worker] = cmp.Or(failed[worker], b.decodeLot(s, &b.arenas[worker], l))
		}
	})
	if err = cmp.Or(err, cmp.Or(failed[:]...)); err != nil {
		return err
	}
	return b.follow(s)
}

// scanLots reads forwards, as memory is faster that way.
func scanLots(s *snapshot, spans []span, records []rawTurn, lots chan<- lot) error {
	defer close(lots)
	sent := 0
	for _, p := range spans {
		if p.len() <= 0 {
			continue
		}
		seq := p.first
		err := s.Scan(store.Range{From: record.TurnKey(s.id, p.first), To: record.TurnKey(s.id, p.last+1)}, func(key, data []byte) bool {
			if record.LastInt(key) != seq {
				return false
			}
			if records, seq = append(records, rawTurn{seq, data}), seq+1; len(records)-sent == lotSize {
				lots <- lot{sent, records[sent:]}
				sent = len(records)
			}
			return true
		})
		if err != nil || seq <= p.last {
			return cmp.Or(err, s.damagedTurn(seq, errMissing))
		}
	}
	lots <- lot{sent, records[sent:]}
	return nil
}

func (b *branch) decodeLot(s *snapshot, arena *record.Arena, l lot) error {
	for i, r := range l.records {
		at := len(b.turns) - 1 - l.older - i
		if err := arena.DecodeForExport(&b.turns[at], &b.links[at], r.seq, r.data); err != nil {
			return s.damagedTurn(r.seq, err)
		}
	}
	return nil
}

var errOffIndex = errors.New("the index of branches disagrees with it")

// follow checks that each turn is the parent of the one before, and takes out the summaries.
func (b *branch) follow(s *snapshot) error {
	n := 0
	for i := range b.turns {
		t := &b.turns[i]
		if t.Seq != b.next {
			return s.damagedTurn(t.Seq, errOffIndex)
		}
		if b.next = t.Parent; t.Summary {
			continue
		}
		if n < i {
			b.turns[n], b.links[n] = *t, b.links[i]
		}
		n++
	}
	if b.turns, b.links = b.turns[:n], b.links[:n]; !b.exhausted() {
		return s.damagedTurn(b.next, errOffIndex)
	}
	return nil
}
