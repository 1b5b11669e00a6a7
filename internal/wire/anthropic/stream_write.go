package anthropic

import (
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
)

// writeStream sends the start, the deltas and the end of each block.
func writeStream(w *stream.Writer, resp *jsonx.Value) {
	message := stream.NodeOf(resp).With("content", stream.EmptyList)
	delta := stream.Object()
	for _, name := range []string{"stop_reason", "stop_sequence", "stop_details"} {
		message.Reset(name, stream.Null)
		delta.With(name, resp.Get(name))
	}
	w.Typed("message_start", stream.Object().WithNode("message", message))
	for i, block := range resp.Get("content").Items() {
		at := func() *stream.Node { return stream.Object().With("index", jsonx.Int(i)) }
		start, deltas := splitBlock(w, block)
		w.Typed("content_block_start", at().WithNode("content_block", start))
		for _, d := range deltas {
			w.Typed("content_block_delta", at().WithNode("delta", d))
		}
		w.Arrived()
		w.Typed("content_block_stop", at())
		if !block.Get("signature").Empty() { // which counts only in a block that has ended
			w.Arrived()
		}
	}
	end := stream.Object().WithNode("delta", delta.With("container", resp.Get("container"))).With("usage", resp.Get("usage"))
	w.Typed("message_delta", end.With("context_management", resp.Get("context_management")))
	w.Typed("message_stop", stream.Object())
}

// splitBlock returns how a block starts, and the deltas that fill it.
func splitBlock(w *stream.Writer, block *jsonx.Value) (start *stream.Node, deltas []*stream.Node) {
	start = stream.NodeOf(block)
	add := func(kind, name string, v *jsonx.Value) {
		deltas = append(deltas, stream.Object().With("type", jsonx.Text(kind)).With(name, v))
	}
	move := func(name string) {
		if v := block.Get(name); v.Kind() == jsonx.String {
			start.With(name, stream.EmptyString)
			add(name+"_delta", name, v)
		}
	}
	switch block.Get("type").Str() {
	case "text":
		for _, citation := range block.Get("citations").Items() {
			start.With("citations", stream.EmptyList)
			add("citations_delta", "citation", citation)
		}
		move("text")
	case "thinking":
		move("thinking")
		move("signature")
		start.With("signature", stream.EmptyString)
	case "tool_use", "server_tool_use", "mcp_tool_use":
		if input := w.Arguments(block.Get("input")); !input.Missing() {
			start.With("input", stream.EmptyObject)
			add("input_json_delta", "partial_json", input)
		}
	}
	return start, deltas
}
