package pages

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/histstore/histstore/internal/checksum"
)

// MaxKeySize is the size of the longest key. A page that claims a longer one is damaged.
const MaxKeySize = 4096

const keySumSize = 2

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Encode returns the stored form of a value: a checksum of the key alone, the
// value, and a checksum of both.
//
// The first checksum tells a damaged key from a damaged value. The key may have
// been any key nearby, while the value concerns one conversation only.
func Encode(key, value []byte) []byte {
	stored := make([]byte, keySumSize, keySumSize+len(value)+checksum.Size)
	binary.LittleEndian.PutUint16(stored, keySum(key))
	return checksum.Append(stored, key, value)
}

// Decode verifies a stored value and returns the value within it, without
// copying. [KeyMatches] must hold, as it does for every entry that this package returns.
func Decode(key, stored []byte) ([]byte, error) {
	return checksum.Verify(key, stored[keySumSize:])
}

// KeyMatches reports whether stored begins with the checksum of key.
func KeyMatches(key, stored []byte) bool {
	return len(key) > 0 && len(stored) >= keySumSize && binary.LittleEndian.Uint16(stored) == keySum(key)
}

func keySum(key []byte) uint16 { return uint16(crc32.Checksum(key, castagnoli)) }

// EntrySize returns the bytes that an entry takes in a leaf. With a nil stored
// value, it returns the bytes that the key takes in a branch.
func EntrySize(key, stored []byte) int { return elementSize + len(key) + len(stored) }
