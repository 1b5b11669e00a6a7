package anthropic

import (
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
	"github.com/histstore/histstore/internal/wire/claude"
)

// An assembler takes the events of the Messages API.
type assembler struct {
	*stream.Draft
	content stream.Blocks
}

func newAssembler(d *stream.Draft) stream.Assembler {
	return &assembler{Draft: d, content: stream.NewBlocks(d.Root.At("content"))}
}

func (a *assembler) Add(e stream.Event) (bool, error) {
	v := e.Data
	index := v.Get("index").Int()
	switch e.Kind() {
	case "message_start":
		a.Root.Overlay(v.Get("message"), "content")
		for i, whole := range v.Get("message", "content").Items() {
			a.start(i, whole).Close()
		}
	case "content_block_start":
		a.start(index, v.Get("content_block"))
	case "content_block_delta":
		a.addDelta(a.content.Get(index), v.Get("delta"))
	case "content_block_stop":
		a.content.Close(index)
	case "message_delta":
		a.Root.Overlay(v, "type", "delta", "usage", "content")
		a.Root.Overlay(v.Get("delta"), "content")
		a.Root.At("usage").Overlay(v.Get("usage"))
		a.MayEnd = a.MayEnd || !v.Get("delta", "stop_reason").Empty()
	case "message_stop":
		a.Root.Overlay(v, "type", "content")
		return true, nil
	}
	return false, nil
}

func (a *assembler) start(index int, v *jsonx.Value) *stream.Block {
	a.emit(v.Get("type").Str(), v)
	b := a.content.Start(index, v)
	b.Live = a.Events.StartContent(v)
	return b
}

func (a *assembler) emit(kind string, v *jsonx.Value) {
	switch kind {
	case "text", "text_delta":
		a.Say(v.Get("text"))
	case "thinking", "thinking_delta":
		a.Think(v.Get("thinking"))
	}
}

// addDelta treats a type that it does not know as the known ones go: strings are appended.
func (a *assembler) addDelta(b *stream.Block, delta *jsonx.Value) {
	a.emit(delta.Get("type").Str(), delta)
	for _, v := range delta.Members() {
		switch v.Name {
		case "type":
		case "partial_json":
			if !v.Empty() {
				b.At("input").JoinArguments(v, b.Live)
			}
		case "text", "thinking":
			b.At(v.Name).Join(v)
			b.Live.Add(v)
		case "citation":
			b.At("citations").Push(v)
		default:
			b.At(v.Name).Join(v)
		}
	}
}

func (a *assembler) Finish() bool {
	if a.MayEnd {
		a.content.CloseAll()
	}
	var calls []stream.Call
	for i, b := range a.content.Order {
		if b.Has("input") {
			b.At("input").ParseArguments(a.content.Finished(i, claude.RanOut(a.Root.At("stop_reason").Str())))
			calls = append(calls, stream.Call{Block: b.Node, ID: b.At("id").Str(), Name: b.At("name").Str(), Arguments: b.At("input")})
		}
		if !b.Closed && b.Has("thinking") {
			b.At("signature").Set(nil)
		}
	}
	stream.DropResentCalls(a.content.List, calls)
	return len(a.content.Order) > 0
}
