package record

import (
	"errors"
	"fmt"

	"github.com/klauspost/compress/s2"

	"github.com/histstore/histstore/internal/limit"
)

// The flags byte that begins every record.
const (
	plain      = 0
	compressed = 1
	unsound    = 2 // a turn has invalid Unicode, so an export must look for it
)

const (
	compressOver = 1024 // shorter text saves too little for the time it takes to read back
	// maxBody bounds what a damaged length can make a reader allocate.
	maxBody = limit.Turn + 1<<20
)

var errMalformed = errors.New("malformed record")

func pack(body []byte) (flags byte, packed []byte) {
	if len(body) > compressOver {
		if packed = s2.Encode(nil, body); len(packed) < len(body)-len(body)/16 {
			return compressed, packed
		}
	}
	return plain, body
}

// unpack returns a body in memory from alloc.
func unpack(flags byte, packed []byte, alloc func(int) []byte) ([]byte, error) {
	switch flags {
	case plain:
		body := alloc(len(packed))
		copy(body, packed)
		return body, nil
	case compressed:
		n, err := s2.DecodedLen(packed)
		if err != nil || n > maxBody {
			return nil, fmt.Errorf("%w: impossible length", errMalformed)
		}
		body, err := s2.Decode(alloc(n), packed)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errMalformed, err)
		}
		return body, nil
	}
	return nil, fmt.Errorf("%w: unknown flags %#x", errMalformed, flags)
}
