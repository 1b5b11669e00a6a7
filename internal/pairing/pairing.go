// Package pairing gives calls their canonical ids and matches results to them.
// It is one pure step for each turn, so the outcome does not depend on how turns
// are batched, and replay can repeat it.
package pairing

import (
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/wire"
)

// Call is a call that has no result yet.
type Call struct {
	ID     string
	RawID  string
	Name   string
	Seq    int
	Number int // among the branch's calls, from 0
}

// State is what pairing remembers of a branch. The zero value is its start.
type State struct {
	Open  []Call // oldest first
	Calls int    // made so far
	// Latest is the seq at which the latest calls begin: those of the last run
	// of assistant turns that has any.
	Latest int
	InRun  bool // that run has not ended
}

// Step sets the ID of each call and result of t, whose Key and Seq must be set.
func (s *State) Step(t *canonical.Turn) {
	index := 0
	for i := range t.Blocks {
		switch b := &t.Blocks[i]; b.Kind {
		case canonical.KindCall:
			if !s.InRun {
				s.Latest = t.Seq
				s.InRun = true
			}
			b.ID = canonical.CallID(t.Origin.Format, b.RawID, b.Name, t.Key, index)
			s.Open = append(s.Open, Call{b.ID, b.RawID, b.Name, t.Seq, s.Calls})
			s.Calls++
			index++
		case canonical.KindResult:
			b.ID = ""
			if at := s.find(b); at >= 0 {
				b.ID = s.Open[at].ID
				s.Open = slices.Delete(s.Open, at, at+1)
			}
		default:
		}
	}
	s.InRun = s.InRun && t.Role == canonical.RoleAssistant
}

// Clone returns a state that can take other steps than s.
func (s State) Clone() State {
	s.Open = slices.Clone(s.Open)
	return s
}

// find returns the index in Open of the call that a result answers, or -1.
func (s *State) find(result *canonical.Block) int {
	if id := result.RawID; id != "" {
		// An id that a call really has goes before one that an export could have given it.
		if at := s.nearest(func(c *Call) bool { return c.RawID == id || c.ID == id }); at >= 0 {
			return at
		}
		if at := s.nearest(func(c *Call) bool {
			return formats.IsWireID(id, wire.CallFacts{ID: c.ID, Tool: c.Name, Number: c.Number})
		}); at >= 0 {
			return at
		}
		if formats.IsCanonicalID(id) {
			return -1 // it names a call, which has its result already
		}
	}
	return slices.IndexFunc(s.Open, func(c Call) bool {
		oneLacksID := result.RawID == "" || c.RawID == ""
		if c.Seq < s.Latest || !oneLacksID {
			return false
		}
		return result.Name == "" || ident.IsSpelling(result.Name, c.Name)
	})
}

// nearest finds the first match in the latest turn that has one.
func (s *State) nearest(match func(*Call) bool) int {
	found := -1
	for i := len(s.Open) - 1; i >= 0; i-- {
		if found >= 0 && s.Open[i].Seq != s.Open[found].Seq {
			break
		}
		if match(&s.Open[i]) {
			found = i
		}
	}
	return found
}

// Tree pairs a whole conversation afresh. turns[i] has seq i+1. For each turn in
// order, visit gets a copy with the ids that follow from its stored facts, and the
// state after it.
func Tree(turns []canonical.Turn, visit func(derived canonical.Turn, after *State)) {
	forks := map[int]State{}
	for _, t := range turns {
		if t.Parent != t.Seq-1 {
			forks[t.Parent] = State{}
		}
	}
	var s State
	for _, t := range turns {
		if t.Parent != t.Seq-1 {
			s = forks[t.Parent].Clone()
		}
		t.Blocks = slices.Clone(t.Blocks)
		s.Step(&t)
		if _, forked := forks[t.Seq]; forked {
			forks[t.Seq] = s.Clone()
		}
		visit(t, &s)
	}
}
