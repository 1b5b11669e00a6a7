package history

import (
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/record"
)

// A match says which turns of an input are stored.
type match struct {
	turns    []canonical.Turn // as stored, for each of the input's; zero for a new one
	firstNew int              // len(turns) if there is none
	diverged bool             // the new turns do not simply continue the live branch
}

// seq returns the stored seq of the input's.
func (m *match) seq(inputSeq int) int {
	if inputSeq == 0 {
		return 0
	}
	return m.turns[inputSeq-1].Seq
}

func (in *input) unmatched() *match { return &match{turns: make([]canonical.Turn, len(in.prepared))} }

func (s *snapshot) match(in *input) (*match, error) {
	m := in.unmatched()
	if s.header == nil {
		return m, nil
	}
	shape, err := s.tree()
	if err != nil {
		return nil, err
	}
	stored := turnCache{snapshot: s}
	taken := map[int]bool{} // the stored turns that an earlier one of the input matched
	for i := range in.prepared {
		p := &in.prepared[i]
		if p.Parent != 0 && m.seq(p.Parent) == 0 {
			continue // its parent is new, so it is too
		}
		for _, seq := range shape.children(m.seq(p.Parent)) {
			t, err := stored.get(seq)
			if err != nil {
				return nil, err
			}
			if taken[seq] || !sameKey(p.Key, t.Key) || !in.digest(i).matches(&t) {
				continue
			}
			// Of several that are alike, a list with no keys means the live one. Other input means the first.
			prefersLive := p.Key == "" && in.isList()
			if m.turns[i].Seq == 0 || prefersLive && shape.leadsTo(seq, s.header.Head) {
				m.turns[i] = t
			}
		}
		taken[m.turns[i].Seq] = true
	}
	m.firstNew = m.index(0)
	if m.firstNew < 0 {
		m.firstNew = len(m.turns)
		return m, nil
	}
	m.diverged = m.index(s.header.Head) < 0
	return m, nil
}

// index returns the first of the input's turns that has that stored seq, or -1.
func (m *match) index(seq int) int {
	return slices.IndexFunc(m.turns, func(t canonical.Turn) bool { return t.Seq == seq })
}

// A turnCache reads ahead, as a match mostly walks forward, and each read may be a round trip.
type turnCache struct {
	*snapshot
	first int // the seq of turns[0]
	turns []record.Turn
}

func (c *turnCache) get(seq int) (canonical.Turn, error) {
	if c.has(seq) != nil { // only a damaged index of branches names such a turn
		return canonical.Turn{}, c.damagedTurn(seq, errMissing)
	}
	if seq < c.first || seq >= c.first+len(c.turns) {
		ahead := 2*len(c.turns) + 3 // each read is about twice as long as the last
		turns, err := c.storedOrPending(span{seq, min(seq+ahead, c.header.Last)})
		if err != nil {
			return canonical.Turn{}, err
		}
		c.first = seq
		c.turns = turns
	}
	return c.turns[seq-c.first].Turn, nil
}

// sameKey allows for the suffix that mergeTurn gives a turn that changed under its key.
func sameKey(given, stored string) bool {
	return given == "" || given == stored || strings.HasPrefix(stored, given+"~")
}
