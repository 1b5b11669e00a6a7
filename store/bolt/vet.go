package bolt

// A vetter checks the pages that a commit will make bbolt rewrite, so that a
// write cannot spread damage.
type vetter struct {
	tree     *tree
	vetted   map[uint64]page
	deleting map[uint64]bool // the leaves whose neighbours are vetted too
}

func newVetter(t *tree) *vetter {
	return &vetter{tree: t, vetted: map[uint64]page{}, deleting: map[uint64]bool{}}
}

func (v *vetter) vet(c change) error {
	at := cursor{tree: v.tree}
	found, err := at.locate(c.key)
	if err == nil {
		err = v.vetPath(&at)
	}
	if err != nil || !found || c.stored != nil || v.deleting[at.leaf().id] {
		return err
	}
	// After a deletion, pages may merge with their neighbours at any level.
	for level := 1; level <= at.top; level++ {
		for _, dir := range [...]int{-1, 1} {
			if err := v.vetNeighbours(at, level, dir); err != nil {
				return err
			}
		}
	}
	v.deleting[at.leaf().id] = true
	return nil
}

// vetNeighbours vets the pages that the one at level may merge with, in the
// direction dir. A leaf merges once; a branch goes on until it is half full,
// and may lose a key on the way.
func (v *vetter) vetNeighbours(at cursor, level, dir int) error {
	enough := int(v.tree.pageSize)/2 + elementSize + maxKeySize
	for size, count := 0, 0; size <= enough || count <= 3; {
		fork := at.fork(level, dir)
		if fork < 0 {
			return nil
		}
		if err := at.turn(fork, dir); err != nil {
			return err
		}
		if err := v.vetPath(&at); err != nil || level == at.top {
			return err
		}
		size += len(at.path[level].data)
		count += at.path[level].count
	}
	return nil
}

func (v *vetter) vetPath(at *cursor) error {
	for level := range at.top + 1 {
		p := &at.path[level].page
		if _, ok := v.vetted[p.id]; ok {
			continue
		}
		if err := p.checkLayout(); err != nil {
			return err
		}
		v.vetted[p.id] = *p
	}
	return nil
}

// vetLinks makes sure that no vetted page is linked from a second one. When
// bbolt merges branches it would give that page the wrong parent, and lose keys.
func (v *vetter) vetLinks() error {
	if len(v.deleting) == 0 {
		return nil
	}
	links := 0
	for _, p := range v.vetted {
		for i := 0; i < p.count && !p.leaf; i++ {
			if _, ok := v.vetted[p.child(i)]; ok {
				links++
			}
		}
	}
	if links != len(v.vetted)-1 {
		return damage("a page is linked twice")
	}
	return nil
}
