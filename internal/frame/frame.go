// Package frame lays out the input of every id and hash.
package frame

import "encoding/binary"

// Append appends one labelled segment. Its length keeps ("a", "bc") apart from ("ab", "c").
func Append[T string | []byte](dst []byte, label string, data T) []byte {
	dst = append(append(dst, label...), 0x00)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(data)))
	return append(append(dst, data...), 0xFF)
}
