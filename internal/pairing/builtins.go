package pairing

import (
	"math"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

// Built-in calls (see [wire.Builtins]) are stored as opaque blocks, and what answers them is
// stored unpaired. So they are paired here each time that they are read, apart from the
// ordinary calls and after them. No stored id or count depends on them.

// Show puts calls and results in the place of the opaque blocks of t that stand for them,
// and gives the calls their ids. They are numbered after the turn's ordinary calls.
func Show(t *stored.Turn) {
	for i := range t.Blocks {
		if t.Blocks[i].Kind == canonical.KindOpaque {
			show(t)
			return
		}
	}
}

func show(t *stored.Turn) {
	builtins := builtinsOf(t.Origin.Format)
	if builtins == nil {
		return
	}
	index := 0
	shown := make([]stored.Block, len(t.Blocks))
	for i := range t.Blocks {
		switch b := &t.Blocks[i]; b.Kind {
		case canonical.KindCall:
			index++
		case canonical.KindOpaque:
			block, ok := builtins.Show(b)
			block.Builtin = ok
			shown[i] = block
		default:
		}
	}
	ranByProvider := partners(shown)
	for i, b := range shown {
		if !b.Builtin || ranByProvider[b.RawID] {
			continue
		}
		if b.Kind == canonical.KindCall {
			b.ID = canonical.CallID(t.Origin.Format, b.RawID, b.Name, t.Key, index)
			index++
		}
		t.Blocks[i] = b
	}
}

// partners returns the raw ids whose call and output came in one answer. The provider
// ran such a call itself, so both stay opaque, like the blocks of any server tool.
func partners(shown []stored.Block) map[string]bool {
	kinds := map[string]canonical.Kind{}
	both := map[string]bool{}
	for i := range shown {
		b := &shown[i]
		if !b.Builtin {
			continue
		}
		if kind, seen := kinds[b.RawID]; seen && kind != b.Kind {
			both[b.RawID] = true
		}
		kinds[b.RawID] = b.Kind
	}
	return both
}

func builtinsOf(format string) *wire.Builtins {
	if f := formats.Find(format); f != nil {
		return f.Builtins
	}
	return nil
}

// Shown returns t as an export sees it, and leaves t as it is.
func Shown(t *canonical.Turn) stored.Turn {
	shown := stored.Escape(t)
	Show(&shown)
	return shown
}

// MayHoldBuiltins reports whether [Shown] could differ from t. It costs little.
func MayHoldBuiltins(t *canonical.Turn) bool {
	isOpaque := func(b canonical.Block) bool { return b.Kind == canonical.KindOpaque }
	return slices.ContainsFunc(t.Blocks, isOpaque) && builtinsOf(t.Origin.Format) != nil
}

// UsedBuiltinFormat reports whether a setup, which may be nil, shows that its branch has used a format
// that has built-in calls. A setup keeps the model of every format that came before.
func UsedBuiltinFormat(setup *canonical.Setup) bool {
	if setup == nil {
		return false
	}
	for format := range setup.Models {
		if builtinsOf(format) != nil {
			return true
		}
	}
	return builtinsOf(setup.Format) != nil
}

// CallsToRun returns the calls of t that are for the app to run, the built-in ones included.
func CallsToRun(t *canonical.Turn) []canonical.Block {
	if !MayHoldBuiltins(t) {
		return t.Calls()
	}
	var calls []canonical.Block
	shown := Shown(t)
	for _, b := range shown.Blocks {
		if b.Kind == canonical.KindCall && !b.Builtin || AppRuns(&shown, &b) {
			calls = append(calls, b.WithoutText())
		}
	}
	return calls
}

// AppRuns reports whether a block of t is a built-in call that is for the app to run.
func AppRuns(t *stored.Turn, b *stored.Block) bool {
	return b.Builtin && b.Kind == canonical.KindCall && builtinsOf(t.Origin.Format).AppRuns(b, t.Partial)
}

// Builtins is what the pairing of built-in calls remembers of a branch. The zero value is its start.
type Builtins struct {
	calls State
	Seen  bool // some turn had a built-in call or output
}

// Step shows the built-in calls of t, and sets the ID of each result that answers one of those so far.
func (s *Builtins) Step(t *stored.Turn) {
	Show(t)
	for i := range t.Blocks {
		b := &t.Blocks[i]
		s.Seen = s.Seen || b.Builtin
		switch {
		case !s.Seen:
		case b.Kind == canonical.KindCall:
			s.calls.Latest = t.Seq
			if b.Builtin {
				s.calls.Held.Add(builtinCall(b, t.Seq, s.calls.Calls))
				s.calls.Calls++
			}
		case b.Kind == canonical.KindResult:
			s.answer(b)
		}
	}
}

// Blocks is [Builtins.Step] for a turn that must not change. It returns the blocks as Step leaves them.
func (s *Builtins) Blocks(t *canonical.Turn) []canonical.Block {
	if !s.Seen && !MayHoldBuiltins(t) {
		return t.Blocks
	}
	shown := stored.Escape(t)
	s.Step(&shown)
	return stored.Unescape(shown.Blocks)
}

func (s *Builtins) answer(result *stored.Block) {
	var call *Call
	if result.ID == "" {
		call = s.calls.find(&canonical.Block{RawID: result.RawID, Name: result.Name})
	} else { // it answers an ordinary call, or was paired by an earlier pass over these turns
		call = s.calls.Held.WithID(result.ID)
	}
	if call != nil {
		result.ID = call.ID
		s.calls.Held.Remove(call)
	}
}

// IsOpen reports whether the built-in call with that canonical id has no result so far.
func (s *Builtins) IsOpen(id string) bool { return s.calls.Held.WithID(id) != nil }

// Clone returns a state that can take other steps than s.
func (s Builtins) Clone() Builtins {
	s.calls = s.calls.Clone()
	return s
}

// Answers reports whether an unpaired result could be that of a block, as a built-in call.
func Answers(result, call *stored.Block) bool {
	if !call.Builtin || call.Kind != canonical.KindCall {
		return false
	}
	only := State{Held: NewSet([]*Call{builtinCall(call, 0, 0)})}
	return only.find(&canonical.Block{RawID: result.RawID, Name: result.Name}) != nil
}

// builtinCall returns the branch's n-th built-in call. The stored count of calls leaves these out,
// so their numbers are negative: they keep them in order, and no export's id is made from one.
func builtinCall(b *stored.Block, seq, n int) *Call {
	return &Call{ID: b.ID, RawID: b.RawID, Name: b.Name, Seq: seq, Number: math.MinInt + n}
}
