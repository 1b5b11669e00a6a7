package record

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
)

// Arena is memory that one export after another decodes turns into. The zero
// value is ready; a nil one allocates on the heap.
type Arena struct {
	InvalidUnicode bool // some turn in it has invalid Unicode
	Unchecked      bool // some call in it may have arguments that are no JSON object
	HasOpaque      bool // some turn in it has an opaque block
	OptionalAt     int  // the seq of a turn in it that has unknown optional fields, or zero

	Spellings map[*canonical.Media]Spelling // of the attachments that are not in standard base64

	text         slab[byte]
	blockSlab    slab[stored.Block]
	requestsSlab slab[canonical.Request]

	_ [64]byte // so that the arenas of two cores share no cache line
}

// Reset makes all that was decoded invalid, and its memory free again.
func (a *Arena) Reset() {
	a.InvalidUnicode = false
	a.Unchecked = false
	a.HasOpaque = false
	a.OptionalAt = 0
	a.Spellings = nil
	a.text.reset()
	a.blockSlab.reset()
	a.requestsSlab.reset()
}

func (a *Arena) noteSpelling(ref Reference) {
	if ref.Spelling == (Spelling{}) {
		return
	}
	if a.Spellings == nil {
		a.Spellings = map[*canonical.Media]Spelling{}
	}
	a.Spellings[ref.Media] = ref.Spelling
}

func (a *Arena) bytes(n int) []byte {
	if a == nil {
		return make([]byte, n)
	}
	return a.text.take(n, 32<<10, func(n int) []byte { return jsonx.Buffer(n)[:n] })
}

func (a *Arena) copy(s string) string {
	b := a.bytes(len(s))
	copy(b, s)
	return jsonx.View(b)
}

func (a *Arena) blocks(n int) []stored.Block {
	switch {
	case n == 0:
		return nil
	case a == nil:
		return make([]stored.Block, n)
	}
	blocks := a.blockSlab.take(n, 64, zeroed)
	clear(blocks) // now, when they are about to be used anyway
	return blocks
}

func (a *Arena) request() *canonical.Request {
	if a == nil {
		return new(canonical.Request)
	}
	r := &a.requestsSlab.take(1, 16, zeroed)[0]
	*r = canonical.Request{}
	return r
}

// A slab hands out pieces of chunks that never move.
type slab[T any] struct {
	chunks      [][]T
	chunk, used int
}

func zeroed[T any](n int) []T { return make([]T, n) }

// take returns n items. A new chunk has at least least of them, and later chunks are larger.
func (s *slab[T]) take(n, least int, alloc func(int) []T) []T {
	for {
		if s.chunk == len(s.chunks) {
			s.chunks = append(s.chunks, alloc(max(n, least<<min(s.chunk, 4))))
		}
		if chunk := s.chunks[s.chunk]; s.used+n <= len(chunk) {
			s.used += n
			return chunk[s.used-n : s.used : s.used]
		}
		s.chunk++
		s.used = 0
	}
}

func (s *slab[T]) reset() { s.chunk, s.used = 0, 0 }
