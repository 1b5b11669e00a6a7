package pages

import (
	"bytes"
	"encoding/binary"
)

// The layout of a page in bbolt's format 2, in the machine's byte order:
//
//	header          id u64, kind u16, count u16, overflow u32
//	leaf element    flags u32, offset u32, key size u32, value size u32
//	branch element  offset u32, key size u32, child u64
//
// Keys and values follow the elements with no gaps. An offset counts from its
// element. Overflow is the number of further pages that the page runs on into.
const (
	headerSize  = 16
	elementSize = 16

	kindBranch   = 0x01
	kindLeaf     = 0x02
	kindFreelist = 0x10

	// firstDataPage is the first page after the two meta pages.
	firstDataPage = 2
)

func u16(b []byte) uint64 { return uint64(binary.NativeEndian.Uint16(b)) }
func u32(b []byte) uint64 { return uint64(binary.NativeEndian.Uint32(b)) }
func u64(b []byte) uint64 { return binary.NativeEndian.Uint64(b) }

// An image is the bytes of a database file.
type image struct {
	data     []byte
	pageSize uint64
}

func (m image) pageCount() uint64 { return uint64(len(m.data)) / m.pageSize }

// extent returns the bytes of a page with its overflow, if its header is plausible.
func (m image) extent(id uint64) ([]byte, error) {
	if id >= m.pageCount() {
		return nil, Damage("page %d is beyond the end of the file", id)
	}
	b := m.data[id*m.pageSize:]
	overflow := u32(b[12:])
	size := (overflow + 1) * m.pageSize
	if id < firstDataPage || u64(b) != id || size > uint64(len(b)) {
		return nil, badHeader(id)
	}
	return b[:size], nil
}

// page returns a branch or a leaf. Its checks take constant time.
func (m image) page(id uint64) (page, error) {
	b, err := m.extent(id)
	if err != nil {
		return page{}, err
	}
	p, ok := parsePage(id, b)
	unused := uint64(len(b) - len(p.data))
	if !ok || p.count == 0 || unused >= m.pageSize {
		return page{}, badHeader(id)
	}
	return p, nil
}

func badHeader(id uint64) error { return Damage("page %d has a bad header", id) }

// A page is a node of the B+tree. No method reads outside data.
type page struct {
	id    uint64
	data  []byte
	count int
	leaf  bool
}

// parsePage cuts b down to the bytes that its elements use.
func parsePage(id uint64, b []byte) (page, bool) {
	if len(b) < headerSize {
		return page{}, false
	}
	kind := u16(b[8:])
	if kind != kindLeaf && kind != kindBranch {
		return page{}, false
	}
	p := page{id: id, data: b, count: int(u16(b[10:])), leaf: kind == kindLeaf}
	elementsEnd := uint64(headerSize + p.count*elementSize)
	if elementsEnd > uint64(len(b)) {
		return page{}, false
	}
	start, end := elementsEnd, elementsEnd
	if p.count > 0 {
		start, _, _ = p.span(0)
		_, _, end = p.span(p.count - 1)
	}
	if start != elementsEnd || end < elementsEnd || end > uint64(len(b)) {
		return page{}, false
	}
	p.data = b[:end]
	return p, true
}

func (p *page) element(i int) []byte { return p.data[headerSize+i*elementSize:][:elementSize] }

// span returns where element i says that its key starts, its value starts and
// its value ends.
func (p *page) span(i int) (keyStart, valueStart, end uint64) {
	e := p.element(i)
	at := uint64(headerSize + i*elementSize)
	if !p.leaf {
		keyStart = at + u32(e)
		end = keyStart + u32(e[4:])
		return keyStart, end, end
	}
	keyStart = at + u32(e[4:])
	valueStart = keyStart + u32(e[8:])
	return keyStart, valueStart, valueStart + u32(e[12:])
}

// flags returns the flags of element i of a leaf.
func (p *page) flags(i int) uint64 { return u32(p.element(i)) }

// child returns the page that element i of a branch links.
func (p *page) child(i int) uint64 { return u64(p.element(i)[8:]) }

// raw returns the key and stored value of element i unchecked, or nil if they
// are out of bounds.
func (p *page) raw(i int) (key, stored []byte) {
	keyStart, valueStart, end := p.span(i)
	if end > uint64(len(p.data)) || valueStart-keyStart > MaxKeySize {
		return nil, nil
	}
	return p.data[keyStart:valueStart:valueStart], p.data[valueStart:end:end]
}

func (p *page) key(i int) []byte {
	key, _ := p.raw(i)
	return key
}

// adjoins reports whether element i starts where the one before it ends.
func (p *page) adjoins(i int) bool {
	if i == 0 {
		return true // parsePage has checked where the first one starts
	}
	_, _, end := p.span(i - 1)
	start, _, _ := p.span(i)
	return start == end
}

// search returns the index of the first key that is not below key.
func (p *page) search(key []byte) int {
	low, high := 0, p.count
	for low < high {
		mid := (low + high) / 2
		if bytes.Compare(p.key(mid), key) < 0 {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low
}

// entry returns element i of a leaf if its key, at least, is as written.
func (p *page) entry(i int) (key, stored []byte, err error) {
	key, stored = p.raw(i)
	// An offset can be damaged so as to point at another, valid entry.
	inPlace := p.adjoins(i) || i+1 < p.count && p.adjoins(i+1)
	if !inPlace || !KeyMatches(key, stored) {
		return nil, nil, p.badKey(i)
	}
	return key, stored, nil
}

func (p *page) badKey(i int) error { return Damage("key %d of page %d is unreadable", i, p.id) }

// checkLayout examines all that bbolt takes on trust when it rewrites p.
func (p *page) checkLayout() error {
	var previous []byte
	for i := range p.count {
		key, stored := p.raw(i)
		if !p.adjoins(i) || bytes.Compare(previous, key) >= 0 {
			return p.badKey(i)
		}
		if p.leaf && (p.flags(i) != 0 || !KeyMatches(key, stored)) {
			return p.badKey(i)
		}
		previous = key
	}
	return nil
}
