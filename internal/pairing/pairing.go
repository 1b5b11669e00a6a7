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

// HasID reports whether id is the call's raw or canonical one.
func (c *Call) HasID(id string) bool { return c.RawID == id || c.ID == id }

// State is what pairing remembers of a branch. The zero value is its start.
type State struct {
	Counts
	// Held are the unanswered calls. Some may be missing, if [State.StepWith] is given them in time.
	Held Set
}

// Counts are the part of a state that is stored with each turn.
type Counts struct {
	Open  int // the calls that have no result
	Calls int // made so far
	// Latest is the seq at which the latest calls begin: those of the last run
	// of assistant turns that has any.
	Latest int
	InRun  bool // that run has not ended
}

// Step sets the ID of each call and result of t, whose Key and Seq must be set.
// It returns the calls that t answers.
func (s *State) Step(t *canonical.Turn) []*Call {
	answered, _ := s.StepWith(t, func(*canonical.Block) error { return nil })
	return answered
}

// StepWith is [State.Step] for a state that may lack some calls. Before each result is
// paired, fetch must make it hold the first call of each of the result's [ListsFor].
func (s *State) StepWith(t *canonical.Turn, fetch func(result *canonical.Block) error) (answered []*Call, err error) {
	index := 0
	for i := range t.Blocks {
		switch b := &t.Blocks[i]; b.Kind {
		case canonical.KindCall:
			if !s.InRun {
				s.Latest = t.Seq
				s.InRun = true
			}
			b.ID = canonical.CallID(t.Origin.Format, b.RawID, b.Name, t.Key, index)
			s.Held.Add(&Call{b.ID, b.RawID, b.Name, t.Seq, s.Calls})
			s.Open++
			s.Calls++
			index++
		case canonical.KindResult:
			if err := fetch(b); err != nil {
				return nil, err
			}
			b.ID = ""
			if call := s.find(b); call != nil {
				b.ID = call.ID
				s.Held.Remove(call)
				s.Open--
				answered = append(answered, call)
			}
		default:
		}
	}
	s.InRun = s.InRun && t.Role == canonical.RoleAssistant
	return answered, nil
}

// Clone returns a state that can take other steps than s.
func (s State) Clone() State {
	s.Held = NewSet(slices.Clone(s.Held.Calls()))
	return s
}

// find returns the call that a result answers, or nil.
func (s *State) find(result *canonical.Block) *Call {
	calls := s.Held.candidates(result, s.Latest)
	if id := result.RawID; id != "" {
		// An id that a call really has goes before one that an export could have given it.
		if call := nearest(calls, func(c *Call) bool { return c.HasID(id) }); call != nil {
			return call
		}
		if call := nearest(calls, func(c *Call) bool {
			return formats.IsWireID(id, wire.CallFacts{ID: c.ID, Tool: c.Name, Number: c.Number})
		}); call != nil {
			return call
		}
		if formats.IsCanonicalID(id) {
			return nil // it names a call, which has its result already
		}
	}
	for _, c := range Since(calls, s.Latest) {
		oneLacksID := result.RawID == "" || c.RawID == ""
		if oneLacksID && (result.Name == "" || ident.IsSpelling(result.Name, c.Name)) {
			return c
		}
	}
	return nil
}

// nearest finds the first match in the latest turn that has one.
func nearest(calls []*Call, match func(*Call) bool) *Call {
	var found *Call
	for _, c := range slices.Backward(calls) {
		if found != nil && c.Seq != found.Seq {
			break
		}
		if match(c) {
			found = c
		}
	}
	return found
}
