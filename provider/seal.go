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
)

// Claude binds signed thinking to all that preceded it: the system prompt, the
// tools and every message. The seal is a running digest of those. A stored turn never
// changes unless it is redacted, so its seq stands for its content, and a long history
// costs little. The seal guards against accidents, not forgery, so FNV and a CRC do.
type seal uint32

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (s *seal) count(numbers ...int) {
	for _, n := range numbers {
		*s = (*s ^ seal(n+1)) * 16777619
	}
}

func (s *seal) add(fields ...string) {
	for _, field := range fields {
		s.count(len(field), int(crc32.Checksum(jsonx.Bytes(field), castagnoli)))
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
		if b := e.system[i].block; b.Name != stored.CachePoint {
			s.add(b.Text) // by its text, as one prompt may be a turn at first and an option later
		}
	}
	checked := e.thinkingAt.get(e.body).Get("type").Str() != "enabled" // models that need a budget check no seal
	changedAt, changed := e.firstChange(), false
	var turn *canonical.Turn
	intact, kept := true, e.out[:0]
	for i := range e.out {
		p := &e.out[i]
		if p.role == canonical.RoleAssistant && p.turn != turn {
			turn = p.turn
			if changed = changed || turn.Seq > changedAt; turn.Request != nil && turn.Request.Seal != 0 {
				intact = turn.Request.Seal == s.value()
			} else {
				intact = !changed && e.sameSetup(turn)
			}
		}
		if checked && !intact && p.is(canonical.KindReasoning) && p.block.Signature != "" {
			e.note(ChangeReasoning, p.turn, "signed thinking is left out, as what it followed has changed")
			changed = true
			continue
		}
		e.sealPart(&s, p)
		kept = append(kept, *p)
	}
	e.out, e.seal = kept, s.value()
}

func (e *encoder) sealPart(s *seal, p *part) {
	b := p.block
	if b == nil || b.Name == stored.CachePoint {
		return
	}
	s.count(len(p.role), len(b.Kind), len(b.Text))
	if t := p.turn; t != nil {
		if s.count(t.Seq); t.Redacted != "" {
			m := cmp.Or(b.Media, &canonical.Media{})
			s.add(b.Text, b.Arguments, b.Wire.Form, m.Data)
		}
	}
	if p.call >= 0 {
		s.count(int(e.calls[p.call].id.kind))
	}
	for i := p.first; i < p.end; i++ {
		e.sealPart(s, &e.outputs[i])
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
		if change.Kind.broken() && change.Seq > 0 {
			first = min(first, change.Seq)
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
