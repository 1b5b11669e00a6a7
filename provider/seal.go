package provider

import (
	"cmp"
	"hash/crc32"
	"math"
	"reflect"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

// Claude binds signed thinking to all that preceded it: the system prompt, the
// tools and every message. The seal is a running digest of those. A stored turn never
// changes unless it is redacted, so its seq stands for its content, and a long history
// costs little. The seal guards against accidents, not forgery, so FNV and a CRC do.
//
// Seals are stored with answers, so what goes into one must never change.
type seal uint32

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (s *seal) addNumbers(numbers ...int) {
	const fnvPrime = 16777619
	for _, n := range numbers {
		*s = (*s ^ seal(n+1)) * fnvPrime
	}
}

func (s *seal) addTexts(texts ...string) {
	for _, text := range texts {
		s.addNumbers(len(text), int(crc32.Checksum(jsonx.Bytes(text), castagnoli)))
	}
}

// value is never zero, which stands for no seal.
func (s seal) value() uint32 { return max(uint32(s), 1) }

// checkSeals leaves out the signed thinking that no longer follows what it was made for.
// It returns the seal of the whole request, or zero if the target has none.
func (e *encoder) checkSeals() uint32 {
	if !e.Rules.Sealed {
		return 0
	}
	s := e.sealOfSetup()
	checked := e.Hooks.IgnoresSeal == nil || !e.Hooks.IgnoresSeal(&e.Export)
	changedAfter := e.firstChange()

	var answer *stored.Turn // the latest
	intact := true          // it follows what it followed when it was made
	changed := false        // something before it is not as it was stored
	kept := e.Ordered[:0]
	for i := range e.Ordered {
		p := &e.Ordered[i]
		if p.Role == canonical.RoleAssistant && p.Turn != answer {
			answer = p.Turn
			state := e.rounds.sealOver(stored.SealState{Digest: uint32(s), Changed: changed}, answer, changedAfter)
			s = seal(state.Digest)
			changed = state.Changed
			if answer.Request != nil && answer.Request.Seal != 0 {
				intact = answer.Request.Seal == s.value()
			} else {
				intact = !changed && e.sameSetup(answer)
			}
		}
		if checked && !intact && p.Block != nil && isSignedReasoning(*p.Block) {
			e.Note(wire.ChangeReasoning, p.Turn, "signed thinking is left out, as what it followed has changed")
			changed = true
			continue
		}
		e.addToSeal(&s, p)
		kept = append(kept, *p)
	}
	e.Ordered = kept
	return s.value()
}

func (e *encoder) sealOfSetup() seal {
	var s seal
	for _, tool := range e.Setup.Tools {
		s.addTexts(tool.Name, tool.Description, jsonx.View(tool.Parameters), tool.Wire.Form)
	}
	s.addTexts(e.tools.Fingerprint()...)
	for i, tool := range e.tools.All {
		if plan, ok := e.tools.strict[tool]; ok && (plan.strict || tool.Own) {
			s.addNumbers(i, len(plan.schema))
		}
	}
	for i := range e.System {
		if b := e.System[i].Block; !b.IsCachePoint() {
			s.addTexts(string(b.Text)) // by its text, as one prompt may be a turn at first and an option later
		}
	}
	return s
}

func (e *encoder) addToSeal(s *seal, p *wire.Part) {
	b := p.Block
	if b == nil || b.IsCachePoint() {
		return
	}
	s.addNumbers(len(p.Role), len(b.Kind), len(b.Text))
	if t := p.Turn; t != nil {
		s.addNumbers(t.Seq)
		if t.Altered {
			s.addTexts(string(b.Text), b.Arguments, b.Wire.Form, e.Attachments.Data(cmp.Or(b.Media, &canonical.Media{})))
		}
	}
	if p.Refitted {
		m := cmp.Or(b.Media, &canonical.Media{})
		s.addTexts(e.Attachments.Data(m), m.Name, b.Wire.Form)
	}
	if p.Call != wire.NoCall {
		s.addNumbers(int(e.Calls[p.Call].IDKind))
	}
	for i := p.First; i < p.End; i++ {
		e.addToSeal(s, &e.Outputs[i])
	}
}

// firstChange returns the seq after which a turn does not follow what it followed when it was stored.
func (e *encoder) firstChange() int {
	first := min(firstGap(e.Turns, e.rounds.cached), cmp.Or(e.media.changed, math.MaxInt))
	for _, change := range e.Report {
		if ChangeKind(change.Kind).ofBrokenHistory() && change.Seq > 0 {
			first = min(first, change.Seq)
		}
	}
	return first
}

// firstGap returns the seq after which a window, a summary or a redaction has changed the past.
func firstGap(turns []stored.Turn, cached stored.Stretches) int {
	parent := 0
	for i := range turns {
		t := &turns[i]
		followsParent := cached.Skip(t.Parent) == parent
		switch {
		case t.Summary && (!followsParent || !t.Imported):
			return 0 // the turns that it keeps have lower seqs
		case !followsParent:
			return t.Seq - 1
		case t.Altered:
			return t.Seq
		}
		parent = t.Seq
	}
	return math.MaxInt
}

// sameSetup reports whether the system prompt and the tools are those in force at t.
func (e *encoder) sameSetup(t *stored.Turn) bool {
	if t.Setup == e.Setup {
		return true
	}
	if !slices.ContainsFunc(t.Blocks, func(b stored.Block) bool { return b.Signature != "" }) {
		return true // nothing depends on the answer
	}
	then := cmp.Or(t.Setup, &canonical.Setup{})
	sameSystem := then.System == e.Setup.System || then.System == "" && e.systemRepeatsFirstTurn()
	sameTools := len(then.Tools)+len(e.Setup.Tools) == 0 || reflect.DeepEqual(then.Tools, e.Setup.Tools)
	return sameSystem && sameTools
}

// systemRepeatsFirstTurn reports whether the system prompt that was given is just the one that is stored.
func (e *encoder) systemRepeatsFirstTurn() bool {
	first := &e.Turns[0]
	texts := slices.DeleteFunc(slices.Clone(first.Blocks), func(b stored.Block) bool { return b.Kind != canonical.KindText })
	return first.Role == canonical.RoleSystem && len(texts) == 1 && texts[0].Text == jsonx.Escape(e.Setup.System)
}
