package history

import (
	"cmp"
	"errors"

	"github.com/histstore/histstore/internal/parallel"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/store"
)

// A rawTurn is a record in the store's memory.
type rawTurn struct {
	seq  int
	data []byte
}

// A chunk is some records of a branch, with the number of older ones.
type chunk struct {
	older   int
	records []rawTurn
}

const chunkSize = 64

// loadAll reads the whole branch. Decoding is the larger part of that, so for a long
// one other cores decode chunks of records while this one is still scanning.
func (b *branch) loadAll(s *snapshot) error {
	spans := withoutCached(b.shape.branch(b.next), b.cached)
	n := 0
	for i := range spans {
		spans[i].first = max(spans[i].first, b.floor)
		n += max(spans[i].len(), 0)
	}
	b.resize(n + len(b.front) + 2) // room for the question, and what inOrder adds
	b.resize(n)

	chunks := make(chan chunk, n/chunkSize+1)
	var err error
	var failed [parallel.MaxWorkers]error
	parallel.Do(parallel.Workers(n, 4*chunkSize), func(worker int) {
		if worker == 0 {
			err = scanChunks(s, spans, make([]rawTurn, 0, n), chunks)
		}
		for c := range chunks {
			failed[worker] = cmp.Or(failed[worker], b.decodeChunk(s, &b.arenas[worker], c))
		}
	})
	if err := cmp.Or(err, cmp.Or(failed[:]...)); err != nil {
		return err
	}
	return b.follow(s)
}

// withoutCached cuts some stretches out of the spans of their branch.
func withoutCached(spans []span, cached stored.Stretches) []span {
	var rest []span
	for _, p := range spans {
		for ; len(cached) > 0 && cached[0].First <= p.last; cached = cached[1:] {
			rest = append(rest, span{p.first, cached[0].First - 1})
			p.first = cached[0].Last + 1
		}
		rest = append(rest, p)
	}
	return rest
}

// scanChunks reads forwards, as memory is faster that way.
func scanChunks(s *snapshot, spans []span, records []rawTurn, chunks chan<- chunk) error {
	defer close(chunks)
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
			records = append(records, rawTurn{seq, data})
			seq++
			if len(records)-sent == chunkSize {
				chunks <- chunk{sent, records[sent:]}
				sent = len(records)
			}
			return true
		})
		if err != nil || seq <= p.last {
			return cmp.Or(err, s.damagedTurn(seq, errMissing))
		}
	}
	chunks <- chunk{sent, records[sent:]}
	return nil
}

func (b *branch) decodeChunk(s *snapshot, arena *record.Arena, c chunk) error {
	for i, r := range c.records {
		at := len(b.turns) - 1 - c.older - i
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
		b.next = b.cached.Skip(t.Parent)
		if t.Summary {
			continue
		}
		if n < i {
			b.turns[n] = *t
			b.links[n] = b.links[i]
		}
		n++
	}
	b.resize(n)
	if !b.atFloor() {
		return s.damagedTurn(b.next, errOffIndex)
	}
	return b.loadQuestion(s)
}
