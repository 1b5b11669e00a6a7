package interactions

import (
	"cmp"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
)

// An assembler takes the events of an interaction. The last has the status and the usage, but not the steps.
type assembler struct {
	*stream.Draft
	steps stream.Blocks
	audio []*stream.Node // the data of each recording
	ended bool
}

func newAssembler(d *stream.Draft) stream.Assembler {
	return &assembler{Draft: d, steps: stream.NewBlocks(d.Root.At("steps"))}
}

func (a *assembler) Add(e stream.Event) (bool, error) {
	v := e.Data
	index := v.Get("index").Int()
	a.Root.Overlay(v.Get("interaction"), "steps")
	a.Root.At("usage").Update(cmp.Or(v.Get("usage"), v.Get("metadata", "total_usage")))
	switch eventType(e) {
	case "step.start":
		a.start(index, v.Get("step"))
	case "step.delta":
		a.addDelta(a.steps.Get(index), v.Get("delta"))
	case "step.stop":
		a.steps.Close(index)
	case "interaction.completed":
		return true, a.end(v.Get("interaction"))
	}
	return false, nil
}

// start begins a step, which may hold text already.
func (a *assembler) start(index int, step *jsonx.Value) *stream.Block {
	for _, block := range step.Get("summary").Items() {
		a.Think(block.Get("text"))
	}
	if typeOf(step) == modelOutput {
		for _, block := range step.Get("content").Items() {
			a.Say(block.Get("text"))
		}
	}
	b := a.steps.Start(index, step)
	b.Live = a.Events.StartEntry(step)
	return b
}

func (a *assembler) addDelta(step *stream.Block, delta *jsonx.Value) {
	switch kind := typeOf(delta); {
	case isContentBlock(delta):
		step.At("type").Ensure(jsonx.Text(modelOutput))
		if a.addContent(step.At("content"), delta) {
			step.Live.Add(delta.Get("text"))
		} else {
			step.Live.End()
			step.Live = a.Events.StartContent(delta)
		}
		a.Say(delta.Get("text"))
	case kind == "thought_summary":
		a.addContent(step.At("summary"), delta.Get("content"))
		a.Think(delta.Get("content", "text"))
		step.Live.Add(delta.Get("content", "text"))
	case kind == "thought_signature":
		step.At("signature").Update(delta.Get("signature"))
	case kind == "arguments_delta":
		if piece := delta.Get("arguments"); !piece.Empty() { // the pieces replace the {} that the step began with
			step.At("arguments").JoinArguments(piece, step.Live)
		}
	case kind == "text_annotation_delta":
		if text := step.At("content").Last(); text != nil {
			text.At("annotations").Extend(delta.Get("annotations"))
		}
	default: // a server tool's delta has members of its step
		step.Overlay(delta, "type")
	}
}

// addContent adds a block to a list. Text and audio come in pieces, and continue the block before them.
func (a *assembler) addContent(list *stream.Node, block *jsonx.Value) (continued bool) {
	kind := typeOf(block)
	last := list.Last()
	inPieces := kind == "text" || kind == "audio"
	switch {
	case block == nil:
	case inPieces && last != nil && last.At("type").Str() == kind:
		last.Merge(block, "text", "data")
		return true
	case kind == "audio":
		a.audio = append(a.audio, list.Push(block).At("data"))
	default:
		list.Push(block)
	}
	return false
}

func (a *assembler) end(interaction *jsonx.Value) error {
	a.ended = true
	if len(a.steps.Order) == 0 { // nothing was streamed, so they may all be here
		for i, step := range interaction.Get("steps").Items() {
			a.start(i, step).Close()
		}
	}
	if err := failure(interaction); err != nil {
		return err
	}
	return nil
}

func (a *assembler) Finish() bool {
	ranOut := a.Root.At("status").Str() == incomplete
	if !a.ended {
		a.Root.At("status").Set(jsonx.Text(incomplete))
	}
	var calls []stream.Call
	for i, step := range a.steps.Order {
		switch step.At("type").Str() {
		case functionCall:
			step.At("arguments").ParseArguments(a.steps.Finished(i, ranOut))
			calls = append(calls, stream.Call{Block: step.Node, ID: step.At("id").Str(), Name: step.At("name").Str(), Arguments: step.At("arguments")})
		case thought:
			if !step.Closed {
				step.At("signature").Set(nil)
			}
		}
	}
	for _, data := range a.audio {
		data.JoinBase64()
	}
	stream.DropResentCalls(a.steps.List, calls)
	return len(a.steps.Order) > 0
}
