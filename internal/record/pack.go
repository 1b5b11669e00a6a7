package record

import (
	"encoding/binary"
	"fmt"

	"github.com/pierrec/lz4/v4"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
)

// The flags byte that begins every record.
const (
	plain      = 0
	compressed = 1
	unsound    = 2 // a turn has invalid Unicode, so an export must look for it
	objects    = 4 // a turn has calls, and the arguments of each are a JSON object

	knownFlags = compressed | unsound | objects
	// spareFlags are for later releases. Any higher flag is damage, so that stray
	// bytes seldom pass for a newer record.
	spareFlags = 8 | 16
)

const (
	compressOver = 256
	maxRatio     = 255 // of LZ4
	// maxBody bounds what a damaged length can make a reader allocate.
	maxBody = stored.MaxTurnSize + 1<<20
)

// pack compresses with LZ4, which reads back twice as fast as S2 or Snappy. The
// length of the body goes first.
func pack(body []byte) (flags byte, packed []byte) {
	if len(body) <= compressOver {
		return plain, body
	}
	packed = binary.AppendUvarint(jsonx.Buffer(len(body)), uint64(len(body)))
	// A saving of less than an eighth is not worth the time to decompress.
	room := packed[len(packed) : len(body)-len(body)/8]
	n, err := lz4.CompressBlock(body, room, nil)
	if n == 0 || err != nil {
		return plain, body
	}
	return compressed, packed[:len(packed)+n]
}

// unpackRecord returns the body of a record that is only a flags byte and a body.
func unpackRecord(data []byte) ([]byte, error) {
	d := decoder{cursor: cursor{s: jsonx.View(data)}}
	flags := d.flags()
	if d.bad {
		return nil, d.err()
	}
	return unpack(flags, data[1:], func(n int) []byte { return make([]byte, n) })
}

// unpack returns a body in memory from alloc.
func unpack(flags byte, packed []byte, alloc func(int) []byte) ([]byte, error) {
	switch flags {
	case plain:
		body := alloc(len(packed))
		copy(body, packed)
		return body, nil
	case compressed:
		size, n := binary.Uvarint(packed)
		if n <= 0 || size > maxBody || size > maxRatio*uint64(len(packed)) {
			return nil, fmt.Errorf("%w: impossible length", errMalformed)
		}
		body := alloc(int(size))
		got, err := lz4.UncompressBlock(packed[n:], body)
		if err != nil || got != len(body) {
			return nil, fmt.Errorf("%w: it does not decompress", errMalformed)
		}
		return body, nil
	}
	return nil, fmt.Errorf("%w: it cannot have the flags %#x", errMalformed, flags)
}
