package chat

import (
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
)

// writeStream sends a chunk for the reasoning, one for the content and one for each call.
func writeStream(w *stream.Writer, resp *jsonx.Value) {
	chunk := func(choices *stream.Node) *stream.Node {
		return stream.NodeOf(resp).Reset("object", jsonx.Text(chunkObject)).With("usage", nil).WithNode("choices", choices)
	}
	choice := stream.FirstChoice(resp.Get("choices"))
	send := func(delta *stream.Node) {
		part := stream.Object().With("index", jsonx.Int(0)).WithNode("delta", delta).With("finish_reason", choice.Get("finish_reason"))
		w.Data(chunk(stream.ListOf(part.Reset("finish_reason", stream.Null))))
		w.Arrived()
	}
	message := choice.Get("message")
	calls := message.Get("tool_calls").Items()

	head := stream.NodeOf(message).With("role", jsonx.Text("assistant")).With("content", nil)
	if len(calls) > 0 {
		head.With("tool_calls", nil)
	}
	send(head)
	if content := message.Get("content"); content != nil {
		send(stream.Object().With("content", content))
	}
	for i, call := range calls {
		fragment := stream.NodeOf(call).With("index", jsonx.Int(i))
		if arguments := call.Get("function", "arguments"); arguments.Kind() == jsonx.String {
			fragment.At("function").With("arguments", w.Arguments(arguments))
		}
		send(stream.Object().WithNode("tool_calls", stream.ListOf(fragment)))
	}
	w.Data(chunk(stream.ListOf(stream.NodeOf(choice).With("index", jsonx.Int(0)).With("message", nil).With("delta", stream.EmptyObject))))
	if usage := resp.Get("usage"); usage != nil {
		w.Data(chunk(stream.NodeOf(stream.EmptyList)).With("usage", usage))
	}
	w.Done()
}
