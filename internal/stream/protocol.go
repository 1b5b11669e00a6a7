// Package stream turns whatever a provider answered into that provider's ordinary,
// non-streamed response, and a response back into a stream.
//
// Reading has two layers. A source, here, cuts bytes into events. It knows framings and how
// errors arrive in them, but no provider's events. An [Assembler], in a family's folder, adds
// the events to a [Draft] of the response and knows nothing of bytes.
package stream

import (
	"cmp"

	"github.com/histstore/histstore/internal/events"
	"github.com/histstore/histstore/internal/jsonx"
)

// Protocol is one shape of responses and their events.
type Protocol struct {
	// Recognizes reports whether a response or an event has this shape.
	Recognizes func(e Event) bool
	// IsResponse tells a whole response from the first event of a stream.
	IsResponse func(v *jsonx.Value) bool
	// Refusal returns the error that a response or an event holds in a place of this protocol's own. It may be nil.
	Refusal func(v *jsonx.Value) *Error
	// Choose leaves a whole response only its first choice, and returns the error of that. It may be nil.
	Choose func(response *jsonx.Value) error
	// Assemble begins to read a stream.
	Assemble func(*Draft) Assembler

	// Write sends a response as a stream, of the given ContentType.
	Write       func(w *Writer, response *jsonx.Value)
	ContentType string
}

// Event is one JSON value of an answer, with the name that its framing gave it.
type Event struct {
	Name string
	Data *jsonx.Value // nil for DoneMark
}

// DoneMark is the name of the event with which some streams end.
const DoneMark = "[DONE]"

// Kind returns the event's type, or else its name.
func (e Event) Kind() string { return cmp.Or(e.Data.Get("type").Str(), e.Name) }

// Assembler builds a response from its events.
type Assembler interface {
	// Add takes an event, and reports whether no more can follow.
	Add(e Event) (last bool, err error)
	// Finish makes the draft a response, and reports whether it has any content.
	Finish() bool
}

// Draft is what an [Assembler] works on.
type Draft struct {
	Root Node
	Deltas
	Events *events.Sender // nil if nobody listens
	MayEnd bool           // the answer is whole, so the stream can end here without its last event
}

// Has returns an IsResponse for the responses that have the named member.
func Has(name string) func(*jsonx.Value) bool {
	return func(v *jsonx.Value) bool { return v.Get(name) != nil }
}

// FirstChoice returns the choice with index 0, or nil.
func FirstChoice(choices *jsonx.Value) *jsonx.Value {
	for _, choice := range choices.Items() {
		if choice.Get("index").Int() == 0 {
			return choice
		}
	}
	return nil
}

// KeepFirstChoice drops all other choices from a list, and returns the first.
func KeepFirstChoice(choices *jsonx.Value) *jsonx.Value {
	first := FirstChoice(choices)
	if first != nil {
		choices.Replace(jsonx.List(first))
	}
	return first
}
