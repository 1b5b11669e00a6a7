package pages

import (
	"bytes"
	"errors"

	"github.com/histstore/histstore/store"
)

// BucketName is the name of the one bucket.
const BucketName = "histstore"

const (
	// A bucket is an element with this flag. Its value is a header (root u64,
	// sequence u64), which is followed by the root page itself if that is inline.
	bucketFlag       = 1
	bucketHeaderSize = 16

	journalFlag = 1 << 63
)

// Sequence returns what a commit must store as the bucket's sequence: its own id,
// by which it is found if its meta page is lost, and whether it has a journal.
func Sequence(txID uint64, hasJournal bool) uint64 {
	if hasJournal {
		return txID | journalFlag
	}
	return txID
}

// A Snapshot is the B+tree of one commit. It is safe for concurrent use.
type Snapshot struct {
	Meta       Meta
	HasJournal bool // as given to [Sequence]

	image
	root   uint64 // zero for a B+tree so small that bbolt keeps it inline
	inline []byte
	free   freelist
}

// Open returns the commit m of the file whose bytes are data. It takes constant time.
func Open(data []byte, m Meta) (Snapshot, error) {
	s := Snapshot{Meta: m, image: image{data: data, pageSize: m.PageSize}}
	s.free, _ = s.freelist(m.Freelist) // see RequireFreelist
	_, err := s.readBucket(m.Buckets)
	if errors.Is(err, store.ErrNotDatabase) {
		err = wrongRoot(m)
	}
	return s, err
}

// Bytes returns the bytes of the file that the snapshot reads.
func (s *Snapshot) Bytes() []byte { return s.data }

// In returns the same commit in data, which is a copy of [Snapshot.Bytes].
// The result does not refer to the original's memory.
func (s *Snapshot) In(data []byte) Snapshot {
	moved := *s
	moved.data = data
	moved.inline = bytes.Clone(s.inline)
	moved.free = bytes.Clone(s.free)
	return moved
}

func wrongRoot(m Meta) error { return Damage("page %d names the wrong root", m.Buckets) }

// readBucket takes the root from the page that lists the buckets, and returns the
// id of the commit that wrote that page.
func (s *Snapshot) readBucket(id uint64) (txID uint64, err error) {
	b, err := s.extent(id)
	if err != nil {
		return 0, err
	}
	p, ok := parsePage(id, b)
	if !ok {
		return 0, unreadableBucket(id)
	}
	if p.count != 1 || string(p.key(0)) != BucketName {
		return 0, store.ErrNotDatabase
	}
	_, value := p.raw(0)
	isBucket := p.leaf && p.flags(0) == bucketFlag && len(value) >= bucketHeaderSize
	if !isBucket || uint64(len(b)) != s.pageSize {
		return 0, unreadableBucket(id)
	}
	root := u64(value)
	sequence := u64(value[8:])
	inline := value[bucketHeaderSize:]
	if (root == 0) != (len(inline) > 0) {
		return 0, unreadableBucket(id)
	}
	s.root = root
	s.inline = inline
	s.HasJournal = sequence&journalFlag != 0
	return sequence &^ journalFlag, nil
}

func unreadableBucket(id uint64) error {
	return Damage("page %d, which names the root, is unreadable", id)
}

// rootPage returns the root. If it is on the list of free pages, it comes with an error.
func (s *Snapshot) rootPage() (page, error) {
	if s.root == 0 {
		p, ok := parsePage(0, s.inline)
		if !ok || !p.leaf || len(p.data) != len(s.inline) {
			return page{}, Damage("the root is unreadable")
		}
		return p, nil
	}
	p, err := s.page(s.root)
	if err != nil {
		return page{}, err
	}
	return p, s.checkInUse(s.root)
}

// childPage follows element i of a branch, whose key is the child's first. If the
// child is on the list of free pages, it comes with an error.
func (s *Snapshot) childPage(parent *page, i int) (page, error) {
	id := parent.child(i)
	firstKey := parent.key(i)
	if len(firstKey) == 0 {
		return page{}, Damage("page %d %w", id, errMislinked)
	}
	p, err := s.page(id)
	if err != nil {
		return page{}, err
	}
	if !bytes.Equal(p.key(0), firstKey) {
		return page{}, Damage("page %d %w", id, errMislinked)
	}
	return p, s.checkInUse(id)
}

func (s *Snapshot) checkInUse(id uint64) error {
	if s.free.has(id) {
		return Damage("page %d %w", id, errFreePage)
	}
	return nil
}

// Get returns the verified value of key, or nil if there is none.
func (s *Snapshot) Get(key []byte) ([]byte, error) {
	c := Cursor{snapshot: s}
	found, err := c.Locate(key)
	if !found {
		return nil, err
	}
	leaf := c.Leaf()
	key, stored, err := leaf.entry(leaf.index)
	if err != nil {
		return nil, err
	}
	return Decode(key, stored)
}

// A Visitor is given a verified key and its stored value, which is yet to pass [Decode].
type Visitor func(key, stored []byte) (more bool)

// Scan visits the entries in a range. It leaves the range's Limit to the visitor.
func (s *Snapshot) Scan(keys store.Range, visit Visitor) error {
	if keys.Reverse {
		return s.scanBackward(keys.From, keys.To, visit)
	}
	return s.scanForward(keys.From, keys.To, visit)
}

func (s *Snapshot) scanForward(from, to []byte, visit Visitor) error {
	if from == nil {
		from = []byte{} // to a cursor, nil is above all keys
	}
	c := Cursor{snapshot: s}
	if _, err := c.Locate(from); err != nil {
		return err
	}
	for {
		for leaf := c.Leaf(); leaf.index < leaf.count; leaf.index++ {
			key, stored, err := leaf.entry(leaf.index)
			if err != nil {
				return err
			}
			pastEnd := to != nil && bytes.Compare(key, to) >= 0
			if pastEnd || !visit(key, stored) {
				return nil
			}
		}
		more, err := c.nextLeaf(to)
		if !more {
			return err
		}
	}
}

func (s *Snapshot) scanBackward(from, to []byte, visit Visitor) error {
	c := Cursor{snapshot: s}
	if _, err := c.Locate(to); err != nil {
		return err
	}
	c.Leaf().index--
	for {
		for leaf := c.Leaf(); leaf.index >= 0; leaf.index-- {
			key, stored, err := leaf.entry(leaf.index)
			if err != nil {
				return err
			}
			if bytes.Compare(key, from) < 0 || !visit(key, stored) {
				return nil
			}
		}
		level := c.levelWithSibling(c.depth, backward)
		if level < 0 {
			return nil
		}
		if err := c.moveToSibling(level, backward); err != nil {
			return err
		}
	}
}
