package responses

import (
	"slices"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
)

// An eventWriter numbers the events of the Responses API.
type eventWriter struct {
	*stream.Writer
	sequence int
}

func (w *eventWriter) send(name string, n *stream.Node) {
	w.Typed("response."+name, n.With("sequence_number", jsonx.Int(w.sequence)))
	w.sequence++
}

var inProgress = jsonx.Text("in_progress")

// writeStream announces each item and each of its parts before it sends their text.
func writeStream(out *stream.Writer, resp *jsonx.Value) {
	w := &eventWriter{Writer: out}
	for _, name := range []string{"created", "in_progress"} {
		begun := stream.NodeOf(resp).With("output", stream.EmptyList).Reset("status", inProgress)
		w.send(name, stream.Object().WithNode("response", begun.Reset("usage", stream.Null).Reset("error", stream.Null).Reset("incomplete_details", stream.Null)))
	}
	for i, item := range resp.Get("output").Items() {
		w.item(jsonx.Int(i), item)
	}
	status := resp.Get("status").Str()
	if !slices.Contains([]string{"incomplete", "failed"}, status) {
		status = "completed"
	}
	w.send(status, stream.Object().With("response", resp))
}

func (w *eventWriter) item(index, item *jsonx.Value) {
	at := func() *stream.Node {
		return stream.Object().With("item_id", item.Get("id")).With("output_index", index)
	}
	begun := stream.NodeOf(item).Reset("status", inProgress)
	added := func() {
		w.send("output_item.added", stream.Object().With("output_index", index).WithNode("item", begun))
		w.Arrived()
	}
	switch kind := item.Get("type").Str(); kind {
	case "message", "reasoning":
		begun.Reset("summary", stream.EmptyList).Reset("content", stream.EmptyList).With("encrypted_content", nil)
		added()
		w.parts("reasoning_summary_part", "summary_index", item.Get("summary"), at)
		w.parts("content_part", "content_index", item.Get("content"), at)
	case "function_call":
		begun.Reset("arguments", stream.EmptyString)
		added()
		w.send("function_call_arguments.delta", at().With("delta", w.Arguments(item.Get("arguments"))))
		w.Arrived()
		w.send("function_call_arguments.done", at().With("name", item.Get("name")).With("arguments", item.Get("arguments")))
	default:
		added()
	}
	w.send("output_item.done", stream.Object().With("output_index", index).With("item", item))
	if !item.Get("encrypted_content").Empty() { // which only that event has
		w.Arrived()
	}
}

func (w *eventWriter) parts(event, indexName string, parts *jsonx.Value, inItem func() *stream.Node) {
	for i, part := range parts.Items() {
		at := func() *stream.Node { return inItem().With(indexName, jsonx.Int(i)) }
		w.send(event+".added", at().WithNode("part", stream.NodeOf(part).Reset("text", stream.EmptyString).Reset("refusal", stream.EmptyString)))
		name := part.Get("type").Str()
		if name == "summary_text" {
			name = "reasoning_summary_text"
		}
		if place := textPlaces[name]; place.index == indexName {
			var logprobs *jsonx.Value
			if name == "output_text" {
				logprobs = stream.EmptyList
			}
			w.send(name+".delta", at().With("delta", part.Get(place.field)).With("logprobs", logprobs))
			w.Arrived()
			w.send(name+".done", at().With(place.field, part.Get(place.field)).With("logprobs", logprobs))
		}
		w.send(event+".done", at().With("part", part))
	}
}
