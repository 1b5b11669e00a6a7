package wire

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
)

// Part is a block on its way to the wire.
type Part struct {
	Block *stored.Block   // nil for a message that has none
	Turn  *stored.Turn    // nil if the export made the part up
	Form  *jsonx.Template // to write it with
	Item  *jsonx.Template // the entry that it begins, if it arrived so: see [canonical.Wire]
	Role  canonical.Role

	Call       int // for a call or its result, the index in [Export.Calls]; else NoCall
	First, End int // a result's content is Export.Outputs[First:End]

	Own        bool // it arrived in this format, and keeps its templates
	RunsOn     bool // it goes on with the sentence of the text before it
	Refitted   bool // its media is not what the first releases sent for it, so that goes into the seal
	KeepItemID bool
	InList     bool   // it is written as a block, even where a string would do
	Marker     Marker // that it is to get, beside any in its own form
	Signing    Signing
	Slot       Slot
}

// NoCall is the Call of a part that is neither a call nor a call's result.
const NoCall = -1

// Signing says which signature a part is sent with.
type Signing uint8

// The choices.
const (
	Unsigned Signing = iota
	OwnSignature
	StandInSignature
)

// Slot is a member of a message or a result that holds parts. Each has a hole of its name.
type Slot uint8

// The slots.
const (
	InContent Slot = iota
	InCalls
	InCall
	InThink
	InReasoning
	InDetails
	InRefusal
	InImages
)

// Is reports whether p has a block of that kind.
func (p *Part) Is(kind canonical.Kind) bool { return p.Block != nil && p.Block.Kind == kind }

// IsCachePoint reports whether p is a cache marker that is a block of its own.
func (p *Part) IsCachePoint() bool { return p.Block != nil && p.Block.IsCachePoint() }

func (p *Part) in(s Slot) bool { return p.Slot == s && p.Block != nil }

// Edit gives p a block of its own to change.
func (p *Part) Edit() *stored.Block {
	p.Block = new(*p.Block)
	return p.Block
}

// Disown makes p lose the templates that it arrived with.
func (p *Part) Disown() {
	p.Own = false
	p.Form = nil
	p.Item = nil
}

// HasOwnForm reports whether p keeps a form that it arrived with, which is not the usual one.
func (p *Part) HasOwnForm() bool { return p.Own && p.Block != nil && p.Block.Wire.Form != "" }

// LacksID reports whether a call or a result has a form with no place for an id.
func (p *Part) LacksID() bool { return p.HasOwnForm() && p.Form != nil && !p.Form.Has(HoleID) }

// Final returns the last of the parts that is no cache marker, if it is of that kind, and else nil.
func Final(parts []Part, kind canonical.Kind) *Part {
	last := len(parts) - 1
	for last >= 0 && parts[last].IsCachePoint() {
		last--
	}
	if last < 0 || !parts[last].Is(kind) {
		return nil
	}
	return &parts[last]
}

// Message is parts that go on the wire as one.
type Message struct {
	Role  canonical.Role
	Parts []Part
	Form  *jsonx.Template
}

// Has reports whether m has a part of that kind.
func (m *Message) Has(kind canonical.Kind) bool {
	for i := range m.Parts {
		if m.Parts[i].Is(kind) {
			return true
		}
	}
	return false
}

// Call is what an export knows of one call.
type Call struct {
	Block  *stored.Block
	Turn   *stored.Turn
	Name   string // as the target spells it
	ID     string // likewise
	IDKind IDKind

	At       int  // its index in [Export.Parts]
	Result   int  // that of its result, or -1
	Gathered bool // the result is sent just after the call, not where it is stored
}

// IDKind says where a call's id on the wire comes from. The values go into stored seals.
type IDKind uint8

// The kinds.
const (
	DerivedID IDKind = 0
	RawID     IDKind = 1
	NoID      IDKind = 2
)
