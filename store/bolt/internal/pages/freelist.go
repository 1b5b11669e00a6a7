package pages

import (
	"hash/crc32"
	"sort"
)

// A freelist is the ids of the free pages, ascending, eight bytes each. It is
// nil if they are unknown.
type freelist []byte

func (f freelist) len() int        { return len(f) / 8 }
func (f freelist) id(i int) uint64 { return u64(f[i*8:]) }
func (f freelist) sum() uint32     { return crc32.Checksum(f, castagnoli) }

func (f freelist) has(id uint64) bool {
	i := sort.Search(f.len(), func(i int) bool { return f.id(i) >= id })
	return i < f.len() && f.id(i) == id
}

// freelist reads the list at a page. Its checks take constant time.
func (m image) freelist(id uint64) (freelist, error) {
	b, err := m.extent(id)
	if err != nil {
		return nil, Damage("the list of free pages, at page %d, is unreadable", id)
	}
	count := u16(b[10:])
	ids := b[headerSize:]
	if count == 0xFFFF { // the count did not fit the header, and comes before the ids
		count = u64(ids)
		ids = ids[8:]
	}
	// bbolt allocates the list's pages while the list still includes them, so it
	// may leave room for that many more ids.
	ownPages := uint64(len(b)) / m.pageSize
	mostPages := (headerSize+8*(count+ownPages+1))/m.pageSize + 1
	if u16(b[8:]) != kindFreelist || count > uint64(len(ids))/8 || ownPages > mostPages {
		return nil, Damage("the list of free pages, at page %d, has a bad header", id)
	}
	return freelist(ids[:count*8]), nil
}

func (f freelist) checkOrder(highWater uint64) error {
	previous := uint64(firstDataPage - 1)
	for i := range f.len() {
		if f.id(i) <= previous || f.id(i) >= highWater {
			return Damage("entry %d of the list of free pages is out of order", i)
		}
		previous = f.id(i)
	}
	return nil
}

// RequireFreelist fails if the list of free pages is unreadable. Reads can do
// without it, and writes cannot.
func (s *Snapshot) RequireFreelist() error {
	if s.free == nil {
		return Damage("the list of free pages is unreadable")
	}
	return nil
}

// AuditFreelist makes sure that bbolt will not write over a page in use. It is
// for a file with no close mark, whose list of free pages has no checksum.
//
// An id that was damaged and is still in order begins or ends a run of
// consecutive ids, so only those are examined.
func (s *Snapshot) AuditFreelist() error {
	free := s.free
	// This copy follows links without asking the list, which is what is in doubt.
	byLinks := *s
	byLinks.free = nil
	for i := range free.len() {
		id := free.id(i)
		insideRun := i > 0 && i+1 < free.len() && free.id(i+1)-free.id(i-1) == 2
		if !insideRun && byLinks.uses(id) {
			return Damage("page %d %w", id, errFreePage)
		}
	}
	return nil
}

// uses reports whether id is a page of the commit, or the overflow of one.
func (s *Snapshot) uses(id uint64) bool {
	for start := id; start >= firstDataPage; start-- {
		if u64(s.data[start*s.pageSize:]) != start {
			continue // it has no header, so it may be the overflow of an earlier page
		}
		b, err := s.extent(start)
		if err != nil || start+uint64(len(b))/s.pageSize <= id {
			return false
		}
		return start == s.Meta.Buckets || start == s.Meta.Freelist || s.links(start)
	}
	return false
}

// links reports whether the page id is on the path to its own first key.
func (s *Snapshot) links(id uint64) bool {
	p, err := s.page(id)
	if err != nil {
		return false
	}
	c := Cursor{snapshot: s}
	_, _ = c.seek(p.key(0)) // after an error, the path is still good as far as it goes
	for _, step := range c.Path() {
		if step.id == id {
			return true
		}
	}
	return false
}
