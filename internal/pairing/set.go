package pairing

import (
	"cmp"
	"slices"

	"github.com/histstore/histstore/canonical"
)

// A Set holds unanswered calls of one branch. The zero value is empty.
type Set struct {
	calls []*Call
	lists map[List][]*Call // nil until many calls have been searched many times
	scans int              // how often many calls were searched without lists
}

// few is the number of calls, and of searches, up to which looking at every call is faster than keeping lists.
const few = 32

// NewSet returns the set of calls, which are oldest first. It keeps the slice.
func NewSet(calls []*Call) Set { return Set{calls: calls} }

// Calls returns the calls, oldest first. The slice is valid until the set changes.
func (s *Set) Calls() []*Call { return s.calls }

// Add adds a call that the set lacks.
func (s *Set) Add(c *Call) {
	s.calls = insert(s.calls, c)
	if s.lists != nil {
		s.list(c)
	}
}

func (s *Set) list(c *Call) {
	for _, l := range ListsOf(c) {
		s.lists[l] = insert(s.lists[l], c)
	}
}

// Remove removes a call that the set has.
func (s *Set) Remove(c *Call) {
	s.calls = remove(s.calls, c)
	if s.lists == nil {
		return
	}
	for _, l := range ListsOf(c) {
		if rest := remove(s.lists[l], c); len(rest) > 0 {
			s.lists[l] = rest
		} else {
			delete(s.lists, l)
		}
	}
}

// Nearest returns the first call of the newest turn that has that raw or canonical id, or nil.
func (s *Set) Nearest(id string) *Call {
	return nearest(s.candidates(&canonical.Block{RawID: id}, 0), func(c *Call) bool { return c.HasID(id) })
}

// WithID returns the call that has that canonical id, or nil.
func (s *Set) WithID(id string) *Call {
	return nearest(s.candidates(&canonical.Block{RawID: id}, 0), func(c *Call) bool { return c.ID == id })
}

// candidates returns some of the calls, oldest first. The one that a result answers is among them.
func (s *Set) candidates(result *canonical.Block, latest int) []*Call {
	if !s.useLists() {
		return s.calls
	}
	var firsts []*Call
	for _, l := range ListsFor(result) {
		calls := s.lists[l]
		from := latest
		if l.ByID() && len(calls) > 0 {
			from = calls[len(calls)-1].Seq
		}
		calls = Since(calls, from)
		if len(calls) > 0 {
			firsts = insert(firsts, calls[0])
		}
	}
	return firsts
}

// useLists reports whether a search is to use the lists, and makes them once that pays.
func (s *Set) useLists() bool {
	if s.lists == nil && len(s.calls) > few {
		s.scans++
	}
	if s.lists == nil && s.scans > few {
		s.lists = map[List][]*Call{}
		for _, c := range s.calls {
			s.list(c)
		}
	}
	return s.lists != nil
}

// Since returns those of calls, which are oldest first, that were made in turn seq or later.
func Since(calls []*Call, seq int) []*Call {
	i, _ := slices.BinarySearchFunc(calls, seq, func(c *Call, seq int) int { return cmp.Compare(c.Seq, seq) })
	return calls[i:]
}

func byNumber(a, b *Call) int { return cmp.Compare(a.Number, b.Number) }

func insert(calls []*Call, c *Call) []*Call {
	i, _ := slices.BinarySearchFunc(calls, c, byNumber)
	return slices.Insert(calls, i, c)
}

func remove(calls []*Call, c *Call) []*Call {
	i, _ := slices.BinarySearchFunc(calls, c, byNumber)
	if i == 0 {
		return calls[1:] // results mostly come in order, and this moves nothing
	}
	return slices.Delete(calls, i, i+1)
}
