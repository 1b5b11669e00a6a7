package bolt

// A growth foresees which pages a commit will split, to choose how full bbolt leaves them.
//
// Most keys go after their conversation's last, so a leaf is best left full. But bbolt
// has one setting for all pages, and a branch is shared by many conversations: left full,
// it sheds a tiny page at every later split, and each commit has more pages to write.
type growth struct {
	pageSize int
	added    map[uint64]int // bytes, by page
	leaves   int            // the new ones
	fanOut   int            // of the largest branch that splits
}

// add notes a new key at a place in the tree.
func (g *growth) add(at *cursor, c *change) {
	if c.stored == nil {
		return
	}
	size := elementSize + len(c.key) + len(c.stored)
	for level := at.top; level >= 0; level-- {
		p := &at.path[level]
		before := len(p.data) + g.added[p.id]
		g.added[p.id] += size
		splits := (before+size)/g.pageSize - before/g.pageSize
		if splits == 0 {
			return
		}
		if p.leaf {
			g.leaves += splits
		} else {
			g.fanOut = max(g.fanOut, p.count)
		}
		size = splits * (elementSize + len(c.key))
	}
}

const (
	full = 1
	half = 0.5 // with more, the rest is so small that a deletion joins it to a neighbour
)

// fill returns bbolt's FillPercent for the commit. Halving the new leaves too pays only
// if they are few beside the tiny pages that the branch would shed.
func (g *growth) fill() float64 {
	if g.leaves < g.fanOut/8 {
		return half
	}
	return full
}
