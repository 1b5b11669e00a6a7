package pages

import (
	"bytes"
	"errors"
)

// maxDepth is beyond any real B+tree, as a branch has two children or more.
const maxDepth = 32

// The directions in which a cursor moves, as steps of an index.
const (
	forward  = 1
	backward = -1
)

// A Cursor is a path from the root to a place in a leaf.
type Cursor struct {
	snapshot *Snapshot
	path     [maxDepth]Step
	depth    int // the leaf's index in path
}

// A Step is one page of a cursor's path, and a place in it.
type Step struct {
	page
	index int
}

// ID returns the id of the page.
func (s *Step) ID() uint64 { return s.id }

// Size returns the number of bytes that the page uses.
func (s *Step) Size() int { return len(s.data) }

// Count returns the number of keys in the page.
func (s *Step) Count() int { return s.count }

// Index returns the place among those keys. At the end of a leaf it equals Count.
func (s *Step) Index() int { return s.index }

// Cursor returns a cursor, which has no place until [Cursor.Locate] succeeds.
func (s *Snapshot) Cursor() *Cursor { return &Cursor{snapshot: s} }

// Path returns the steps from the root to the leaf. They change when the cursor moves.
func (c *Cursor) Path() []Step { return c.path[:c.depth+1] }

// Leaf returns the last step of the path.
func (c *Cursor) Leaf() *Step { return &c.path[c.depth] }

// Locate moves to key or, if there is none, to where it would be inserted. A nil
// key is above all others.
//
// If key is not found, Locate checks the keys on both sides of the place, so
// damage has neither hidden it nor misled the search.
func (c *Cursor) Locate(key []byte) (found bool, err error) {
	found, err = c.seek(key)
	if found || err != nil {
		return found, err
	}
	leaf := c.Leaf()
	for i := max(leaf.index-1, 0); i <= leaf.index && i < leaf.count; i++ {
		if _, _, err := leaf.entry(i); err != nil {
			return false, err
		}
	}
	if leaf.index == leaf.count {
		next := *c
		_, err = next.nextLeaf(key)
	}
	return false, err
}

// IsAbove reports whether the cursor is at a key that is above key. At the end of
// a leaf it is at none.
func (c *Cursor) IsAbove(key []byte) bool {
	leaf := c.Leaf()
	return leaf.index < leaf.count && bytes.Compare(leaf.key(leaf.index), key) > 0
}

// seek moves to the first key that is not below key, or to the end of the leaf
// before it. It trusts the keys that it compares.
func (c *Cursor) seek(key []byte) (found bool, err error) {
	c.depth = 0
	step := &c.path[0]
	step.page, err = c.snapshot.rootPage()
	if err != nil {
		return false, err
	}
	for {
		step.index = step.count
		if key != nil {
			step.index = step.search(key)
		}
		found = step.index < step.count && bytes.Equal(step.key(step.index), key)
		if step.leaf {
			return found, nil
		}
		if !found && step.index > 0 {
			step.index-- // the child before begins below key, and so would hold it
		}
		step, err = c.descend(c.depth)
		if err != nil {
			return false, err
		}
		c.depth++
	}
}

// descend follows the branch at level, and returns the child's step.
func (c *Cursor) descend(level int) (*Step, error) {
	parent := &c.path[level]
	if level+1 == maxDepth {
		return nil, Damage("page %d is part of a cycle", parent.id)
	}
	p, err := c.snapshot.childPage(&parent.page, parent.index)
	c.path[level+1] = Step{page: p}
	return &c.path[level+1], err
}

// levelWithSibling returns the nearest level above level whose branch has a further
// child in a direction. It returns -1 at the edge of the B+tree.
func (c *Cursor) levelWithSibling(level, direction int) int {
	for level--; level >= 0; level-- {
		sibling := c.path[level].index + direction
		if 0 <= sibling && sibling < c.path[level].count {
			break
		}
	}
	return level
}

// moveToSibling takes the next child of the branch at level, down to its nearest key.
func (c *Cursor) moveToSibling(level, direction int) error {
	c.path[level].index += direction
	for ; level < c.depth; level++ {
		step, err := c.descend(level)
		if err != nil {
			return err
		}
		wantLeaf := level+1 == c.depth // all leaves are equally deep
		if step.leaf != wantLeaf {
			return Damage("page %d %w", step.id, errMislinked)
		}
		if direction == backward {
			step.index = step.count - 1
		}
	}
	return nil
}

// nextLeaf moves to the next leaf, if there is one. An unreadable leaf that
// starts at or after limit is no error: the caller has no need of it.
func (c *Cursor) nextLeaf(limit []byte) (moved bool, err error) {
	level := c.levelWithSibling(c.depth, forward)
	if level < 0 {
		return false, c.checkLastDepth()
	}
	err = c.moveToSibling(level, forward)
	if err == nil {
		return true, nil
	}
	// A wrong link does not say where the true next leaf starts. A link to a free
	// page counts as wrong, because the next write may reuse that page.
	if errors.Is(err, errMislinked) || errors.Is(err, errFreePage) {
		return false, err
	}
	branch := &c.path[level]
	if limit != nil && bytes.Compare(branch.key(branch.index), limit) >= 0 {
		return false, nil
	}
	return false, err
}

// checkLastDepth makes sure that the last leaf is as deep as the first. If it is
// not, a link has skipped a level, and the keys in it.
func (c *Cursor) checkLastDepth() error {
	first := Cursor{snapshot: c.snapshot}
	_, err := first.seek([]byte{})
	if err == nil && first.depth > c.depth {
		return Damage("page %d %w", c.Leaf().id, errMislinked)
	}
	return nil
}
