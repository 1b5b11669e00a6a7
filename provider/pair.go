package provider

import (
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/pairing"
	"github.com/histstore/histstore/internal/wire"
)

// pairBuiltins makes calls and results of the opaque blocks that stand for them, so that the pipeline treats them like any other.
func (e *encoder) pairBuiltins() {
	if e.NoOpaque {
		return
	}
	var builtins pairing.Builtins
	for i := range e.Turns {
		builtins.Step(&e.Turns[i])
	}
	e.hasBuiltins = builtins.Seen
	if builtins.Seen { // the store has not looked inside them
		e.branch.ValidUnicode = false
		e.branch.ObjectArguments = false
	}
}

// listCalls lists the calls among the parts from start on.
func (e *encoder) listCalls(start int) {
	for i := start; i < len(e.Parts); i++ {
		p := &e.Parts[i]
		if p.Own && p.Is(canonical.KindResult) && p.Block.Builtin {
			p.Edit().IsError = false // its own form says so, and needs no flag
		}
		if p.Is(canonical.KindCall) {
			p.Call = len(e.Calls)
			e.Calls = append(e.Calls, wire.Call{Block: p.Block, Turn: p.Turn, Name: e.toolName(p.Turn, p.Block.Name), At: i, Result: -1})
		}
	}
}

// linkResults links calls and results by their stored ids.
func (e *encoder) linkResults() {
	// As a rule few calls are open, and searching e.open allocates nothing. A map keeps thousands linear.
	const maxOpen = 32
	older := map[string][]int{} // the open calls that are not in e.open, by id
	unpaired := false
	for i := range e.Parts {
		switch p := &e.Parts[i]; {
		case p.Is(canonical.KindCall):
			if len(e.open) == maxOpen {
				for _, c := range e.open {
					id := e.Calls[c].Block.ID
					older[id] = append(older[id], c)
				}
				e.open = e.open[:0]
			}
			e.open = append(e.open, p.Call)
		case p.Is(canonical.KindResult):
			p.Call = e.takeOpenCall(p.Block.ID, older)
			if p.Call == wire.NoCall {
				unpaired = true
			} else {
				e.Calls[p.Call].Result = i
			}
		}
	}
	if unpaired {
		e.adoptEarlyResults()
	}
}

// takeOpenCall returns the newest open call with that id, which is then open no more.
func (e *encoder) takeOpenCall(id string, older map[string][]int) int {
	if id == "" {
		return wire.NoCall
	}
	for j, c := range slices.Backward(e.open) {
		if e.Calls[c].Block.ID == id {
			e.open = slices.Delete(e.open, j, j+1)
			return c
		}
	}
	calls := older[id]
	if len(calls) == 0 {
		return wire.NoCall
	}
	older[id] = calls[:len(calls)-1]
	return calls[len(calls)-1]
}

// adoptEarlyResults answers each open call with an unpaired result that has its raw id, and was logged
// since the answer before. If an earlier call had that id too, the result is a second one for that call.
func (e *encoder) adoptEarlyResults() {
	early := map[string]int{} // the index of the latest unpaired result with each raw id
	used := map[string]bool{} // the raw ids of the calls so far
	lastAnswer := -1          // the index of the latest part of an answer
	answerBefore := -1        // the same, before this turn
	for i := range e.Parts {
		p := &e.Parts[i]
		if i > 0 && p.Turn != e.Parts[i-1].Turn {
			answerBefore = lastAnswer
		}
		if p.Role == canonical.RoleAssistant {
			lastAnswer = i
		}
		if p.Is(canonical.KindResult) && p.Call == wire.NoCall && p.Block.RawID != "" {
			early[p.Block.RawID] = i
		}
		if !p.Is(canonical.KindCall) {
			continue
		}
		call, raw := &e.Calls[p.Call], p.Block.RawID
		if at, logged := early[raw]; logged && at > answerBefore && call.Result < 0 && !used[raw] {
			e.Parts[at].Call = p.Call
			call.Result = at
			call.Gathered = true
		}
		used[raw] = true
	}
}
