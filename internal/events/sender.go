package events

import (
	"cmp"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// A Sender sends the events of one answer. A nil Sender does nothing, and starts nil blocks.
type Sender struct {
	send       func(Event)
	restorer   Restorer
	format     Format
	formatName string

	started int
	byKind  map[canonical.Kind][]*Block // in the order of their starts
	calls   map[callKey]bool
}

// A callKey is equal for a call and its repeat.
type callKey struct{ id, name string }

// NewSender returns a Sender that calls send. restorer may be nil.
func NewSender(send func(Event), restorer Restorer) *Sender {
	return &Sender{send: send, restorer: restorer, byKind: map[canonical.Kind][]*Block{}, calls: map[callKey]bool{}}
}

// SetFormat says which format a stream is in. It must precede the first start.
func (s *Sender) SetFormat(name string, f Format) {
	if s != nil {
		s.formatName = name
		s.format = f
	}
}

// PeekEntry is [Format.PeekEntry].
func (s *Sender) PeekEntry(entry *jsonx.Value) []canonical.Block {
	if s == nil {
		return nil
	}
	return s.format.PeekEntry(entry)
}

// StartContent is [Sender.Start] for an object of a message's content.
func (s *Sender) StartContent(v *jsonx.Value) *Block {
	if s == nil || v.Kind() != jsonx.Object {
		return nil
	}
	return s.Start(s.format.PeekBlock(v))
}

// StartEntry starts the blocks of an entry, and returns the last. The others are ended.
func (s *Sender) StartEntry(entry *jsonx.Value) (last *Block) {
	for _, b := range s.PeekEntry(entry) {
		last.End()
		last = s.Start(b)
	}
	return last
}

// Start begins a block with what it holds so far. A call with the id and the name of an earlier
// one is most likely that one again, so it is left to [Sender.Finish], and Start returns nil.
func (s *Sender) Start(from canonical.Block) *Block {
	if s == nil {
		return nil
	}
	if key := (callKey{cmp.Or(from.RawID, from.Signature), from.Name}); from.Kind == canonical.KindCall && key.id != "" {
		if s.calls[key] {
			return nil
		}
		s.calls[key] = true
	}
	b := s.newBlock(from.Kind)
	b.Restart(from)
	return b
}

func (s *Sender) newBlock(kind canonical.Kind) *Block {
	b := &Block{sender: s, head: Event{Index: s.started, Block: kind}}
	if kind == canonical.KindCall {
		b.head.Call = len(s.byKind[kind])
	}
	s.started++
	s.byKind[kind] = append(s.byKind[kind], b)
	return b
}

// Finish makes the events add up to a turn in the format f. The turn is zero if there is no answer.
// Blocks are matched within their kind, as chat messages keep no order between kinds.
func (s *Sender) Finish(turn canonical.Turn, f Format) {
	if s == nil {
		return
	}
	matched := map[canonical.Kind]int{}
	for _, stored := range turn.Blocks {
		if matched[stored.Kind] == len(s.byKind[stored.Kind]) {
			s.newBlock(stored.Kind)
		}
		f.ShowBuiltin(&stored)
		s.byKind[stored.Kind][matched[stored.Kind]].settle(stored)
		matched[stored.Kind]++
	}
	surplus := make([]*Block, s.started)
	for kind, blocks := range s.byKind {
		for _, b := range blocks[matched[kind]:] {
			surplus[b.head.Index] = b
		}
	}
	for _, b := range surplus {
		b.discard()
	}
	if turn.Usage != (canonical.Usage{}) {
		s.send(Event{Kind: Usage, Usage: turn.Usage})
	}
}
