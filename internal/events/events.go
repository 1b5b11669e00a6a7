// Package events tells an app of an answer's blocks while they arrive.
//
// The assembler of a stream says what it can see, through a [Sender]. It need not be right:
// [Sender.Finish] compares what was sent with the finished turn, sends what is missing, and
// takes back what was wrong. So the events add up to the turn whatever a server does.
package events

import (
	"io"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// Event is the Event of package provider, which documents it.
type Event struct {
	Kind        string
	Index, Call int
	Block       canonical.Kind
	Name, RawID string
	Text        string
	Usage       canonical.Usage
}

// The kinds of event.
const (
	Start     = "start"
	Text      = "text"
	Reasoning = "reasoning"
	Arguments = "arguments"
	End       = "end"
	Discard   = "discard"
	Usage     = "usage"
)

// A Format reads pieces of an answer as they would be stored. It does not change them.
type Format interface {
	// PeekEntry returns the blocks of a message, or of an item that stands in place of one.
	PeekEntry(entry *jsonx.Value) []canonical.Block
	// PeekBlock returns the block that an object of a message's content is.
	PeekBlock(v *jsonx.Value) canonical.Block
	// ShowBuiltin gives an opaque block that stands for a built-in call the name, raw id and arguments of that.
	ShowBuiltin(b *canonical.Block)
	// StoresObjects reports whether arguments are stored as an object, and so without the white space of their pieces.
	StoresObjects() bool
}

// A Restorer undoes in an answer what an export did to the app's tools.
type Restorer interface {
	// RestoreStart restores the name of a call that begins. It returns the filter
	// for its arguments, or nil if they stay as they are.
	RestoreStart(format string, call *canonical.Block) Filter
	// RestoreTurn restores the calls of a whole answer.
	RestoreTurn(answer *canonical.Turn) error
}

// A Filter turns the next piece of a call's arguments into what the app gets for it, which
// may be nothing yet. last says that the piece closes them.
type Filter func(piece string, last bool) string

// Restored is the body of an answer that needs restoring. It carries the [Restorer] from
// package history to package provider, whose public API has no place for one.
type Restored struct {
	io.Reader
	Restorer
}
