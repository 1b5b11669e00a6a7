package record

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/histstore/histstore/internal/limit"
	"github.com/histstore/histstore/internal/pairing"
)

// Header holds all that an append or a listing needs, so that neither reads turns.
type Header struct {
	Owner    string            `msgpack:"1,omitempty"`
	Title    string            `msgpack:"2,omitempty"`
	Metadata map[string]string `msgpack:"3,omitempty"`
	Parent   string            `msgpack:"4,omitempty"`
	Created  time.Time         `msgpack:"5"`
	Updated  time.Time         `msgpack:"6"`
	Listed   int64             `msgpack:"7"` // the time in its list keys, in microseconds

	Born       uint64 `msgpack:"8"` // the first epoch, which tells it from a deleted namesake
	Epoch      uint64 `msgpack:"9"` // changes whenever the live branch does, other than by growing
	Redactions int    `msgpack:"10,omitempty"`

	Last  int            `msgpack:"11"` // the highest seq
	Head  int            `msgpack:"12"`
	Tip   Link           `msgpack:"13"`           // the head's
	Open  []pairing.Call `msgpack:"14,omitempty"` // the newest of the Tip.Open unanswered calls
	Usage [5]int         `msgpack:"15"`

	// Minted keys follow from their seqs, so they are indexed only once a caller's key could be one.
	Indexed   int  `msgpack:"16,omitempty"` // every key up to this seq is in the index
	Lookalike bool `msgpack:"17,omitempty"` // some caller's key has the shape of a minted one

	ImportedHead int `msgpack:"18,omitempty"` // where the last import left the head
}

// Link is what a turn knows of the branch that ends in it, so that any turn can
// be continued, or a window cut, without reading back to the start.
type Link struct {
	_msgpack struct{} `msgpack:",as_array"` //nolint:unused // read by msgpack

	Setup   uint64 // the ref of the setup in force, or zero
	Lead    int    // the seq of the last leading system turn
	Summary int    // of the latest summary
	Ask     int    // of the latest user turn that is more than results
	Tokens  int    // estimated, up to and including this turn
	Open    int    // the number of unanswered calls
	Calls   int    // as in pairing.State
	Latest  int
	InRun   bool
}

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

// Marshal returns the record of a header or a blob.
func Marshal(v any) []byte {
	var buf bytes.Buffer
	buf.Grow(192)
	buf.WriteByte(plain)
	enc := msgpack.GetEncoder()
	defer msgpack.PutEncoder(enc)
	enc.Reset(&buf)
	enc.UseCompactInts(true)
	enc.SetSortMapKeys(true)
	if err := enc.Encode(v); err != nil {
		panic(err) // only this package's own types come here
	}
	if flags, body := pack(buf.Bytes()[1:]); flags != plain {
		return append([]byte{flags}, body...)
	}
	return buf.Bytes()
}

// Unmarshal reads a record that [Marshal] wrote. v does not refer to data afterwards.
func Unmarshal(data []byte, v any) error {
	if len(data) == 0 {
		return errMalformed
	}
	body, err := unpack(data[0], data[1:], func(n int) []byte { return make([]byte, n) })
	if err != nil {
		return err
	}
	if err := msgpack.Unmarshal(body, v); err != nil {
		return fmt.Errorf("%w: %w", errMalformed, err)
	}
	return nil
}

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
