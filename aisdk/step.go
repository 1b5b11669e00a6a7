package aisdk

import (
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

// A step is what the browser has been sent of one answer.
type step struct {
	*stream
	key    string // that its turn will be stored under
	format provider.Format

	begun   bool // its start was sent
	shown   []*shownPart
	byIndex map[int]*shownPart
	// discarded says that a block was taken back. Further events are then ignored, as only
	// the stored turn shows whether anything that the browser has must go.
	discarded bool
}

// A shownPart is a text, reasoning or call that has begun in the browser.
type shownPart struct {
	partType string
	id       string
	text     strings.Builder
	ended    bool // it gets no more pieces
	closed   bool // its end was sent
}

func (p *shownPart) isCall() bool { return strings.HasPrefix(p.partType, toolPrefix) }

// showsPart reports whether an event adds to what the browser shows. A text begins with its first piece,
// since one with none has no part. A built-in call waits for its turn, on which its id depends.
func showsPart(e provider.Event) bool {
	switch e.Kind {
	case provider.EventText, provider.EventReasoning:
		return true
	case provider.EventStart, provider.EventArguments:
		return e.Block == canonical.KindCall
	default:
		return false
	}
}

func (s *step) forward(e provider.Event) {
	p := s.byIndex[e.Index]
	switch {
	case s.discarded:
	case showsPart(e):
		if p == nil {
			p = s.startBlock(e)
			s.byIndex[e.Index] = p
		}
		s.extend(p, e.Text)
	case p == nil:
	case e.Kind == provider.EventEnd:
		p.ended = true
		s.closeEnded()
	case e.Kind == provider.EventDiscard:
		s.discarded = true
	}
}

func (s *step) startBlock(e provider.Event) *shownPart {
	switch e.Block {
	case canonical.KindCall:
		return s.startCall(e.Name, call{ToolCallID: canonical.CallID(string(s.format), e.RawID, e.Name, s.key, e.Call)})
	case canonical.KindReasoning:
		return s.startText(reasoningType)
	default:
		return s.startText(textType)
	}
}

func (s *step) startText(partType string) *shownPart {
	p := s.add(partType, partID(s.key, len(s.shown)))
	s.send(chunk{Type: partType + "-start", ID: p.id})
	return p
}

func (s *step) startCall(tool string, c call) *shownPart {
	p := s.add(toolPrefix+tool, c.ToolCallID)
	s.send(chunk{Type: "tool-input-start", ToolName: &tool, call: c})
	return p
}

func (s *step) add(partType, id string) *shownPart {
	p := &shownPart{partType: partType, id: id}
	s.shown = append(s.shown, p)
	s.closeEnded()
	return p
}

func (s *step) extend(p *shownPart, piece string) {
	switch {
	case piece == "":
	case p.isCall():
		s.send(chunk{Type: "tool-input-delta", InputTextDelta: piece, call: call{ToolCallID: p.id}})
	default:
		p.text.WriteString(piece)
		s.send(chunk{Type: p.partType + "-delta", ID: p.id, Delta: piece})
	}
}

// closeEnded leaves the last part open, as only the stored turn shows whether it was cut off.
func (s *step) closeEnded() {
	for _, p := range s.shown[:len(s.shown)-1] {
		if p.ended && !p.isCall() {
			s.close(p)
		}
	}
}

func (s *step) close(p *shownPart) {
	if !p.closed {
		p.closed = true
		s.send(chunk{Type: p.partType + "-end", ID: p.id})
	}
}

// reset takes back all that the browser has of the step.
func (s *step) reset() {
	if len(s.shown) > 0 {
		s.send(chunk{Type: "reset-step"})
	}
	s.shown = nil
	s.byIndex = map[int]*shownPart{}
	s.discarded = false
}

// complete makes the browser's step into the parts of its stored turn.
func (s *step) complete(key string, parts []*part) {
	if !s.leadsTo(parts) {
		s.reset()
	}
	s.key = key
	for i, p := range parts {
		switch {
		case p.Type == fileType:
			s.add(fileType, "")
			s.send(chunk{Type: fileType, file: p.file})
		case p.Text == nil:
			s.completeCall(i, p)
		default:
			s.completeText(i, p)
		}
	}
	s.send(chunk{Type: "finish-step"})
}

// leadsTo reports whether adding to what is shown can give those parts.
func (s *step) leadsTo(parts []*part) bool {
	if len(s.shown) > len(parts) {
		return false
	}
	for i, shown := range s.shown {
		if !shown.leadsTo(parts[i]) {
			return false
		}
	}
	return true
}

func (p *shownPart) leadsTo(final *part) bool {
	switch {
	case p.partType != final.Type:
		return false
	case p.isCall(): // its whole input replaces the pieces
		return p.id == final.ToolCallID
	case p.partType == reasoningType && p.id != final.ID:
		return false
	case p.closed:
		return final.State == stateDone && *final.Text == p.text.String()
	}
	return strings.HasPrefix(*final.Text, p.text.String())
}

func (s *step) completeText(place int, final *part) {
	if place == len(s.shown) {
		s.startText(final.Type)
	}
	p := s.shown[place]
	s.extend(p, (*final.Text)[p.text.Len():])
	if final.State == stateDone {
		s.close(p)
	}
}

// completeCall sends a call's whole input. That is the browser's cue to run a tool
// of its own, so it is sent only once the call is stored.
func (s *step) completeCall(place int, final *part) {
	tool := final.toolName()
	c := call{ToolCallID: final.ToolCallID, ProviderExecuted: final.ProviderExecuted}
	if place == len(s.shown) {
		s.startCall(tool, c)
	}
	c.Input = final.Input
	if final.State == stateFailed {
		c.ErrorText = final.ErrorText
		s.send(chunk{Type: "tool-input-error", ToolName: &tool, call: c})
		return
	}
	s.send(chunk{Type: "tool-input-available", ToolName: &tool, call: c})
}
