package provider

import (
	"slices"

	"github.com/histstore/histstore/canonical"
)

// callState is what an export knows of one call.
type callState struct {
	block    *canonical.Block
	turn     *canonical.Turn
	name     string // as the target spells it
	at       int    // its index in parts
	result   int    // its result's, or -1
	gathered bool   // the result is sent just after the call, not where it is stored
	id       wireID
}

var unfinished = &canonical.Block{
	Kind: canonical.KindResult, IsError: true,
	Content: []canonical.Block{canonical.Text("The call did not finish, so there is no result.")},
}

// pair links the calls and results among the parts from start on, by their stored ids.
func (e *encoder) pair(start int) {
	for i := start; i < len(e.parts); i++ {
		switch p := &e.parts[i]; {
		case p.is(canonical.KindCall):
			p.call = len(e.calls)
			e.calls = append(e.calls, callState{block: p.block, turn: p.turn, name: e.toolName(p.turn, p.block.Name), at: i, result: -1})
			e.open = append(e.open, p.call)
		case p.is(canonical.KindResult) && p.block.ID != "":
			for j, c := range slices.Backward(e.open) {
				if e.calls[c].block.ID == p.block.ID {
					p.call, e.calls[c].result = c, i
					e.open = slices.Delete(e.open, j, j+1)
					break
				}
			}
		}
	}
}

// adoptEarlyResults answers a call with a result that was logged just before its turn.
func (e *encoder) adoptEarlyResults() {
	for _, c := range e.open {
		call := &e.calls[c]
		for i := call.at - 1; i >= 0 && call.block.RawID != ""; i-- {
			p := &e.parts[i]
			if p.role == canonical.RoleAssistant && p.turn != call.turn {
				break
			}
			if p.is(canonical.KindResult) && p.call < 0 && p.block.RawID == call.block.RawID && !e.calledBefore(c) {
				p.call, call.result, call.gathered = c, i, true
				break
			}
		}
	}
}

// calledBefore tells a second result for an earlier call from an early one for call c.
func (e *encoder) calledBefore(c int) bool {
	return slices.ContainsFunc(e.calls[:c], func(earlier callState) bool { return earlier.block.RawID == e.calls[c].block.RawID })
}

// arrange puts the parts in wire order.
func (e *encoder) arrange() {
	begun := false // the leading system messages stay together
	for i := 0; i < len(e.parts); {
		p := &e.parts[i]
		begun = begun || p.role != canonical.RoleSystem
		switch {
		case p.role == canonical.RoleAssistant:
			i = e.arrangeAnswer(i)
			continue
		case !p.is(canonical.KindResult):
			if begun && p.role != canonical.RoleTool {
				e.flush()
			}
			e.place(*p)
		case p.call < 0:
			e.flush()
			e.placeOrphan(*p)
		case !e.calls[p.call].gathered:
			e.placeResult(*p)
		}
		i++
	}
	e.flush()
}

// arrangeAnswer places the assistant message that begins at start, and its results
// if they are not in place. It returns the index after the message.
func (e *encoder) arrangeAnswer(start int) int {
	e.flush()
	first, count := 0, 0
	end := start
	for ; end < len(e.parts) && e.sameAnswer(&e.parts[start], &e.parts[end]); end++ {
		if p := &e.parts[end]; p.is(canonical.KindCall) {
			count++
			first = p.call - count + 1
		}
		e.place(e.parts[end])
	}
	calls := e.calls[first : first+count]
	if !e.inPlace(calls, end) {
		e.gather(first, calls, end)
	}
	return end
}

func (e *encoder) sameAnswer(first, p *part) bool {
	// Anthropic joins assistant messages in a row, and takes the results after the last.
	return p.role == canonical.RoleAssistant &&
		(p.turn == first.turn || e.family == anthropicFamily && e.asSent(first.turn) && e.asSent(p.turn))
}

// inPlace reports whether the results of calls are the first thing from next on.
func (e *encoder) inPlace(calls []callState, next int) bool {
	end := e.resultsEnd(calls, next)
	for i := range calls {
		c := &calls[i]
		switch {
		case c.result < next:
			return false
		case e.resultsAnywhere && e.asSent(c.turn):
		case c.result >= end || e.resultsInOrder && i > 0 && c.result < calls[i-1].result && !e.asSent(c.turn):
			return false
		}
	}
	return true
}

// resultsEnd returns the end of the run of results to calls that begins at next.
func (e *encoder) resultsEnd(calls []callState, next int) int {
	for ; len(calls) > 0 && next < len(e.parts); next++ {
		p := &e.parts[next]
		if p.role != canonical.RoleTool || p.is(canonical.KindResult) && (p.call < 0 || e.calls[p.call].at < calls[0].at || e.calls[p.call].at > next) {
			break
		}
	}
	return next
}

func (e *encoder) gather(first int, calls []callState, next int) {
	end := next
	for end < len(e.parts) && e.parts[end].role == canonical.RoleTool {
		end++
	}
	for i := range calls {
		c := &calls[i]
		if c.gathered = true; c.result < 0 {
			e.notef(ChangeUnansweredCall, c.turn, "the call %s to %q has no result, and gets an error result", c.block.ID, c.block.Name)
			e.placeResult(part{block: unfinished, role: canonical.RoleTool, call: first + i})
			continue
		}
		result := e.parts[c.result]
		if c.result < next || c.result >= end {
			e.notef(ChangeMisplacedResult, result.turn, "the result of %s is moved to just after its call in turn %d", c.block.ID, c.turn.Seq)
		} else if i > 0 && c.result < calls[i-1].result {
			e.note(ChangeOrder, result.turn, "the results are put in the order of their calls")
		}
		e.placeResult(result)
	}
}

// place sends a part where it is, or holds back media that its role cannot have.
func (e *encoder) place(p part) {
	if p.is(canonical.KindMedia) && p.role != canonical.RoleUser && (!p.own || p.role == canonical.RoleSystem || e.family == bedrockFamily) {
		e.holdBack(p, "[Attachment from the "+string(p.role)+"]")
	} else {
		e.out = append(e.out, p)
	}
}

func (e *encoder) holdBack(p part, label string) {
	e.note(ChangeMedia, p.turn, "media is moved to the next user message")
	p.role = canonical.RoleUser
	e.deferred = append(e.deferred, e.madeUp(canonical.RoleUser, p.turn, label), p)
}

func (e *encoder) flush() {
	e.out, e.deferred = append(e.out, e.deferred...), reset(e.deferred)
}
