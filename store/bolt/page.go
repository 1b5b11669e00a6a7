package bolt

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"github.com/histstore/histstore/internal/checksum"
	"github.com/histstore/histstore/store"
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
)

func u16(b []byte) uint64 { return uint64(binary.NativeEndian.Uint16(b)) }
func u32(b []byte) uint64 { return uint64(binary.NativeEndian.Uint32(b)) }
func u64(b []byte) uint64 { return binary.NativeEndian.Uint64(b) }

func damage(format string, args ...any) *store.CorruptError {
	return &store.CorruptError{Err: fmt.Errorf(format, args...)}
}

// An image is the bytes of a database file.
type image struct {
	data     []byte
	pageSize uint64
}

func (m image) pages() uint64 { return uint64(len(m.data)) / m.pageSize }

// extent returns the page id with its overflow, if its header is plausible.
func (m image) extent(id uint64) ([]byte, error) {
	if id >= m.pages() {
		return nil, damage("page %d is beyond the end of the file", id)
	}
	b := m.data[id*m.pageSize:]
	size := (u32(b[12:]) + 1) * m.pageSize
	if id < 2 || u64(b) != id || size > uint64(len(b)) {
		return nil, damage("page %d has a bad header", id)
	}
	return b[:size], nil
}

// page returns the branch or leaf id. Its checks take constant time.
func (m image) page(id uint64) (page, error) {
	b, err := m.extent(id)
	if err != nil {
		return page{}, err
	}
	p, ok := parsePage(id, b)
	if !ok || p.count == 0 || uint64(len(b)-len(p.data)) >= m.pageSize {
		return page{}, damage("page %d has a bad header", id)
	}
	return p, nil
}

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
	p := page{id: id, data: b, count: int(u16(b[10:])), leaf: kind == kindLeaf}
	table := uint64(headerSize + p.count*elementSize)
	if kind != kindLeaf && kind != kindBranch || table > uint64(len(b)) {
		return page{}, false
	}
	start, end := table, table
	if p.count > 0 {
		start, _, _ = p.span(0)
		_, _, end = p.span(p.count - 1)
	}
	if start != table || end < table || end > uint64(len(b)) {
		return page{}, false
	}
	p.data = b[:end]
	return p, true
}

func (p *page) element(i int) []byte { return p.data[headerSize+i*elementSize:][:elementSize] }

// span returns where element i says that its key starts, its value starts and
// its value ends.
func (p *page) span(i int) (start, middle, end uint64) {
	e, at := p.element(i), uint64(headerSize+i*elementSize)
	if !p.leaf {
		start = at + u32(e)
		return start, start + u32(e[4:]), start + u32(e[4:])
	}
	start = at + u32(e[4:])
	middle = start + u32(e[8:])
	return start, middle, middle + u32(e[12:])
}

func (p *page) child(i int) uint64 { return u64(p.element(i)[8:]) }

// raw returns the key and stored value of element i, or nil if they are out
// of bounds.
func (p *page) raw(i int) (key, stored []byte) {
	start, middle, end := p.span(i)
	if end > uint64(len(p.data)) || middle-start > maxKeySize {
		return nil, nil
	}
	return p.data[start:middle:middle], p.data[middle:end:end]
}

func (p *page) key(i int) []byte {
	key, _ := p.raw(i)
	return key
}

// adjoins reports whether element i starts where the one before it ends.
func (p *page) adjoins(i int) bool {
	if i == 0 {
		return true // parsePage saw to that
	}
	_, _, end := p.span(i - 1)
	start, _, _ := p.span(i)
	return start == end
}

// search returns the index of the first key that is not below key.
func (p *page) search(key []byte) int {
	low, high := 0, p.count
	for low < high {
		if mid := (low + high) / 2; bytes.Compare(p.key(mid), key) < 0 {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low
}

// intact returns element i of a leaf if its key, at least, is as written.
func (p *page) intact(i int) (key, stored []byte, err error) {
	key, stored = p.raw(i)
	// An offset can be damaged so as to point at another, valid entry.
	placed := p.adjoins(i) || i+1 < p.count && p.adjoins(i+1)
	if !placed || !keyMatches(key, stored) {
		return nil, nil, p.badKey(i)
	}
	return key, stored, nil
}

func (p *page) badKey(i int) error { return damage("key %d of page %d is unreadable", i, p.id) }

// checkLayout examines all that bbolt takes on trust when it rewrites p.
func (p *page) checkLayout() error {
	var previous []byte
	for i := range p.count {
		key, stored := p.raw(i)
		ok := p.adjoins(i) && bytes.Compare(previous, key) < 0
		if !ok || p.leaf && (u32(p.element(i)) != 0 || !keyMatches(key, stored)) {
			return p.badKey(i)
		}
		previous = key
	}
	return nil
}

// A stored value is a sum of its key alone, then the value and its checksum.
// The first tells a damaged key, which may have been any key nearby, from a
// damaged value, which concerns one conversation only.
const keySumSize = 2

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func keySum(key []byte) uint16 { return uint16(crc32.Checksum(key, castagnoli)) }

func keyMatches(key, stored []byte) bool {
	return len(key) > 0 && len(stored) >= keySumSize && binary.LittleEndian.Uint16(stored) == keySum(key)
}

func encode(key, value []byte) []byte {
	stored := make([]byte, keySumSize, keySumSize+len(value)+checksum.Size)
	binary.LittleEndian.PutUint16(stored, keySum(key))
	return checksum.Append(stored, key, value)
}

func decode(key, stored []byte) ([]byte, error) { return checksum.Verify(key, stored[keySumSize:]) }
