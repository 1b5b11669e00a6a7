package media

import (
	"encoding/base64"
	"errors"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// In an export, media with a Hash stands for the same media with its bytes in standard base64.
// They stay in the store until they are written into the body, so that the export holds them once.

// A Store lends the bytes that a hash stands for, or reports false. A nil one has none.
type Store func(hash string, use func(data []byte)) bool

// ErrLost is the fault of media whose bytes cannot be had.
var ErrLost = errors.New("its bytes are lost")

// IsStored reports whether m has a hash in the place of its data.
func IsStored(m *canonical.Media) bool { return m.Data == "" && m.Hash != "" }

// HasData reports whether m has bytes to send, and not only an address.
func HasData(m *canonical.Media) bool { return m.Data != "" || m.Hash != "" }

// CountLost returns how many attachments of blocks are lost to damage.
func CountLost(blocks []canonical.Block) (n int) {
	for i := range blocks {
		if m := blocks[i].Media; m != nil && m.Lost {
			n++
		}
		n += CountLost(blocks[i].Content)
	}
	return n
}

// DataLen returns the length of m's base64.
func DataLen(m *canonical.Media) int {
	if IsStored(m) {
		return base64.StdEncoding.EncodedLen(m.Size)
	}
	return len(m.Data)
}

// Data returns m's base64.
func (s Store) Data(m *canonical.Media) string {
	if IsStored(m) {
		return jsonx.View(s.AppendBase64(nil, m))
	}
	return m.Data
}

// AppendBase64 appends the base64 of stored media.
func (s Store) AppendBase64(dst []byte, m *canonical.Media) []byte {
	s.lend(m, func(data []byte) { dst = base64.StdEncoding.AppendEncode(dst, data) })
	return dst
}

func (s Store) inspect(m *canonical.Media) (info Info, err error) {
	if !IsStored(m) {
		return Inspect(m.Type, m.Data)
	}
	found := s.lend(m, func(data []byte) { info, err = InspectBytes(m.Type, data) })
	if !found {
		return Info{Type: m.Type}, ErrLost
	}
	return info, err
}

func (s Store) lend(m *canonical.Media, use func([]byte)) bool { return s != nil && s(m.Hash, use) }
