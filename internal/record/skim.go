package record

import (
	"github.com/google/uuid"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/stored"
)

// A Skimmer reads one turn after another into the same memory, and leaves their text
// escaped. The zero value is ready.
type Skimmer struct{ arena Arena }

// Skimmed is what a [Skimmer] keeps of a turn.
type Skimmed struct {
	Blocks     []stored.Block // valid until the next turn is skimmed
	Parent     int
	Setup      uint64 // its ref
	HasUnknown bool   // it has optional fields that this release does not know
}

// Skim reads a turn, and reports whether [DecodeTurn] could.
func (s *Skimmer) Skim(seq int, data []byte) (_ Skimmed, ok bool) {
	s.reset()
	d := decoder{arena: &s.arena, checksBilling: true}
	var head canonical.Turn
	var link Link
	blocks, err := d.turn(&head, &link, seq, data)
	// Reading into an arena passes over the key.
	hasSoundKey := d.keyField != fieldKeyUUID || len(d.rawKey) == len(uuid.UUID{})
	if err != nil || !hasSoundKey {
		return Skimmed{}, false
	}
	return Skimmed{Blocks: blocks, Parent: head.Parent, Setup: link.Setup, HasUnknown: d.unknown != nil}, true
}

// maxSkimChunks is more chunks than one turn takes. An arena keeps all of its own, and
// adds one for each turn that is too large for them.
const maxSkimChunks = 8

func (s *Skimmer) reset() {
	if len(s.arena.text.chunks) > maxSkimChunks {
		s.arena = Arena{}
	}
	s.arena.Reset()
}
