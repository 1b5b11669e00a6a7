package gemini

import (
	"cmp"

	"github.com/histstore/histstore/internal/events"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
)

// An assembler takes responses that each hold the next parts.
type assembler struct {
	*stream.Draft
	candidate  *stream.Node  // nil until one comes
	open       *stream.Node  // the last part, if it is plain text
	thought    bool          // and whether it is a thought
	live       *events.Block // the events of the last part
	calls      []stream.Call
	hasContent bool
}

func newAssembler(d *stream.Draft) stream.Assembler { return &assembler{Draft: d} }

func (g *assembler) Add(e stream.Event) (bool, error) {
	g.Root.Overlay(e.Data, "candidates")
	candidate := stream.FirstChoice(e.Data.Get("candidates"))
	if candidate != nil && g.candidate == nil {
		g.candidate = g.Root.At("candidates").Push(stream.EmptyObject)
	}
	for _, v := range candidate.Members() {
		switch field := g.candidate.At(v.Name); v.Name {
		case "content":
			field.Ensure(stream.EmptyObject).Overlay(v, "parts")
			g.addParts(field.At("parts"), v.Get("parts"))
		case "citationMetadata", "logprobsResult": // about this chunk alone
			field.Ensure(stream.EmptyObject).Merge(v)
		case "groundingMetadata":
			field.Ensure(stream.EmptyObject).Overlay(v)
		default:
			field.Update(v)
		}
	}
	g.MayEnd = g.MayEnd || !candidate.Field("finishReason").Empty()
	return false, nil
}

// addParts joins text across chunks. Parts that came in one chunk are apart in a whole response too.
func (g *assembler) addParts(list *stream.Node, parts *jsonx.Value) {
	if parts != nil {
		list.Ensure(stream.EmptyList)
	}
	for i, part := range parts.Items() {
		text := part.Get("text")
		thought := part.Get("thought").True()
		plain := plainText(part)
		continues := i == 0 && g.open != nil && g.thought == thought
		g.Emit(text, thought)
		switch {
		case plain && text.Empty():
			continue
		case plain && continues:
			g.open.At("text").Join(text)
			g.live.Add(text)
		case plain:
			g.startLive(part)
			g.open = list.Push(part)
			g.thought = thought
		default:
			g.startLive(part)
			g.live.End()
			g.open = nil
			g.addWhole(list.Push(part), part)
		}
		g.hasContent = true
	}
}

// startLive ends the events of the last part, and begins those of the next.
func (g *assembler) startLive(part *jsonx.Value) {
	g.live.End()
	g.live = g.Events.StartContent(part)
}

// addWhole notes a part that is a call. One with no id is known by its signature.
func (g *assembler) addWhole(block *stream.Node, part *jsonx.Value) {
	call := part.Field("functionCall")
	isFragment := call.Field("partialArgs") != nil || call.Field("willContinue").True() // those are not joined
	if call.Get("name").Empty() || isFragment {
		return
	}
	id := cmp.Or(call.Get("id").Str(), part.Field("thoughtSignature").Str())
	g.calls = append(g.calls, stream.Call{Block: block, ID: id, Name: call.Get("name").Str(), Arguments: block.At(call.Name, "args")})
}

// plainText reports whether a part holds text, and no signature or anything else.
func plainText(part *jsonx.Value) bool {
	for _, member := range part.Members() {
		if member.Name != "text" && member.Name != "thought" && !member.Missing() {
			return false
		}
	}
	return part.Get("text").Kind() == jsonx.String
}

func (g *assembler) Finish() bool {
	if len(g.calls) > 1 {
		stream.DropResentCalls(g.candidate.At("content", "parts"), g.calls)
	}
	return g.hasContent
}
