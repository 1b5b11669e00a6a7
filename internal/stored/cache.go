package stored

import (
	"cmp"
	"errors"
	"slices"
	"sort"
)

// A Stretch is some rounds in a row, as an export wrote them. A round is an answer and all that
// follows it up to the next answer. A valid history that lacks some of its rounds is still valid,
// so a later export can repair the rest alone, and copy the stretches into their places.
type Stretch struct {
	Parent      int    // of the first turn
	First, Last int    // every seq between them is one of its turns
	JSON        []byte // its messages, each with a comma after it
	Report      []Change
	CallIDs     []string // as they were sent, one for each call

	SealBefore, SealAfter SealState
}

// Change is an entry of an export's report.
type Change struct {
	Kind   string
	Seq    int
	Detail string
}

// SealState is all that the check of signed thinking remembers of the parts so far.
type SealState struct {
	Digest  uint32
	Changed bool // some part is not as it was stored
}

// size returns about how much memory s takes, with the room that its slices have to grow.
func (s *Stretch) size() int {
	const stretchSize, changeSize, idSize = 112, 40, 64 // beside their text; an id is also in a map
	size := stretchSize + len(s.JSON)
	for _, change := range s.Report {
		size += changeSize + len(change.Detail)
	}
	for _, id := range s.CallIDs {
		size += idSize + len(id)
	}
	return size + size/4
}

// Stretches are in the order of their branch.
type Stretches []Stretch

// Before returns those that begin before the turn with that seq.
func (s Stretches) Before(seq int) Stretches {
	return s[:sort.Search(len(s), func(i int) bool { return s[i].First >= seq })]
}

// Has reports whether the turn with that seq is in one of them.
func (s Stretches) Has(seq int) bool {
	earlier := s.Before(seq + 1)
	return len(earlier) > 0 && seq <= earlier[len(earlier)-1].Last
}

// Skip returns the newest turn up to that seq on the branch that is in none of them.
// seq must not be in the middle of one.
func (s Stretches) Skip(seq int) int {
	earlier := s.Before(seq + 1)
	for i := len(earlier) - 1; i >= 0 && earlier[i].Last == seq; i-- {
		seq = earlier[i].Parent
	}
	return seq
}

// joined returns one stretch for each run of neighbours, as one large copy is far quicker than many small ones.
func (s Stretches) joined() Stretches {
	var all Stretches
	for len(s) > 0 {
		n, bytes := 1, 0
		for ; n < len(s) && s[n].First == s[n-1].Last+1; n++ {
			bytes += len(s[n].JSON)
		}
		run := s[0]
		run.JSON = slices.Grow(run.JSON, bytes)
		for _, next := range s[1:n] {
			run.Last = next.Last
			run.JSON = append(run.JSON, next.JSON...)
			run.Report = append(run.Report, next.Report...)
			run.CallIDs = append(run.CallIDs, next.CallIDs...)
			run.SealAfter = next.SealAfter
		}
		all = append(all, run)
		s = s[n:]
	}
	return all
}

// A Cache is what the exports of a branch leave for the next one, which must
// have the same options and only more turns. One export uses it at a time.
type Cache struct {
	Stretches Stretches
	Landmarks []int          // they identify all that the stretches depend on in other turns
	FirstWith map[string]int // by a call's id, a seq in the first round that has it

	Size  int // in bytes
	Limit int // of Size
}

// ErrStale says that an export cannot use its cache after all, and must begin again without.
var ErrStale = errors.New("the cache does not fit the export")

// Add keeps as many of some rounds as there is room for. Their memory becomes the cache's.
func (c *Cache) Add(rounds Stretches) {
	if c.FirstWith == nil {
		c.FirstWith = map[string]int{}
	}
	for _, round := range rounds {
		size := round.size()
		if c.Size+size > c.Limit {
			break
		}
		c.Size += size
		c.Stretches = append(c.Stretches, round)
		for _, id := range round.CallIDs {
			c.FirstWith[id] = min(cmp.Or(c.FirstWith[id], round.First), round.First)
		}
	}
	slices.SortFunc(c.Stretches, func(a, b Stretch) int { return cmp.Compare(a.First, b.First) })
	c.Stretches = c.Stretches.joined()
}
