package history

import (
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/record"
)

// A match says which turns of an input are stored.
type match struct {
	turns    []canonical.Turn // as stored, for each of the input's; zero for a new one
	after    int              // the stored turn that the input's first follows, or zero
	firstNew int              // len(turns) if there is none
	diverged bool             // the new turns do not simply continue the live branch
}

// seq returns the stored seq of the input's.
func (m *match) seq(inputSeq int) int {
	if inputSeq == 0 {
		return m.after
	}
	return m.turns[inputSeq-1].Seq
}

func (in *input) unmatched() *match {
	return &match{turns: make([]canonical.Turn, len(in.prepared)), after: in.After}
}

func (s *snapshot) match(in *input) (*match, error) {
	m := in.unmatched()
	switch {
	case s.header == nil && in.After > 0:
		return nil, s.notFound()
	case s.header == nil:
		return m, nil
	case in.After > s.header.Last:
		return nil, s.has(in.After)
	}
	shape, err := s.tree()
	if err != nil {
		return nil, err
	}
	s.offer(in.prepared)
	finder := turnFinder{
		stored: turnCache{snapshot: s, turns: map[int]*record.Turn{}},
		shape:  shape,
		live:   shape.branch(s.header.Head),
		alike:  map[likeness][]int{},
		filed:  map[int]bool{},
		taken:  map[int]bool{},
	}
	for i := range in.prepared {
		p := &in.prepared[i]
		if p.Parent != 0 && m.seq(p.Parent) == 0 {
			continue // its parent is new, so it is too
		}
		t, err := finder.take(in, i, m.seq(p.Parent))
		if err != nil {
			return nil, err
		}
		if t != nil {
			m.turns[i] = *t
		}
	}
	m.firstNew = m.index(0)
	if m.firstNew < 0 {
		m.firstNew = len(m.turns)
		return m, nil
	}
	m.diverged = in.After != s.header.Head && m.index(s.header.Head) < 0
	return m, nil
}

// index returns the first of the input's turns that has that stored seq, or -1.
func (m *match) index(seq int) int {
	return slices.IndexFunc(m.turns, func(t canonical.Turn) bool { return t.Seq == seq })
}

// A turnFinder finds the stored turns that those of an input are.
type turnFinder struct {
	stored turnCache
	shape  tree
	live   []span
	alike  map[likeness][]int // seqs, oldest first
	filed  map[int]bool       // the parents whose children are in alike
	taken  map[int]bool       // the stored turns that an earlier one of the input matched
}

// A likeness is what a stored turn must share with one of the input to be compared with it.
type likeness struct {
	parent int
	said   uint64
	key    string // as the input gives it
}

// take returns the stored child of parent that turn i of an input is, or nil.
func (f *turnFinder) take(in *input, i, parent int) (*canonical.Turn, error) {
	key := in.prepared[i].Key
	seqs, err := f.candidates(likeness{parent, in.digest(i).said, key})
	if err != nil {
		return nil, err
	}
	// Of several that are alike, a list with no keys means the live one. Other input means the first.
	prefersLive := key == "" && in.isList()
	var found *canonical.Turn
	for _, seq := range seqs {
		t, err := f.stored.get(seq)
		if err != nil {
			return nil, err
		}
		if f.taken[seq] || !slices.Contains(keysOf(t), key) || !in.digest(i).matches(t) || in.setsApart(i, t) {
			continue
		}
		if found == nil || onBranch(f.live, seq) {
			found = t
		}
		if !prefersLive {
			break
		}
	}
	if found != nil {
		f.taken[found.Seq] = true
	}
	return found, nil
}

// setsApart reports whether turn i is not a stored one that says the same: it is a summary of
// other turns, or an answer to another window, or only one of the two was cut off.
func (in *input) setsApart(i int, t *canonical.Turn) bool {
	p := &in.prepared[i]
	if in.After > 0 && (p.Summary != t.Summary || p.KeepFrom != t.KeepFrom) {
		return true
	}
	if p.Request == nil || t.Request == nil {
		return false
	}
	return p.Partial != t.Partial || p.Request.From != t.Request.From || p.Request.Pinned != t.Request.Pinned
}

// candidates returns the seqs of the turns that may have a likeness, oldest first.
func (f *turnFinder) candidates(like likeness) ([]int, error) {
	if !f.filed[like.parent] {
		children := f.shape.children(like.parent)
		if len(children) <= 1 {
			return children, nil
		}
		if err := f.file(like.parent, children); err != nil {
			return nil, err
		}
	}
	seqs := f.alike[like]
	for len(seqs) > 0 && f.taken[seqs[0]] {
		seqs = seqs[1:]
	}
	f.alike[like] = seqs
	return seqs, nil
}

// file puts the children of parent under their likenesses.
func (f *turnFinder) file(parent int, children []int) error {
	f.filed[parent] = true
	for _, seq := range children {
		t, err := f.stored.get(seq)
		if err != nil {
			return err
		}
		said := digestOf(t).said
		for _, key := range keysOf(t) {
			like := likeness{parent, said, key}
			f.alike[like] = append(f.alike[like], seq)
		}
	}
	return nil
}

// keysOf returns the keys that input can give a stored turn: none, its own, and its own
// without a suffix, as mergeTurn adds one to a turn that changed under its key.
func keysOf(t *canonical.Turn) []string {
	keys := []string{"", t.Key}
	for i := 1; i < len(t.Key); i++ {
		if t.Key[i] == '~' {
			keys = append(keys, t.Key[:i])
		}
	}
	return keys
}

// A turnCache reads ahead, as a match mostly walks forward, and each read may be a round trip.
// It reads no turn twice.
type turnCache struct {
	*snapshot
	turns map[int]*record.Turn
	read  span // by the last read
}

func (c *turnCache) get(seq int) (*canonical.Turn, error) {
	if c.has(seq) != nil { // only a damaged index of branches names such a turn
		return nil, c.damagedTurn(seq, errMissing)
	}
	if c.turns[seq] == nil {
		if err := c.readFrom(seq); err != nil {
			return nil, err
		}
	}
	t := c.turns[seq]
	return &t.Turn, c.load(t.References...)
}

func (c *turnCache) readFrom(seq int) error {
	turns, err := c.storedOrPending(c.nextRead(seq))
	c.read = span{seq, seq + len(turns) - 1}
	for i := range turns {
		c.turns[seq+i] = &turns[i]
	}
	return err
}

// nextRead returns the turns to read from seq on. A read that goes on near the last is twice as long.
func (c *turnCache) nextRead(seq int) span {
	length := 4
	if near := (span{c.read.last, c.read.last + c.read.len()}); near.contains(seq) {
		length += 2 * c.read.len()
	}
	next := span{seq, seq}
	for next.len() < length && next.last < c.header.Last && c.turns[next.last+1] == nil {
		next.last++
	}
	return next
}
