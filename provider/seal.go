package provider

import (
	"hash/crc32"
	"math"
	"reflect"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// Claude binds signed thinking to all that preceded it: the system prompt, the
// tools and every message. The seal is a running digest of those. It guards
// against accidents, not forgery, so a CRC does, at a tenth of the cost of a hash.

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

type seal uint32

func (s *seal) add(fields ...string) {
	for _, field := range fields {
		// Adding the length keeps one field from passing for the end of another.
		*s = seal(crc32.Update(uint32(*s)+uint32(len(field))+1, castagnoli, jsonx.Bytes(field)))
	}
}

// value is never zero, which stands for no seal.
func (s seal) value() uint32 { return max(uint32(s), 1) }

// checkSeals leaves out the signed thinking that no longer follows what it was made for.
func (e *encoder) checkSeals() {
	if e.family != anthropicFamily && e.family != bedrockFamily {
		return
	}
	var s seal
	for _, tool := range e.setup.Tools {
		s.add(tool.Name, tool.Description, jsonx.View(tool.Parameters), tool.Wire.Form)
	}
	for i := range e.system {
		e.sealPart(&s, &e.system[i])
	}
	checked := e.thinkingAt.get(e.body).Get("type").Str() != "enabled" // models that need a budget check no seal
	changedAt, changed := e.firstChange(), false
	var turn *canonical.Turn
	intact, kept := true, e.out[:0]
	for _, p := range e.out {
		if p.role == canonical.RoleAssistant && p.turn != turn {
			turn = p.turn
			if changed = changed || turn.Seq > changedAt; turn.Request != nil && turn.Request.Seal != 0 {
				intact = turn.Request.Seal == s.value()
			} else {
				intact = !changed && e.sameSetup(turn)
			}
		}
		if checked && !intact && p.is(canonical.KindReasoning) && p.block.Signature != "" {
			e.note(Reasoning, p.turn, "signed thinking is left out, as what it followed has changed")
			changed = true
			continue
		}
		e.sealPart(&s, &p)
		kept = append(kept, p)
	}
	e.out, e.seal = kept, s.value()
}

func (e *encoder) sealPart(s *seal, p *part) {
	b := p.block
	if b == nil || b.Name == cachePoint {
		return
	}
	s.add(string(p.role), b.Text)
	switch b.Kind {
	case canonical.KindCall:
		id := b.ID
		if e.calls[p.call].id.kind == rawID {
			id = b.RawID
		}
		s.add(id, b.Name, b.Arguments)
	case canonical.KindResult:
		for i := p.first; i < p.end; i++ {
			e.sealPart(s, &e.outputs[i])
		}
	case canonical.KindMedia:
		s.add(b.Media.Data, b.Media.URL)
	case canonical.KindOpaque:
		s.add(b.Wire.Form)
	default:
	}
	if p.turn != nil && p.turn.Redacted != "" {
		s.add(p.turn.Redacted, b.Wire.Form)
	}
}

// firstChange returns the seq after which a turn does not follow what it followed when it was stored.
func (e *encoder) firstChange() int {
	first, parent := math.MaxInt, 0
	for i := range e.turns {
		t := &e.turns[i]
		if t.Parent != parent || t.Summary && !t.Imported { // a window, or a summary
			first = t.Seq - 1
			if t.Summary {
				first = 0 // the turns that it keeps have lower seqs
			}
			break
		}
		if parent = t.Seq; t.Redacted != "" {
			first = t.Seq
			break
		}
	}
	for _, change := range e.report {
		if change.Kind.broken() && change.Turn > 0 {
			first = min(first, change.Turn)
		}
	}
	return first
}

// sameSetup reports whether the system prompt and the tools are those in force at t.
func (e *encoder) sameSetup(t *canonical.Turn) bool {
	then := t.Setup
	if then == e.setup || then == nil && e.setup.System == "" && len(e.setup.Tools) == 0 {
		return true
	}
	if !slices.ContainsFunc(t.Blocks, func(b canonical.Block) bool { return b.Signature != "" }) {
		return true // nothing depends on the answer
	}
	if then == nil {
		then = &canonical.Setup{}
	}
	system := then.System == e.setup.System ||
		then.System == "" && e.turns[0].Role == canonical.RoleSystem && e.turns[0].Text() == jsonx.Escape(e.setup.System)
	return system && (len(then.Tools)+len(e.setup.Tools) == 0 || reflect.DeepEqual(then.Tools, e.setup.Tools))
}
