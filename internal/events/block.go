package events

import (
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// A Block sends the events of one block. A nil Block does nothing.
type Block struct {
	sender *Sender
	head   Event // what all its events have
	progress
}

// progress is how far a block has come since its start.
type progress struct {
	started, ended bool
	received, sent strings.Builder
	characters     jsonx.Joiner
	object         objectScanner
	filter         Filter
}

// noArguments is how many streams begin a call, before its real arguments.
const noArguments = "{}"

// Restart begins the block anew with what from holds, unless it has that name and raw id already.
func (b *Block) Restart(from canonical.Block) {
	if b == nil {
		return
	}
	var filter Filter
	if s := b.sender; s.restorer != nil && from.Kind == canonical.KindCall {
		filter = s.restorer.RestoreStart(s.formatName, &from)
	}
	b.sender.format.ShowBuiltin(&from)
	if !b.isStartOf(from) {
		b.begin(from)
		b.filter = filter
		b.add(contentOf(from))
	}
}

// Empty reports whether the block has had none of its text or arguments.
func (b *Block) Empty() bool { return b != nil && b.received.Len() == 0 }

// Add takes the next piece of the block's text or arguments, if v is a string.
func (b *Block) Add(v *jsonx.Value) {
	if b != nil && v.Kind() == jsonx.String {
		b.add(v.Str())
	}
}

// AddAfter is [Block.Add] for a string whose first bytes, as it is escaped, repeat earlier pieces.
func (b *Block) AddAfter(v *jsonx.Value, repeated int) {
	if b != nil {
		quoted := v.JSON()
		b.add(jsonx.Unescape(quoted[1+repeated : len(quoted)-1]))
	}
}

func (b *Block) add(piece string) {
	isPlaceholder := b.head.Block == canonical.KindCall && b.Empty() && piece == noArguments
	if !isPlaceholder && b.head.Block != canonical.KindOpaque {
		b.receive(piece)
	}
}

func (b *Block) receive(piece string) {
	if b.ended || b.object.closed { // what follows whole arguments is most likely a repeat
		return
	}
	b.received.WriteString(piece)
	if b.head.Block == canonical.KindCall {
		piece = b.object.scan(piece, b.sender.format.StoresObjects())
	}
	if b.filter != nil {
		piece = b.filter(piece, b.object.closed)
	}
	b.sendText(b.characters.Join(piece))
}

// End ends the block. A call with an object for its arguments has {} if none came.
func (b *Block) End() {
	if b == nil {
		return
	}
	if b.sender.format.StoresObjects() && b.head.Block == canonical.KindCall && b.Empty() {
		b.receive(noArguments)
	}
	b.sendText(b.characters.Flush())
	b.end()
}

// EndIfWhole ends a call if its arguments are a whole object. It is for formats that do not say when one ends.
func (b *Block) EndIfWhole() {
	if b != nil && b.object.closed {
		b.End()
	}
}

// EndAs ends the block, after what its final form has beyond the pieces so far.
func (b *Block) EndAs(final canonical.Block) {
	if b == nil {
		return
	}
	b.Restart(final)
	b.sender.format.ShowBuiltin(&final)
	if rest, ok := strings.CutPrefix(contentOf(final), b.received.String()); ok {
		b.receive(rest)
	}
	b.End()
}

// settle makes the block's events add up to a stored block, and ends it.
func (b *Block) settle(stored canonical.Block) {
	content := jsonx.ToValidText(contentOf(stored))
	rest, ok := strings.CutPrefix(content, b.sent.String())
	if !ok || !b.isStartOf(stored) || b.ended && rest != "" {
		b.begin(stored)
		rest = content
	}
	b.sendText(rest)
	b.end()
}

func (b *Block) isStartOf(from canonical.Block) bool {
	name, rawID := namesOf(from)
	return b.started && name == b.head.Name && rawID == b.head.RawID
}

func (b *Block) begin(from canonical.Block) {
	b.discard()
	b.head.Name, b.head.RawID = namesOf(from)
	b.progress = progress{started: true}
	b.send(Start, "")
}

func (b *Block) end() {
	if !b.ended {
		b.ended = true
		b.send(End, "")
	}
}

func (b *Block) discard() {
	if b != nil && b.started {
		b.end()
		b.send(Discard, "")
	}
}

func (b *Block) sendText(text string) {
	if text == "" {
		return
	}
	b.sent.WriteString(text)
	switch b.head.Block {
	case canonical.KindText:
		b.send(Text, text)
	case canonical.KindReasoning:
		b.send(Reasoning, text)
	default:
		b.send(Arguments, text)
	}
}

func (b *Block) send(kind, text string) {
	e := b.head
	e.Kind = kind
	e.Text = text
	b.sender.send(e)
}

// namesOf leaves out a format's own words for varieties of text and reasoning.
func namesOf(b canonical.Block) (name, rawID string) {
	if b.Kind == canonical.KindCall || b.Kind == canonical.KindOpaque {
		return b.Name, b.RawID
	}
	return "", ""
}

// contentOf returns what the pieces of a block add up to.
func contentOf(b canonical.Block) string {
	if b.Kind == canonical.KindText || b.Kind == canonical.KindReasoning {
		return b.Text
	}
	return b.Arguments
}
