package bolt

import (
	"bytes"

	"github.com/histstore/histstore/internal/checksum"
)

// A vetter checks the pages that a commit will make bbolt rewrite, so that a
// write cannot spread damage.
type vetter struct {
	tree     *tree
	vetted   map[uint64]page
	deleting map[uint64]bool // the leaves whose neighbours are vetted too
	growth   growth          // noted on the way
}

func newVetter(t *tree) *vetter {
	return &vetter{tree: t, vetted: map[uint64]page{}, deleting: map[uint64]bool{}, growth: growth{pageSize: int(t.pageSize), added: map[uint64]int{}}}
}

// vetAll vets changes, and names the conversation of any that meets damage.
//
// An append adds keys and rewrites the one after them. Once a page splits just before
// that one, every later append would write two pages. A deletion makes bbolt join a
// small page to its neighbour, so such a key is deleted before it is put.
func (v *vetter) vetAll(cs changes) error {
	at := cursor{tree: v.tree}
	added := false // the change before this one has a new key
	for i := range cs {
		c := &cs[i]
		if leaf := at.leaf(); added && leaf.index < leaf.count && bytes.Compare(c.key, leaf.key(leaf.index)) < 0 {
			v.growth.add(&at, c)
			continue // it goes into the same gap
		}
		found, err := at.locate(c.key)
		if err == nil {
			c.rejoin = added && found && at.leaf().index == 0 && c.key[0] != 0
			if added = !found; added {
				v.growth.add(&at, c)
			}
			err = v.vet(&at, found && (c.stored == nil || c.rejoin))
		}
		if err != nil {
			return inConversation(err, checksum.Conversation(c.key))
		}
	}
	return nil
}

func (v *vetter) vet(at *cursor, deletes bool) error {
	if err := v.vetPath(at); err != nil || !deletes || v.deleting[at.leaf().id] {
		return err
	}
	// After a deletion, pages may merge with their neighbours at any level.
	for level := 1; level <= at.top; level++ {
		for _, dir := range [...]int{-1, 1} {
			if err := v.vetNeighbours(*at, level, dir); err != nil {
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
