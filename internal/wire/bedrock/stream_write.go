package bedrock

import (
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
)

// writeStream sends the start, the deltas and the end of each block.
func writeStream(w *stream.Writer, resp *jsonx.Value) {
	w.Frame("messageStart", stream.Object().With("role", jsonx.Text("assistant")))
	for i, block := range resp.Get("output", "message", "content").Items() {
		at := func() *stream.Node { return stream.Object().With("contentBlockIndex", jsonx.Int(i)) }
		start, deltas := splitBlock(w, block)
		if start != nil {
			w.Frame("contentBlockStart", at().WithNode("start", start))
		}
		for _, delta := range deltas {
			w.Frame("contentBlockDelta", at().WithNode("delta", delta))
		}
		w.Arrived()
		w.Frame("contentBlockStop", at())
		if !block.Get("reasoningContent", "reasoningText", "signature").Empty() { // which counts only in a block that has ended
			w.Arrived()
		}
	}
	stop := stream.Object()
	metadata := stream.NodeOf(resp).With("output", nil)
	for _, name := range []string{"stopReason", "additionalModelResponseFields"} {
		stop.With(name, resp.Get(name))
		metadata.With(name, nil)
	}
	w.Frame("messageStop", stop)
	w.Frame("metadata", metadata)
}

// splitBlock returns how a block starts, or nil if it has no such event, and the deltas that fill it.
func splitBlock(w *stream.Writer, block *jsonx.Value) (start *stream.Node, deltas []*stream.Node) {
	add := func(v *jsonx.Value, path ...string) {
		if v != nil {
			delta := stream.Object()
			delta.At(path...).Set(v)
			deltas = append(deltas, delta)
		}
	}
	switch inner := block.Any("text", "citationsContent", "reasoningContent", "toolUse", "toolResult"); {
	case inner == nil:
		start = stream.NodeOf(block)
	case inner.Name == "text":
		add(inner, "text")
	case inner.Name == "citationsContent":
		for _, content := range inner.Get("content").Items() {
			add(content.Get("text"), "text")
		}
		for _, citation := range inner.Get("citations").Items() {
			add(citation, "citation")
		}
	case inner.Name == "reasoningContent":
		add(inner.Get("reasoningText", "text"), inner.Name, "text")
		add(inner.Get("reasoningText", "signature"), inner.Name, "signature")
		add(inner.Get("redactedContent"), inner.Name, "redactedContent")
	case inner.Name == "toolUse":
		start = stream.Object().WithNode(inner.Name, stream.NodeOf(inner).With("input", nil))
		add(w.Arguments(inner.Get("input")), inner.Name, "input")
	default:
		start = stream.Object().WithNode(inner.Name, stream.NodeOf(inner).With("content", nil))
		add(inner.Get("content"), inner.Name)
	}
	return start, deltas
}
