package provider

import (
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/toolset"
	"github.com/histstore/histstore/internal/wire"
)

// A landmark is a turn that bears on how other rounds are sent. It is never cached, and a new one makes the cache
// stale. So what is new in every step of some agents, such as the template of a search, must not make one.

// noTurn stands among the landmarks for a turn that is lacking.
const noTurn = 0

// checkLandmarks makes sure that the turns have nothing new that could change a cached round.
func (e *encoder) checkLandmarks() {
	r := &e.rounds
	if r.cache == nil {
		return
	}
	r.landmarks = e.landmarks()
	r.changed = len(r.cached) > 0 && !slices.Equal(r.landmarks, r.cache.Landmarks)
}

// landmarks returns their seqs, which stand for them, as stored turns never change.
func (e *encoder) landmarks() []int {
	return slices.Concat(firstOfEachKind(e.Turns), e.importLandmarks(), e.toolLoaders(), e.strayResults())
}

// A blockKind is all that a rule may ask of a block in another round.
type blockKind struct {
	format, model string
	role          canonical.Role
	imported      bool

	kind                   canonical.Kind
	name                   string
	callForm               string // which has the namespace of its tool
	builtin, signed, blank bool
}

func kindOf(t *stored.Turn, b *stored.Block) blockKind {
	kind := blockKind{
		format: t.Origin.Format, model: wire.MadeBy(t), role: t.Role, imported: t.Imported,
		kind: b.Kind, name: b.Name, builtin: b.Builtin, signed: b.Signature != "", blank: b.Text.Blank(),
	}
	if b.Kind == canonical.KindCall && !b.Builtin {
		kind.callForm = b.Wire.Form
	}
	return kind
}

// firstOfEachKind returns, for each kind of block, the first of some turns that has it.
func firstOfEachKind(turns []stored.Turn) []int {
	var seqs []int
	seen := map[blockKind]bool{}
	for i := range turns {
		t := &turns[i]
		for j := range t.Blocks {
			if kind := kindOf(t, &t.Blocks[j]); !seen[kind] {
				seen[kind] = true
				seqs = append(seqs, t.Seq)
			}
		}
	}
	return seqs
}

// importLandmarks is for the rules that ask what has followed an imported answer: anything at all, or an imported question.
// Other rules ask whether the history ends with an import.
func (e *encoder) importLandmarks() []int {
	var seqs []int
	if !e.endsWithImport() {
		seqs = append(seqs, noTurn)
	}
	for i := len(e.Turns) - 1; i >= 0; i-- {
		if t := &e.Turns[i]; t.Imported && t.Role == canonical.RoleAssistant {
			return slices.Concat(seqs, []int{t.Seq}, sequelOf(e.Turns[i+1:]))
		}
	}
	return seqs
}

// sequelOf returns the first of some turns, and the first that has each kind of block.
func sequelOf(turns []stored.Turn) []int {
	if len(turns) == 0 {
		return nil
	}
	return append(firstOfEachKind(turns), turns[0].Seq)
}

// toolLoaders returns the turns that define tools, as every call is fitted to its tool.
func (e *encoder) toolLoaders() []int {
	if len(e.tools.Loaded) == 0 {
		return nil
	}
	var seqs []int
	for i := range e.Turns {
		t := &e.Turns[i]
		loads := func(b stored.Block) bool {
			return len(toolset.LoadedBy(t.Origin.Format, b.Name, b.Wire.Item, e.Template)) > 0
		}
		if slices.ContainsFunc(t.Blocks, loads) {
			seqs = append(seqs, t.Seq)
		}
	}
	return seqs
}

// strayResults returns the turn of each result that the store has not paired, and that of its call. Which call it gets
// can depend on any round between the two. Built-in calls are never paired in the store, but seldom have a round between.
func (e *encoder) strayResults() []int {
	var seqs []int
	var answer *stored.Turn // the latest
	for i := range e.Parts {
		p := &e.Parts[i]
		if p.Role == canonical.RoleAssistant {
			answer = p.Turn
		}
		if !p.Is(canonical.KindResult) {
			continue
		}
		if p.Call == wire.NoCall {
			seqs = append(seqs, p.Turn.Seq, noTurn)
			continue
		}
		c := &e.Calls[p.Call]
		isLateBuiltin := c.Block.Builtin && c.Turn != answer
		if isLateBuiltin || c.Block.ID != p.Block.ID {
			seqs = append(seqs, p.Turn.Seq, c.Turn.Seq)
		}
	}
	return seqs
}
