package server

import (
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

// arriving is what a stream knows of the answer's blocks. It gives them the items that [cutIntoItems] will.
type arriving struct {
	blocks  map[int]*openBlock // by their index in events
	counts  itemCounts
	message *openItem // the one that a text would be a part of, or nil
}

type openBlock struct {
	item  *openItem // nil for a text until it has a piece, and for a block that is sent whole
	part  int
	text  strings.Builder // of its part
	ended bool
}

// translate sends an event of the upstream's answer at once.
func (s *eventStream) translate(e provider.Event) {
	b := s.blocks[e.Index]
	switch {
	case b == nil && e.Kind == provider.EventStart:
		s.startBlock(e)
	case b == nil || b.ended:
		// What was sent of a discarded block cannot be taken back. The item has the truth when it is done.
	case e.Kind == provider.EventText || e.Kind == provider.EventReasoning:
		s.addText(b, e.Text)
	case e.Kind == provider.EventArguments && b.item != nil:
		s.sendPiece(b.item, 0, e.Text)
	case e.Kind == provider.EventEnd:
		b.ended = true
		if b.text.Len() > 0 {
			s.endPart(b.item, b.part, b.text.String())
		}
	}
	s.flush()
}

func (s *eventStream) startBlock(e provider.Event) {
	b := &openBlock{}
	s.blocks[e.Index] = b
	turn := &s.response.turn
	switch e.Block {
	case canonical.KindReasoning:
		b.item = s.announceNext(reasoningItem, itemJSON{Type: "reasoning"})
	case canonical.KindCall:
		id := canonical.CallID(turn.Origin.Format, e.RawID, e.Name, s.response.key, e.Call)
		call := spellCall(turn, &canonical.Block{ID: id, Name: e.Name})
		call.Status = inProgress
		b.item = s.announceNext(callItem, call)
	case canonical.KindMedia:
		s.message = nil
	}
}

func (s *eventStream) announceNext(kind itemKind, it itemJSON) *openItem {
	s.message = nil
	it.ID = s.response.itemID(s.counts.next(kind))
	return s.announce(it)
}

func (s *eventStream) addText(b *openBlock, text string) {
	if b.item == nil {
		if s.message == nil || isNative(&s.response.turn) {
			s.message = s.announceNext(messageItem, itemJSON{Type: "message", Role: string(canonical.RoleAssistant), Status: inProgress})
		}
		b.item = s.message
	}
	if b.text.Len() == 0 {
		b.part = s.beginPart(b.item)
	}
	b.text.WriteString(text)
	s.sendPiece(b.item, b.part, text)
}
