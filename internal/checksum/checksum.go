// Package checksum guards stored values against damage.
//
// A back end stores value ‖ CRC32C(key ‖ value) XOR len(key), the sum as four
// little-endian bytes. The key is covered so that a value under a damaged key
// is refused, and its length so that the border between the two cannot move.
package checksum

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"github.com/histstore/histstore/store"
)

// Size is the number of bytes that [Append] adds to a value.
const Size = 4

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func sum(key, value []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value) ^ uint32(len(key))
}

// Append appends value and its checksum to dst.
func Append(dst, key, value []byte) []byte {
	return binary.LittleEndian.AppendUint32(append(dst, value...), sum(key, value))
}

// Verify returns the value within stored, without copying it, or a
// [*store.CorruptError]. An empty value is not nil.
func Verify(key, stored []byte) ([]byte, error) {
	n := len(stored) - Size
	if n < 0 || binary.LittleEndian.Uint32(stored[n:]) != sum(key, stored[:n]) {
		return nil, &store.CorruptError{
			Conversation: Conversation(key),
			Err:          fmt.Errorf("checksum mismatch at key %.80q", string(key)),
		}
	}
	return stored[:n:n], nil
}

// Conversation returns the conversation that key belongs to, or "" if none.
func Conversation(key []byte) string {
	id, _, found := bytes.Cut(key, []byte{0})
	if !found {
		return ""
	}
	return string(id)
}
