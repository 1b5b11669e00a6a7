// Package pairingtest makes random trees of calls and results, and pairs them in the plain way:
// each result is compared with every unanswered call. Tests hold the faster ways to it.
package pairingtest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/wire"
)

// A Tree is a conversation whose calls and results have their ids. The zero value is empty.
type Tree struct {
	Turns  []canonical.Turn
	states []state // after each turn
}

type call struct {
	id, rawID, name string
	seq, number     int
}

type state struct {
	open          []call
	calls, latest int
	inRun         bool
}

func (tree *Tree) stateAt(seq int) state {
	if seq == 0 {
		return state{}
	}
	return tree.states[seq-1]
}

// Open returns the ids of the calls that are unanswered after a turn, oldest first.
func (tree *Tree) Open(seq int) []string {
	var ids []string
	for _, c := range tree.stateAt(seq).open {
		ids = append(ids, c.id)
	}
	return ids
}

// Grow adds a random turn of at most width blocks under parent, and returns it.
func (tree *Tree) Grow(random *rand.Rand, parent, width int) canonical.Turn {
	s := tree.stateAt(parent)
	s.open = slices.Clone(s.open)
	seq := len(tree.Turns) + 1
	t := canonical.Turn{Seq: seq, Parent: parent, Key: fmt.Sprint("key", seq), Role: canonical.RoleAssistant}
	blocks := 1 + random.IntN(3)
	if random.IntN(5) == 0 {
		blocks = 1 + random.IntN(width)
	}
	switch kind := random.IntN(10); {
	case kind == 0:
		t.Role = canonical.RoleUser
		t.Blocks = canonical.User("go on").Blocks
	case kind <= 3:
		for range blocks {
			t.Blocks = append(t.Blocks, randomCall(random, s.open))
		}
	case kind == 4:
		for range blocks {
			t.Blocks = append(t.Blocks, pick(random, randomCall(random, s.open), randomResult(random, s.open)))
		}
	default:
		t.Role = canonical.RoleTool
		for range blocks {
			t.Blocks = append(t.Blocks, randomResult(random, s.open))
		}
	}
	s.step(&t)
	tree.Turns = append(tree.Turns, t)
	tree.states = append(tree.states, s)
	return t
}

// Unpaired returns a copy of t without the ids of its calls and results.
func Unpaired(t canonical.Turn) canonical.Turn {
	t.Blocks = slices.Clone(t.Blocks)
	for i := range t.Blocks {
		t.Blocks[i].ID = ""
	}
	return t
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomTool(random *rand.Rand) string {
	return pick(random, "f", "g", "not legal", ident.Respell("not legal"))
}

func randomCall(random *rand.Rand, open []call) canonical.Block {
	return canonical.Call(randomID(random, open), randomTool(random), "{}")
}

func randomResult(random *rand.Rand, open []call) canonical.Block {
	result := canonical.Result(randomID(random, open), "ok").Blocks[0]
	result.Name = pick(random, "", randomTool(random))
	return result
}

// randomID returns no id, a common one, a rare one, or any by which an unanswered call is known.
func randomID(random *rand.Rand, open []call) string {
	if len(open) == 0 || random.IntN(3) == 0 {
		return pick(random, "", "a", fmt.Sprint("id", random.IntN(1000)))
	}
	c := pick(random, open...)
	ids := pick(random, formats.All...).IDs
	wireID := ids.Prefix + strings.TrimPrefix(c.id, canonical.CallIDPrefix)
	if ids.Scheme != nil {
		facts := wire.CallFacts{ID: c.id, Tool: pick(random, c.name, ident.Respell(c.name)), Number: c.number}
		wireID = string(ids.Scheme.Append(nil, facts, random.IntN(3)))
	}
	return pick(random, c.rawID, c.id, wireID, wireID)
}

func (s *state) step(t *canonical.Turn) {
	index := 0
	for i := range t.Blocks {
		switch b := &t.Blocks[i]; b.Kind {
		case canonical.KindCall:
			if !s.inRun {
				s.latest = t.Seq
				s.inRun = true
			}
			b.ID = canonical.CallID(t.Origin.Format, b.RawID, b.Name, t.Key, index)
			s.open = append(s.open, call{b.ID, b.RawID, b.Name, t.Seq, s.calls})
			s.calls++
			index++
		case canonical.KindResult:
			if at := s.find(b); at >= 0 {
				b.ID = s.open[at].id
				s.open = slices.Delete(s.open, at, at+1)
			}
		default:
		}
	}
	s.inRun = s.inRun && t.Role == canonical.RoleAssistant
}

func (s *state) find(result *canonical.Block) int {
	if id := result.RawID; id != "" {
		if at := s.nearest(func(c call) bool { return c.rawID == id || c.id == id }); at >= 0 {
			return at
		}
		isSpelled := func(c call) bool {
			return formats.IsWireID(id, wire.CallFacts{ID: c.id, Tool: c.name, Number: c.number})
		}
		if at := s.nearest(isSpelled); at >= 0 || formats.IsCanonicalID(id) {
			return at
		}
	}
	return slices.IndexFunc(s.open, func(c call) bool {
		oneLacksID := result.RawID == "" || c.rawID == ""
		return c.seq >= s.latest && oneLacksID && (result.Name == "" || ident.IsSpelling(result.Name, c.name))
	})
}

// nearest finds the first match in the latest turn that has one.
func (s *state) nearest(match func(call) bool) int {
	found := -1
	for i, c := range s.open {
		if (found < 0 || c.seq > s.open[found].seq) && match(c) {
			found = i
		}
	}
	return found
}
