package provider

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/phrase"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

// arrange puts the parts in wire order.
func (e *encoder) arrange() {
	begun := false // the leading system messages stay together
	for i := 0; i < len(e.Parts); {
		p := &e.Parts[i]
		begun = begun || p.Role != canonical.RoleSystem
		switch {
		case p.Role == canonical.RoleAssistant:
			i = e.arrangeAnswer(i)
			continue
		case !p.Is(canonical.KindResult):
			if begun && p.Role != canonical.RoleTool {
				e.placeHeldBack()
			}
			e.place(p)
		case p.Call == wire.NoCall:
			e.placeHeldBack()
			e.placeOrphan(*p)
		case !e.Calls[p.Call].Gathered:
			e.placeResult(*p)
		}
		i++
	}
	e.placeHeldBack()
}

// arrangeAnswer places the assistant message that begins at start, and its results
// if they are not in place. It returns the index after the message.
func (e *encoder) arrangeAnswer(start int) int {
	e.placeHeldBack()
	first, count := 0, 0 // its calls are e.Calls[first : first+count]
	end := start
	for ; end < len(e.Parts) && e.sameAnswer(&e.Parts[start], &e.Parts[end]); end++ {
		p := &e.Parts[end]
		if p.Is(canonical.KindCall) {
			if count == 0 {
				first = p.Call
			}
			count++
		}
		e.place(p)
	}
	if calls := e.Calls[first : first+count]; !e.inPlace(calls, end) {
		e.gather(first, calls, end)
	}
	return end
}

// sameAnswer reports whether p is in the answer that begins with first. Where the provider
// joins messages, the results of them all come after the last.
func (e *encoder) sameAnswer(first, p *wire.Part) bool {
	if p.Role != canonical.RoleAssistant {
		return false
	}
	if p.Turn == first.Turn {
		return true
	}
	isEmptyPrefill := p.Block == nil // it is legal only as the last message
	return !isEmptyPrefill && e.joinedByProvider(first, p)
}

// joinedByProvider reports whether two parts of one role stay in the messages that they arrived in, for the provider to join.
func (e *encoder) joinedByProvider(a, b *wire.Part) bool {
	return e.Rules.JoinsMessages && e.AsSent(a.Turn) && e.AsSent(b.Turn)
}

// inPlace reports whether the results of calls are the first thing from next on, in an order that the target takes.
func (e *encoder) inPlace(calls []wire.Call, next int) bool {
	if len(calls) == 0 {
		return true
	}
	end := e.endOfResults(calls[0].At, next)
	for i := range calls {
		c := &calls[i]
		if c.Result < next {
			return false
		}
		if e.Rules.ResultsAnywhere && e.AsSent(c.Turn) {
			continue
		}
		if c.Result >= end {
			return false
		}
		outOfOrder := i > 0 && c.Result < calls[i-1].Result
		if outOfOrder && e.Rules.ResultsInOrder && !e.AsSent(c.Turn) {
			return false
		}
	}
	return true
}

// endOfResults returns the end of the run of results that begins at next, to the calls from the part at firstCall on.
func (e *encoder) endOfResults(firstCall, next int) int {
	for ; next < len(e.Parts) && e.Parts[next].Role == canonical.RoleTool; next++ {
		p := &e.Parts[next]
		if !p.Is(canonical.KindResult) {
			continue
		}
		if p.Call == wire.NoCall || e.Calls[p.Call].At < firstCall || e.Calls[p.Call].At > next {
			break
		}
	}
	return next
}

// unfinished is the result of a call that has none.
var unfinished = &stored.Block{
	Kind: canonical.KindResult, IsError: true,
	Content: []stored.Block{{Kind: canonical.KindText, Text: "The call did not finish, so there is no result."}},
}

// gather places a result for each of calls, which begin at e.Calls[first]. next is the index after their message.
func (e *encoder) gather(first int, calls []wire.Call, next int) {
	end := next
	for end < len(e.Parts) && e.Parts[end].Role == canonical.RoleTool {
		end++
	}
	for i := range calls {
		c := &calls[i]
		c.Gathered = true
		if c.Result < 0 {
			e.Notef(wire.ChangeUnansweredCall, c.Turn, "the call %s to %q has no result, and gets an error result", c.Block.ID, c.Block.Name)
			e.placeResult(wire.Part{Block: unfinished, Role: canonical.RoleTool, Call: first + i})
			continue
		}
		result := e.Parts[c.Result]
		if c.Result < next || c.Result >= end {
			e.Notef(wire.ChangeMisplacedResult, result.Turn, "the result of %s is moved to just after its call in turn %d", c.Block.ID, c.Turn.Seq)
		} else if i > 0 && c.Result < calls[i-1].Result {
			e.Note(wire.ChangeOrder, result.Turn, "the results are put in the order of their calls")
		}
		e.placeResult(result)
	}
}

// place sends a part where it is, or holds back media that its role cannot have.
func (e *encoder) place(p *wire.Part) {
	if p.Is(canonical.KindMedia) && !e.roleTakesMedia(p) {
		e.holdBack(*p, phrase.Moved(string(p.Role)))
	} else {
		e.Ordered = append(e.Ordered, *p)
	}
}

func (e *encoder) roleTakesMedia(p *wire.Part) bool {
	switch p.Role {
	case canonical.RoleUser:
		return true
	case canonical.RoleSystem:
		return false
	default:
		return p.Own && !e.Rules.MediaFromUserOnly
	}
}

// holdBack keeps media for the next user message, with a label that says where it is from.
func (e *encoder) holdBack(p wire.Part, label string) {
	e.Note(wire.ChangeMedia, p.Turn, "media is moved to the next user message")
	p.Role = canonical.RoleUser
	e.heldBack = append(e.heldBack, e.NewText(canonical.RoleUser, p.Turn, jsonx.Escape(label)), p)
}

func (e *encoder) placeHeldBack() {
	if len(e.heldBack) > 0 {
		e.Ordered = append(e.Ordered, e.heldBack...)
		e.heldBack = emptied(e.heldBack)
	}
}
