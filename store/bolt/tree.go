package bolt

import (
	"bytes"
	"errors"

	"github.com/histstore/histstore/store"
)

// bucketName is the one bucket. Its sequence is the id of the commit that
// wrote it, by which a commit is found when its meta page is lost.
const bucketName = "histstore"

// maxDepth is beyond any real tree, as a branch has two children or more.
const maxDepth = 32

// A tree is the entries of one commit.
//
// It reads the pages itself, because bbolt believes whatever they say: damage
// can make it loop, overflow the stack, or skip keys in silence.
type tree struct {
	image
	meta   meta
	root   uint64 // zero for a tree so small that bbolt keeps it inline
	inline []byte
	free   freelist

	journaled bool // the bucket's sequence has the journalFlag
	journal   journal
}

// findRoot reads the bucket from the page top, and returns its sequence.
func (t *tree) findRoot(top uint64) (uint64, error) {
	const bucketHeaderSize, bucketFlag = 16, 1
	b, err := t.extent(top)
	if err != nil {
		return 0, err
	}
	p, ok := parsePage(top, b)
	if ok && (p.count != 1 || string(p.key(0)) != bucketName) {
		return 0, store.ErrNotDatabase
	}
	if ok && p.leaf && uint64(len(b)) == t.pageSize && u32(p.element(0)) == bucketFlag {
		if _, header := p.raw(0); len(header) >= bucketHeaderSize {
			t.root, t.inline = u64(header), header[bucketHeaderSize:]
			if (t.root == 0) == (len(t.inline) > 0) {
				t.journaled = u64(header[8:])&journalFlag != 0
				return u64(header[8:]) &^ journalFlag, nil
			}
		}
	}
	return 0, damage("page %d, which names the root, is unreadable", top)
}

func (t *tree) rootPage() (page, error) {
	if t.root != 0 {
		p, err := t.page(t.root)
		if err == nil {
			err = t.checkInUse(t.root)
		}
		return p, err
	}
	p, ok := parsePage(0, t.inline)
	if !ok || !p.leaf || len(p.data) != len(t.inline) {
		return page{}, damage("the root is unreadable")
	}
	return p, nil
}

// errMislinked marks the faults in which a branch may be to blame, rather than
// the page that it points to.
var errMislinked = errors.New("does not belong where it is linked")

// errFreePage marks a link to a free page, which may be an outdated copy.
var errFreePage = errors.New("is both linked and free")

func (t *tree) checkInUse(id uint64) error {
	if t.free.has(id) {
		return damage("page %d %w", id, errFreePage)
	}
	return nil
}

// childPage follows element i of a branch, whose key is the child's first.
func (t *tree) childPage(parent *page, i int) (page, error) {
	id, first := parent.child(i), parent.key(i)
	if len(first) == 0 {
		return page{}, damage("page %d %w", id, errMislinked)
	}
	p, err := t.page(id)
	if err != nil {
		return page{}, err
	}
	if !bytes.Equal(p.key(0), first) {
		return page{}, damage("page %d %w", id, errMislinked)
	}
	return p, t.checkInUse(id)
}

// A frame is a place in a page.
type frame struct {
	page
	index int
}

// A cursor is a path from the root to a place in a leaf.
type cursor struct {
	tree *tree
	path [maxDepth]frame
	top  int // the leaf's index in path
}

func (c *cursor) leaf() *frame { return &c.path[c.top] }

// down follows the branch at level, and returns the child's frame.
func (c *cursor) down(level int) (*frame, error) {
	parent := &c.path[level]
	if level+1 == maxDepth {
		return nil, damage("page %d is part of a cycle", parent.id)
	}
	p, err := c.tree.childPage(&parent.page, parent.index)
	c.path[level+1] = frame{page: p}
	return &c.path[level+1], err
}

// seek moves to the first key that is not below key, or to the end of the leaf
// before it. A nil key is above all others.
func (c *cursor) seek(key []byte) (found bool, err error) {
	f := &c.path[0]
	f.page, err = c.tree.rootPage()
	for c.top = 0; err == nil; c.top++ {
		f.index = f.count
		if key != nil {
			f.index = f.search(key)
		}
		found = f.index < f.count && bytes.Equal(f.key(f.index), key)
		if f.leaf {
			return found, nil
		}
		if !found && f.index > 0 {
			f.index--
		}
		if f, err = c.down(c.top); err != nil {
			break
		}
	}
	return false, err
}

// locate is seek with proof: if key is not found, the keys on both sides of
// the place are intact, so damage has neither hidden it nor misled the search.
func (c *cursor) locate(key []byte) (found bool, err error) {
	if found, err = c.seek(key); found || err != nil {
		return found, err
	}
	f := c.leaf()
	for i := max(f.index-1, 0); i <= f.index && i < f.count; i++ {
		if _, _, err := f.intact(i); err != nil {
			return false, err
		}
	}
	if f.index == f.count {
		next := *c
		_, err = next.nextLeaf(key)
	}
	return false, err
}

// fork returns the nearest level above level at which the path can turn in the
// direction dir, which is 1 or -1. It returns -1 at the edge of the tree.
func (c *cursor) fork(level, dir int) int {
	for level--; level >= 0; level-- {
		if i := c.path[level].index + dir; 0 <= i && i < c.path[level].count {
			break
		}
	}
	return level
}

// turn takes the neighbouring branch at level, down to its nearest key.
func (c *cursor) turn(level, dir int) error {
	c.path[level].index += dir
	for ; level < c.top; level++ {
		f, err := c.down(level)
		if err != nil {
			return err
		}
		if f.leaf != (level+1 == c.top) { // all leaves are equally deep
			return damage("page %d %w", f.id, errMislinked)
		}
		if dir < 0 {
			f.index = f.count - 1
		}
	}
	return nil
}

// nextLeaf moves to the next leaf, if there is one. An unreadable leaf that
// starts at or after limit is no error: the caller has no need of it.
func (c *cursor) nextLeaf(limit []byte) (bool, error) {
	level := c.fork(c.top, 1)
	if level < 0 {
		return false, c.checkDepth()
	}
	err := c.turn(level, 1)
	// A link to a free page is as doubtful as any wrong one: the next write may reuse that page.
	badLink := errors.Is(err, errMislinked) || errors.Is(err, errFreePage)
	if f := &c.path[level]; err != nil && limit != nil && !badLink && bytes.Compare(f.key(f.index), limit) >= 0 {
		return false, nil
	}
	return err == nil, err
}

// checkDepth makes sure that the last leaf is as deep as the first. If not, a
// link has skipped a level, and the keys in it.
func (c *cursor) checkDepth() error {
	first := cursor{tree: c.tree}
	if _, err := first.seek([]byte{}); err == nil && first.top > c.top {
		return damage("page %d %w", c.leaf().id, errMislinked)
	}
	return nil
}

// get returns the verified value of key, or nil.
func (t *tree) get(key []byte) ([]byte, error) {
	c := cursor{tree: t}
	if found, err := c.locate(key); !found {
		return nil, err
	}
	key, stored, err := c.leaf().intact(c.leaf().index)
	if err != nil {
		return nil, err
	}
	return decode(key, stored)
}

// A visitor is given an intact key and its stored value.
type visitor func(key, stored []byte) (more bool)

func (t *tree) scan(r store.Range, visit visitor) error {
	if r.Reverse {
		return t.scanDown(r.From, r.To, visit)
	}
	return t.scanUp(r.From, r.To, visit)
}

func (t *tree) scanUp(from, to []byte, visit visitor) error {
	if from == nil {
		from = []byte{}
	}
	c := cursor{tree: t}
	_, err := c.locate(from)
	for more := err == nil; more; more, err = c.nextLeaf(to) {
		for f := c.leaf(); f.index < f.count; f.index++ {
			key, stored, err := f.intact(f.index)
			if err != nil || to != nil && bytes.Compare(key, to) >= 0 || !visit(key, stored) {
				return err
			}
		}
	}
	return err
}

func (t *tree) scanDown(from, to []byte, visit visitor) error {
	c := cursor{tree: t}
	if _, err := c.locate(to); err != nil {
		return err
	}
	c.leaf().index--
	for {
		for f := c.leaf(); f.index >= 0; f.index-- {
			key, stored, err := f.intact(f.index)
			if err != nil || bytes.Compare(key, from) < 0 || !visit(key, stored) {
				return err
			}
		}
		level := c.fork(c.top, -1)
		if level < 0 {
			return nil
		}
		if err := c.turn(level, -1); err != nil {
			return err
		}
	}
}
