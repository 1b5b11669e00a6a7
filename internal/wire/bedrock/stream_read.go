package bedrock

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
	"github.com/histstore/histstore/internal/wire/claude"
)

// An assembler takes the events of ConverseStream.
type assembler struct {
	*stream.Draft
	message *stream.Node
	content stream.Blocks
}

func newAssembler(d *stream.Draft) stream.Assembler {
	message := d.Root.At("output", "message")
	message.At("role").Set(jsonx.Text("assistant"))
	return &assembler{Draft: d, message: message, content: stream.NewBlocks(message.At("content"))}
}

func (b *assembler) Add(e stream.Event) (bool, error) {
	v := e.Data
	index := v.Get("contentBlockIndex").Int()
	switch e.Name {
	case "messageStart":
		b.message.At("role").Update(v.Get("role"))
	case "contentBlockStart":
		if start := v.Get("start"); !start.Empty() {
			b.content.Start(index, start).Live = b.Events.StartContent(start)
		}
	case "contentBlockDelta":
		for _, delta := range v.Get("delta").Members() {
			b.addDelta(b.content.Get(index), delta)
		}
	case "contentBlockStop":
		b.content.Close(index)
	case "messageStop", "metadata":
		b.Root.Overlay(v, "p", "output") // "p" is padding
	}
	b.MayEnd = b.Root.Has("stopReason")
	return e.Name == "metadata" && b.MayEnd, nil
}

func (b *assembler) addDelta(to *stream.Block, v *jsonx.Value) {
	switch v.Name {
	case "text":
		to.At("text").Join(v)
		b.Say(v)
		b.sendText(to, canonical.KindText, v)
	case "toolUse":
		to.At("toolUse").Overlay(v, "input")
		to.At("toolUse", "input").JoinArguments(v.Get("input"), to.Live)
	case "citation":
		to.At("citationsContent", "citations").Push(v)
	case "toolResult":
		to.At("toolResult", "content").Extend(v)
	case "reasoningContent":
		for _, piece := range v.Members() {
			if piece.Name == "text" || piece.Name == "signature" {
				to.At(v.Name, "reasoningText", "text").Ensure(stream.EmptyString)
				to.At(v.Name, "reasoningText", piece.Name).Join(piece)
			} else {
				to.At(v.Name, piece.Name).Join(piece)
			}
		}
		b.Think(v.Get("text"))
		b.sendText(to, canonical.KindReasoning, v.Get("text"))
	default:
		if v.Kind() == jsonx.Object {
			to.At(v.Name).Merge(v)
		} else {
			to.At(v.Name).Join(v)
		}
	}
}

// sendText sends a piece of text or reasoning. Those blocks begin with their first delta.
func (b *assembler) sendText(to *stream.Block, kind canonical.Kind, piece *jsonx.Value) {
	if to.Live == nil {
		to.Live = b.Events.Start(canonical.Block{Kind: kind})
	}
	to.Live.Add(piece)
}

func (b *assembler) Finish() bool {
	if b.MayEnd {
		b.content.CloseAll()
	}
	var calls []stream.Call
	for i, item := range b.content.Order {
		switch {
		case item.Has("toolUse"):
			use := item.At("toolUse")
			use.At("input").ParseArguments(b.content.Finished(i, claude.RanOut(b.Root.At("stopReason").Str())))
			calls = append(calls, stream.Call{Block: item.Node, ID: use.At("toolUseId").Str(), Name: use.At("name").Str(), Arguments: use.At("input")})
		case item.Has("citationsContent") && item.Has("text"):
			item.At("citationsContent", "content").Push(stream.EmptyObject).WithNode("text", item.At("text"))
			item.At("text").Set(nil)
		case item.Has("reasoningContent"):
			finishReasoning(item.At("reasoningContent"), item.Closed)
		}
	}
	stream.DropResentCalls(b.content.List, calls)
	return len(b.content.Order) > 0
}

func finishReasoning(reasoning *stream.Node, closed bool) {
	reasoning.At("redactedContent").JoinBase64()
	if !closed { // its signature may be cut too
		reasoning.At("redactedContent").Set(nil)
		reasoning.At("reasoningText", "text").Ensure(stream.EmptyString)
		reasoning.At("reasoningText", "signature").Set(nil)
	}
}
