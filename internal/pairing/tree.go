package pairing

import (
	"slices"

	"github.com/histstore/histstore/canonical"
)

// Tree pairs a whole conversation afresh. turns[i] has seq i+1. For each turn in
// order, visit gets a copy with the ids that follow from its stored facts, and the
// counts of the state after it.
func Tree(turns []canonical.Turn, visit func(derived canonical.Turn, after Counts)) {
	for i, paired := range pairTree(turns) {
		t := turns[i]
		t.Blocks = slices.Clone(t.Blocks)
		for j, id := range paired.ids {
			t.Blocks[j].ID = id
		}
		visit(t, paired.after)
	}
}

// A pairedTurn is the outcome of one step.
type pairedTurn struct {
	ids      []string // of its blocks
	answered []*Call
	after    Counts
}

// pairTree goes depth first, so that one state serves every branch: each step is taken once, and undone at most once.
func pairTree(turns []canonical.Turn) []pairedTurn {
	children := make([][]int, len(turns)+1) // by seq
	for i := range turns {
		parent := turns[i].Parent
		children[parent] = append(children[parent], i+1)
	}
	paired := make([]pairedTurn, len(turns)+1) // by seq
	var s State
	var blocks []canonical.Block
	at := 0 // the seq that s is at
	for todo := children[0]; len(todo) > 0; {
		seq := todo[len(todo)-1]
		todo = append(todo[:len(todo)-1], children[seq]...)
		t := turns[seq-1]
		for at != t.Parent {
			parent := turns[at-1].Parent
			s.undo(paired[at].answered, paired[parent].after)
			at = parent
		}
		blocks = append(blocks[:0], t.Blocks...)
		t.Blocks = blocks
		answered := s.Step(&t)
		paired[seq] = pairedTurn{idsOf(blocks), answered, s.Counts}
		at = seq
	}
	return paired[1:]
}

func idsOf(blocks []canonical.Block) []string {
	ids := make([]string, len(blocks))
	for i := range blocks {
		ids[i] = blocks[i].ID
	}
	return ids
}

// undo takes back the last step, given the calls that it answered and the counts before it.
func (s *State) undo(answered []*Call, before Counts) {
	for _, c := range answered {
		s.Held.Add(c)
	}
	for range s.Calls - before.Calls {
		held := s.Held.Calls()
		s.Held.Remove(held[len(held)-1])
	}
	s.Counts = before
}
