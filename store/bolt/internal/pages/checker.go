package pages

// A Checker examines the pages that one commit will make bbolt rewrite, so that
// the commit cannot spread damage. Its zero value is ready for use.
//
// Call CheckPut or CheckDelete for each change, and then CheckLinks.
type Checker struct {
	checked map[uint64]page
	// deletedFrom has the leaves whose neighbours are checked too.
	deletedFrom map[uint64]bool
}

// CheckPut examines the pages that a put at the cursor rewrites: those of its path.
func (k *Checker) CheckPut(at *Cursor) error {
	if k.checked == nil {
		k.checked = map[uint64]page{}
	}
	for level := range at.Path() {
		p := &at.path[level].page
		if _, done := k.checked[p.id]; done {
			continue
		}
		if err := p.checkLayout(); err != nil {
			return err
		}
		k.checked[p.id] = *p
	}
	return nil
}

// CheckDelete examines the pages that deleting the key at the cursor may rewrite.
// Besides the path, those are its neighbours at every level, with which bbolt
// merges a page that has become too small.
func (k *Checker) CheckDelete(at *Cursor) error {
	if err := k.CheckPut(at); err != nil {
		return err
	}
	if k.deletedFrom[at.Leaf().id] {
		return nil
	}
	for level := 1; level <= at.depth; level++ {
		for _, direction := range [...]int{backward, forward} {
			if err := k.checkNeighbours(*at, level, direction); err != nil {
				return err
			}
		}
	}
	if k.deletedFrom == nil {
		k.deletedFrom = map[uint64]bool{}
	}
	k.deletedFrom[at.Leaf().id] = true
	return nil
}

// checkNeighbours examines the pages that the one at level may merge with, in one
// direction. A leaf merges once. A branch goes on merging until it is half full
// and has enough keys, and it may lose a key on the way.
func (k *Checker) checkNeighbours(at Cursor, level, direction int) error {
	const enoughKeys = 3
	enoughBytes := int(at.snapshot.pageSize)/2 + elementSize + MaxKeySize
	var size, keys int
	for size <= enoughBytes || keys <= enoughKeys {
		above := at.levelWithSibling(level, direction)
		if above < 0 {
			return nil
		}
		if err := at.moveToSibling(above, direction); err != nil {
			return err
		}
		if err := k.CheckPut(&at); err != nil {
			return err
		}
		if level == at.depth {
			return nil
		}
		size += at.path[level].Size()
		keys += at.path[level].count
	}
	return nil
}

// CheckLinks makes sure that no examined page is linked twice. When bbolt merges
// branches it would give such a page the wrong parent, and lose keys.
func (k *Checker) CheckLinks() error {
	if len(k.deletedFrom) == 0 {
		return nil // nothing will merge
	}
	links := 0
	for _, p := range k.checked {
		if p.leaf {
			continue
		}
		for i := range p.count {
			if _, ok := k.checked[p.child(i)]; ok {
				links++
			}
		}
	}
	// Each page but the root has one link.
	if links != len(k.checked)-1 {
		return Damage("a page is linked twice")
	}
	return nil
}
