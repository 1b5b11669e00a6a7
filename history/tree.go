package history

import (
	"cmp"
	"slices"

	"github.com/histstore/histstore/internal/record"
)

// A tree is the shape of a conversation, known without reading a turn: each turn
// follows the one before it, except at a fork.
type tree struct {
	forks   []fork        // by seq
	forksAt map[int][]int // their seqs, by parent
	last    int
}

// A fork is a turn whose parent is not the turn before it.
type fork struct{ seq, parent int }

func (s *snapshot) tree() (tree, error) {
	t := tree{last: s.header.Last}
	err := s.each(record.Table(s.id, record.Forks), func(key, _ []byte) {
		parent, seq := record.SplitForkKey(key)
		t.forks = append(t.forks, fork{seq, parent})
	})
	t.forks = append(t.forks, s.newForks[s.id]...)
	slices.SortFunc(t.forks, func(a, b fork) int { return cmp.Compare(a.seq, b.seq) })
	t.forksAt = make(map[int][]int, len(t.forks))
	for _, f := range t.forks {
		t.forksAt[f.parent] = append(t.forksAt[f.parent], f.seq)
	}
	return t, err
}

// putFork also notes the fork in the transaction, as a scan does not see its writes.
func (w *writer) putFork(f fork) {
	w.putEmpty(record.ForkKey(w.id, f.parent, f.seq))
	if w.newForks == nil {
		w.newForks = map[string][]fork{}
	}
	w.newForks[w.id] = append(w.newForks[w.id], f)
}

// forgetFork takes back the newest note of putFork, if key is that of a fork.
func (t *tx) forgetFork(key []byte) {
	id, table, _ := record.SplitKey(key)
	if table != record.Forks {
		return
	}
	_, seq := record.SplitForkKey(key)
	if forks := t.newForks[id]; len(forks) > 0 && forks[len(forks)-1].seq == seq {
		t.newForks[id] = forks[:len(forks)-1]
	}
}

// runStart returns the fork that begins the unbroken run that seq is in.
func (t tree) runStart(seq int) fork {
	i, found := slices.BinarySearchFunc(t.forks, seq, func(f fork, seq int) int { return cmp.Compare(f.seq, seq) })
	switch {
	case found:
		return t.forks[i]
	case i > 0:
		return t.forks[i-1]
	}
	return fork{seq: 1}
}

func (t tree) parent(seq int) int {
	if f := t.runStart(seq); f.seq == seq {
		return f.parent
	}
	return seq - 1
}

// branch returns the runs of turns that lead to seq, oldest first.
func (t tree) branch(seq int) []span {
	var spans []span
	for seq > 0 {
		f := t.runStart(seq)
		spans = append(spans, span{f.seq, seq})
		seq = min(f.parent, f.seq-1) // a damaged parent must not make a loop
	}
	slices.Reverse(spans)
	return spans
}

// onBranch reports whether seq is in one of the runs of a branch.
func onBranch(branch []span, seq int) bool {
	i, _ := slices.BinarySearchFunc(branch, seq, func(p span, seq int) int { return cmp.Compare(p.last, seq) })
	return i < len(branch) && branch[i].contains(seq)
}

// children returns the turns that follow parent, oldest first.
func (t tree) children(parent int) []int {
	var seqs []int
	if parent < t.last && t.parent(parent+1) == parent {
		seqs = append(seqs, parent+1)
	}
	return append(seqs, t.forksAt[parent]...)
}

// tips returns, for each turn that follows parent, the newest turn that it leads to.
func (t tree) tips(parent int) map[int]int {
	tips := map[int]int{}
	under := map[int]int{} // for each run, by its start: the child of parent that leads to its end
	runs := append([]fork{{seq: 1}}, t.forks...)
	for i, run := range runs {
		end := t.last
		if i+1 < len(runs) {
			end = runs[i+1].seq - 1
		}
		switch {
		case run.parent == parent:
			under[run.seq] = run.seq
		case run.seq <= parent && parent < end:
			under[run.seq] = parent + 1
		case run.parent > parent:
			under[run.seq] = under[t.runStart(run.parent).seq]
		}
		if child := under[run.seq]; child != 0 {
			tips[child] = end
		}
	}
	return tips
}
