package bolt

import (
	"encoding/binary"
	"hash/crc32"
	"hash/fnv"
	"io"
	"sort"
)

// A meta describes one commit. Pages 0 and 1 hold those of the last two.
type meta struct {
	pageSize  uint64
	top       uint64 // the page that lists the buckets
	freelist  uint64
	highWater uint64 // the number of pages in use or free
	txid      uint64
}

const (
	metaMagic   = 0xED0CDAED
	metaVersion = 2
	metaSize    = 64

	minPageSize = 4 << 10
	maxPageSize = 64 << 10
)

func readMeta(r io.ReaderAt, offset uint64) (meta, bool) {
	b := make([]byte, metaSize)
	if _, err := r.ReadAt(b, int64(offset+headerSize)); err != nil {
		return meta{}, false
	}
	sum := fnv.New64a()
	sum.Write(b[:56])
	m := meta{pageSize: u32(b[8:]), top: u64(b[16:]), freelist: u64(b[32:]), highWater: u64(b[40:]), txid: u64(b[48:])}
	return m, u32(b) == metaMagic && u32(b[4:]) == metaVersion && u64(b[56:]) == sum.Sum64() &&
		minPageSize <= m.pageSize && m.pageSize <= maxPageSize
}

// newestMeta returns the newest valid meta, and how many of the two are valid.
func newestMeta(r io.ReaderAt, pageSize uint64) (newest meta, valid int) {
	for id := range uint64(2) {
		if m, ok := readMeta(r, id*pageSize); ok && m.pageSize == pageSize {
			valid++
			if m.txid >= newest.txid {
				newest = m
			}
		}
	}
	return newest, valid
}

// A freelist is the ids of the free pages, ascending, eight bytes each. It is
// nil if they are unknown.
type freelist []byte

func (f freelist) len() int        { return len(f) / 8 }
func (f freelist) id(i int) uint64 { return u64(f[i*8:]) }

func (f freelist) has(id uint64) bool {
	i := sort.Search(f.len(), func(i int) bool { return f.id(i) >= id })
	return i < f.len() && f.id(i) == id
}

func (m image) freelist(id uint64) (freelist, error) {
	b, err := m.extent(id)
	if err != nil {
		return nil, damage("the list of free pages, at page %d, is unreadable", id)
	}
	count, ids := u16(b[10:]), b[headerSize:]
	if count == 0xFFFF {
		count, ids = u64(ids), ids[8:]
	}
	// bbolt sizes the list before it takes the list's own pages off it.
	pages := uint64(len(b)) / m.pageSize
	if u16(b[8:]) != kindFreelist || count > uint64(len(ids))/8 || pages > (headerSize+8*(count+pages+1))/m.pageSize+1 {
		return nil, damage("the list of free pages, at page %d, has a bad header", id)
	}
	return freelist(ids[:count*8]), nil
}

func (f freelist) checkOrder(highWater uint64) error {
	previous := uint64(1)
	for i := range f.len() {
		if f.id(i) <= previous || f.id(i) >= highWater {
			return damage("entry %d of the list of free pages is out of order", i)
		}
		previous = f.id(i)
	}
	return nil
}

// A seal vouches for the two things that no checksum of bbolt's or of an entry
// covers: where the tree starts, and which pages are free. It is written on
// closing, into spare bytes of the older meta page, where a torn write does no
// harm and the next commit erases it. After a crash there is none.
type seal struct {
	root    uint64
	freeSum uint32
}

const sealSize = 24

func sealOffset(m meta) uint64 { return (m.txid+1)%2*m.pageSize + 512 }

func (f freelist) sum() uint32 { return crc32.Checksum(f, castagnoli) }

func (s seal) encode(m meta) []byte {
	b := binary.LittleEndian.AppendUint64(make([]byte, 0, sealSize), m.txid)
	b = binary.LittleEndian.AppendUint64(b, s.root)
	b = binary.LittleEndian.AppendUint32(b, s.freeSum)
	return binary.LittleEndian.AppendUint32(b, crc32.Checksum(b, castagnoli))
}

func readSeal(r io.ReaderAt, m meta) (seal, bool) {
	b := make([]byte, sealSize)
	_, err := r.ReadAt(b, int64(sealOffset(m)))
	s := seal{root: binary.LittleEndian.Uint64(b[8:]), freeSum: binary.LittleEndian.Uint32(b[16:])}
	return s, err == nil && string(b) == string(s.encode(m))
}
