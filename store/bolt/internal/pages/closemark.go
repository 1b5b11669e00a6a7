package pages

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
)

// A closeMark vouches for the two things that no checksum of bbolt's or of an
// entry covers: which page is the root, and which pages are free.
//
// It is written on closing, into spare bytes of the older meta page. There a torn
// write does no harm, and the next commit erases it. After a crash there is none.
type closeMark struct {
	root    uint64
	freeSum uint32
}

const closeMarkSize = 24

func closeMarkOffset(m Meta) int64 {
	olderMeta := (m.TxID + 1) % 2
	return int64(olderMeta*m.PageSize + 512)
}

// WriteCloseMark records in file that it was closed cleanly after this commit,
// so that the next [Inspect] can trust the root and the list of free pages. It
// writes nothing if that list is unreadable, or if the commit has a journal.
func (s *Snapshot) WriteCloseMark(file io.WriterAt) error {
	if s.free == nil || s.HasJournal {
		return nil
	}
	mark := closeMark{root: s.root, freeSum: s.free.sum()}
	_, err := file.WriteAt(mark.encode(s.Meta), closeMarkOffset(s.Meta))
	return err
}

func (c closeMark) encode(m Meta) []byte {
	b := make([]byte, 0, closeMarkSize)
	b = binary.LittleEndian.AppendUint64(b, m.TxID)
	b = binary.LittleEndian.AppendUint64(b, c.root)
	b = binary.LittleEndian.AppendUint32(b, c.freeSum)
	return binary.LittleEndian.AppendUint32(b, crc32.Checksum(b, castagnoli))
}

// readCloseMark reports false unless the file has a valid mark for the commit m.
func readCloseMark(file io.ReaderAt, m Meta) (closeMark, bool) {
	b := make([]byte, closeMarkSize)
	if _, err := file.ReadAt(b, closeMarkOffset(m)); err != nil {
		return closeMark{}, false
	}
	mark := closeMark{
		root:    binary.LittleEndian.Uint64(b[8:]),
		freeSum: binary.LittleEndian.Uint32(b[16:]),
	}
	return mark, bytes.Equal(b, mark.encode(m))
}
