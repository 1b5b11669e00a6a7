package bolt

import (
	"encoding/binary"

	"github.com/histstore/histstore/store/bolt/internal/pages"
)

// The tests read bbolt's layout by themselves, to choose which bytes to damage.
const (
	pageSize    = pages.NewPageSize
	headerSize  = 16
	elementSize = 16
)

func pageOf(data []byte, id uint64) []byte { return data[id*pageSize:][:pageSize] }

// A rawPage is a page of an undamaged file.
type rawPage struct {
	id    uint64
	count int
	data  []byte // from the page to the end of the file
}

func rawPageAt(file []byte, id uint64) rawPage {
	data := file[id*pageSize:]
	return rawPage{id: id, count: int(binary.NativeEndian.Uint16(data[10:])), data: data}
}

func (p rawPage) u32(at int) int    { return int(binary.NativeEndian.Uint32(p.data[at:])) }
func (p rawPage) u64(at int) uint64 { return binary.NativeEndian.Uint64(p.data[at:]) }

func (p rawPage) isLeaf() bool {
	return p.u64(0) == p.id && binary.NativeEndian.Uint16(p.data[8:]) == 0x02
}

func elementAt(i int) int { return headerSize + i*elementSize }

// keySpan returns where key i starts and ends. In a leaf, its value follows.
func (p rawPage) keySpan(i int) (start, end int) {
	fields := elementAt(i)
	if p.isLeaf() {
		fields += 4 // the flags come first
	}
	start = elementAt(i) + p.u32(fields)
	return start, start + p.u32(fields+4)
}

func (p rawPage) key(i int) []byte {
	start, end := p.keySpan(i)
	return p.data[start:end]
}

func (p rawPage) child(i int) uint64 { return p.u64(elementAt(i) + 8) }

// freeIDs reads p as the list of free pages.
func (p rawPage) freeIDs() []uint64 {
	ids := make([]uint64, p.count)
	for i := range ids {
		ids[i] = p.u64(headerSize + 8*i)
	}
	return ids
}

func locate(s *snapshot, key []byte) *pages.Cursor {
	at := s.Cursor()
	must(at.Locate(key))
	return at
}

func rootOf(s *snapshot) uint64             { return locate(s, nil).Path()[0].ID() }
func leafOf(s *snapshot, key []byte) uint64 { return locate(s, key).Leaf().ID() }
