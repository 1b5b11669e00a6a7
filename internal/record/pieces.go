package record

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/histstore/histstore/store"
)

// An attachment's record is stored in pieces, after its length. bbolt rewrites a whole leaf when one of its
// keys changes, so a value of megabytes would be written again for the small ones beside it.

// pieceSize leaves room for a key, so that a piece just fills four of bbolt's pages.
const pieceSize = 63 << 10

// PieceKey returns the key of one piece of an attachment. They count from zero.
func PieceKey(id string, hash Hash, n int) []byte {
	return AppendInt(Key(id, Attachments, string(hash[:])), n)
}

// HashIn returns the hash in a key of the table Attachments.
func HashIn(key []byte) (hash Hash) {
	_, _, name := SplitKey(key)
	copy(hash[:], name)
	return hash
}

// Entries returns the writes that store an attachment in a conversation.
func (a *Attachment) Entries(id string) []store.Entry {
	var entries []store.Entry
	for piece := range slices.Chunk(a.stored, pieceSize) {
		entries = append(entries, store.Entry{Key: PieceKey(id, a.Hash, len(entries)), Value: piece})
	}
	return entries
}

// Lost reports whether there is only a reference, and nothing to store.
func (a *Attachment) Lost() bool { return a.stored == nil }

func encodeAttachment(data []byte) []byte {
	flags, packed := pack(data)
	stored := binary.AppendUvarint(make([]byte, 0, binary.MaxVarintLen64+1+len(packed)), uint64(1+len(packed)))
	return append(append(stored, flags), packed...)
}

// Pieces joins the pieces of one attachment after another, in the same memory. The zero value is ready.
type Pieces struct {
	joined []byte
	count  int
}

// Read reads an attachment's pieces, and reports whether there are any. Its error is the store's.
func (p *Pieces) Read(r store.Reader, id string, hash Hash) (found bool, err error) {
	p.joined = p.joined[:0]
	p.count = 0
	const mostPieces = maxBody/pieceSize + 1
	err = r.Scan(store.Range{From: PieceKey(id, hash, 0), To: PieceKey(id, hash, mostPieces)}, func(key, piece []byte) bool {
		found = true
		if LastInt(key) != p.count {
			return false
		}
		if size, _ := binary.Uvarint(piece); p.count == 0 && size <= maxBody {
			p.joined = slices.Grow(p.joined, binary.MaxVarintLen64+int(size))
		}
		p.joined = append(p.joined, piece...)
		p.count++
		return true
	})
	return found, err
}

// Bytes returns the bytes of the attachment that was read last. They are valid until the next is.
func (p *Pieces) Bytes() ([]byte, error) { return decodeAttachment(p.joined) }

// Bytes returns the bytes of an attachment that is not lost.
func (a *Attachment) Bytes() ([]byte, error) { return decodeAttachment(a.stored) }

func decodeAttachment(stored []byte) ([]byte, error) {
	size, n := binary.Uvarint(stored)
	if n <= 0 || size == 0 || size > uint64(len(stored)-n) {
		return nil, errors.New("a piece of it is missing")
	}
	record := stored[n:][:size]
	if record[0] == plain {
		return record[1:], nil
	}
	return unpackRecord(record)
}
