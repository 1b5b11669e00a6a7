package provider

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/events"
)

// Event is a step in the arrival of an answer, alike for every format, streamed or not.
//
// Each block has a start, any number of pieces, and an end, also in a stream that is cut.
// Blocks may overlap. The events add up to the turn: its blocks of each kind are those that
// were started and not discarded, in the order of Index, and their pieces make up their Text or
// Arguments exactly, with U+FFFD for invalid Unicode.
//
// Run calls from the turn, not from events: only the turn shows that a call is whole.
type Event struct {
	Kind EventKind

	// Index numbers the blocks from 0 as they first start. It need not be a place in the
	// turn's Blocks, since a chat message is stored with all its reasoning first, whenever that came.
	Index int
	// Block is the kind of the block.
	Block canonical.Kind
	// Call is a call's place among the turn's calls: its stored id is turn.Calls()[e.Call].ID.
	Call int
	// Name and RawID are those of a call or an opaque block. A built-in call is stored as an
	// opaque block, and here has the name, raw id and arguments with which it is pending.
	Name, RawID string

	// Text is a piece of text, reasoning or arguments. It is valid UTF-8, and never empty.
	Text string
	// Usage is set on an EventUsage, which is about no block.
	Usage canonical.Usage
}

// EventKind says what an [Event] reports. Later versions may add kinds.
type EventKind string

// The kinds of event.
const (
	EventStart     EventKind = events.Start     // a block begins
	EventText      EventKind = events.Text      // a piece of text
	EventReasoning EventKind = events.Reasoning // a piece of reasoning
	EventArguments EventKind = events.Arguments // a piece of a call's arguments
	EventEnd       EventKind = events.End       // a block gets no more pieces
	EventUsage     EventKind = events.Usage     // the last event, if the provider counted tokens

	// EventDiscard takes back a block that has ended, because it is stored otherwise than it
	// was streamed. If it is stored at all, it starts again under the same Index. This is rare.
	EventDiscard EventKind = events.Discard
)

// newSender returns nil if there is no callback.
func newSender(onEvent func(Event), restorer events.Restorer) *events.Sender {
	if onEvent == nil {
		return nil
	}
	send := func(e events.Event) {
		onEvent(Event{
			Kind: EventKind(e.Kind), Index: e.Index, Block: e.Block, Call: e.Call,
			Name: e.Name, RawID: e.RawID, Text: e.Text, Usage: e.Usage,
		})
	}
	return events.NewSender(send, restorer)
}
