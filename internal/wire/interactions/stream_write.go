package interactions

import (
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
)

// writeStream sends the start, the deltas and the end of each step.
func writeStream(w *stream.Writer, resp *jsonx.Value) {
	send := func(name string, event *stream.Node) { w.Named(name, event.With("event_type", jsonx.Text(name))) }

	begun := stream.NodeOf(resp).With("steps", nil).With("usage", nil).With("errors", nil).With("status", jsonx.Text("in_progress"))
	send("interaction.created", stream.Object().WithNode("interaction", begun))
	for i, step := range resp.Get("steps").Items() {
		at := func() *stream.Node { return stream.Object().With("index", jsonx.Int(i)) }
		start, deltas := splitStep(w, step)
		send("step.start", at().WithNode("step", start))
		for _, delta := range deltas {
			send("step.delta", at().WithNode("delta", delta))
		}
		w.Arrived()
		send("step.stop", at())
		if !step.Get("signature").Empty() { // which counts only in a step that has ended
			w.Arrived()
		}
	}
	send("interaction.completed", stream.Object().WithNode("interaction", stream.NodeOf(resp).With("steps", nil)))
	w.Done()
}

// splitStep returns how a step starts, and the deltas that fill it.
func splitStep(w *stream.Writer, step *jsonx.Value) (start *stream.Node, deltas []*stream.Node) {
	start = stream.NodeOf(step)
	add := func(kind, name string, v *jsonx.Value) {
		if !v.Empty() {
			deltas = append(deltas, stream.Object().With("type", jsonx.Text(kind)).With(name, v))
		}
	}
	switch typeOf(step) {
	case modelOutput:
		start.With("content", nil)
		for _, block := range step.Get("content").Items() {
			deltas = append(deltas, stream.NodeOf(block).With("annotations", nil))
			add("text_annotation_delta", "annotations", block.Get("annotations"))
		}
	case thought:
		start.With("summary", nil).With("signature", nil)
		for _, block := range step.Get("summary").Items() {
			add("thought_summary", "content", block)
		}
		add("thought_signature", "signature", step.Get("signature"))
	case functionCall:
		start.With("arguments", stream.EmptyObject)
		add("arguments_delta", "arguments", w.Arguments(step.Get("arguments")))
	}
	return start, deltas
}
