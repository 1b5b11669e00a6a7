package ident

import "encoding/binary"

// AppendSegment appends one labelled input of an id or a hash. Its length keeps
// ("a", "bc") apart from ("ab", "c").
func AppendSegment[T string | []byte](dst []byte, label string, data T) []byte {
	dst = append(dst, label...)
	dst = append(dst, 0x00)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(data)))
	dst = append(dst, data...)
	return append(dst, 0xFF)
}
