package stream

import (
	"fmt"
	"io"
	"slices"

	"github.com/histstore/histstore/internal/jsonx"
)

// Write sends a response as the server-sent events that its provider would
// have, a chunk for each block and one call of w.Write for each event. It keeps
// the first choice only. Bedrock and Ollama, which stream otherwise, are an error.
func Write(w io.Writer, format string, resp *jsonx.Value) error {
	f := families[format]
	if f == nil || f.split == nil {
		return fmt.Errorf("cannot write a stream in the format %q", format)
	}
	if resp.Kind() != jsonx.Object {
		return fmt.Errorf("cannot write a stream: the response is %s, not an object", resp.Kind())
	}
	out := &eventWriter{w: w}
	f.split(out, resp)
	return out.err
}

// eventWriter writes events until one fails.
type eventWriter struct {
	w   io.Writer
	err error
}

func (w *eventWriter) write(text []byte) {
	if w.err == nil {
		_, w.err = w.w.Write(append(text, "\n\n"...))
	}
}

func (w *eventWriter) data(n *node) { w.write(n.append([]byte("data: "))) }

// named writes an event whose name is repeated as its type.
func (w *eventWriter) named(name string, n *node) {
	e := object().with("type", jsonx.Text(name))
	for _, member := range n.names {
		e.holding(member, n.at(member))
	}
	w.write(e.append([]byte("event: " + name + "\ndata: ")))
}

func object() *node { return nodeOf(emptyObject) }

// with sets a member of n; nil removes it.
func (n *node) with(name string, v *jsonx.Value) *node { return n.holding(name, nodeOf(v)) }

func (n *node) holding(name string, member *node) *node {
	*n.at(name) = *member
	return n
}

// blank replaces a member of n, if it has one.
func (n *node) blank(name string, v *jsonx.Value) *node {
	if n.has(name) {
		n.with(name, v)
	}
	return n
}

func listOf(item *node) *node { return &node{kind: jsonx.Array, items: []*node{item}} }

func splitChat(w *eventWriter, resp *jsonx.Value) {
	chunk := func(choices *node) *node {
		return nodeOf(resp).blank("object", jsonx.Text(chunkObject)).with("usage", nil).holding("choices", choices)
	}
	choice := firstChoice(resp.Get("choices"))
	send := func(delta *node) {
		part := object().with("index", jsonx.Int(0)).holding("delta", delta).with("finish_reason", choice.Get("finish_reason"))
		w.data(chunk(listOf(part.blank("finish_reason", null))))
	}
	message := choice.Get("message")
	calls := message.Get("tool_calls").Items()

	head := nodeOf(message).with("role", assistant).with("content", nil)
	if len(calls) > 0 {
		head.with("tool_calls", nil)
	}
	send(head)
	if content := message.Get("content"); content != nil {
		send(object().with("content", content))
	}
	for i, call := range calls {
		send(object().holding("tool_calls", listOf(nodeOf(call).with("index", jsonx.Int(i)))))
	}
	w.data(chunk(listOf(nodeOf(choice).with("index", jsonx.Int(0)).with("message", nil).with("delta", emptyObject))))
	if usage := resp.Get("usage"); usage != nil {
		w.data(chunk(nodeOf(emptyList)).with("usage", usage))
	}
	w.write([]byte("data: " + doneMark))
}

func splitAnthropic(w *eventWriter, resp *jsonx.Value) {
	message, delta := nodeOf(resp).with("content", emptyList), object()
	for _, name := range []string{"stop_reason", "stop_sequence", "stop_details"} {
		message.blank(name, null)
		delta.with(name, resp.Get(name))
	}
	w.named("message_start", object().holding("message", message))
	for i, block := range resp.Get("content").Items() {
		at := func() *node { return object().with("index", jsonx.Int(i)) }
		start, deltas := splitBlock(block)
		w.named("content_block_start", at().holding("content_block", start))
		for _, d := range deltas {
			w.named("content_block_delta", at().holding("delta", d))
		}
		w.named("content_block_stop", at())
	}
	w.named("message_delta", object().holding("delta", delta.with("container", resp.Get("container"))).with("usage", resp.Get("usage")))
	w.named("message_stop", object())
}

// splitBlock returns how one of Anthropic's blocks starts, and the deltas that fill it.
func splitBlock(block *jsonx.Value) (start *node, deltas []*node) {
	start = nodeOf(block)
	add := func(kind, name string, v *jsonx.Value) {
		deltas = append(deltas, object().with("type", jsonx.Text(kind)).with(name, v))
	}
	move := func(name string) {
		if v := block.Get(name); v.Kind() == jsonx.String {
			start.with(name, emptyString)
			add(name+"_delta", name, v)
		}
	}
	switch block.Get("type").Str() {
	case "text":
		for _, citation := range block.Get("citations").Items() {
			start.with("citations", emptyList)
			add("citations_delta", "citation", citation)
		}
		move("text")
	case "thinking":
		move("thinking")
		move("signature")
	case "tool_use", "server_tool_use", "mcp_tool_use":
		input := block.Get("input")
		if input.Kind() == jsonx.Object {
			input = jsonx.Text(input.JSON())
		}
		if input.Kind() == jsonx.String {
			start.with("input", emptyObject)
			add("input_json_delta", "partial_json", input)
		}
	}
	return start, deltas
}

func splitGemini(w *eventWriter, resp *jsonx.Value) {
	candidate := firstChoice(resp.Get("candidates"))
	content := candidate.Get("content")
	parts := content.Get("parts").Items()
	start := 0
	for i := 1; i < len(parts); i++ {
		if plainText(parts[i-1]) && plainText(parts[i]) && parts[i-1].Get("thought").True() == parts[i].Get("thought").True() {
			continue // in two chunks they would be read as one part
		}
		some := object().holding("content", nodeOf(content).with("parts", jsonx.List(parts[start:i]...)))
		w.data(nodeOf(resp).with("usageMetadata", nil).holding("candidates", listOf(some.with("index", candidate.Get("index")))))
		start = i
	}
	last := nodeOf(candidate)
	if start > 0 {
		last.at("content").with("parts", jsonx.List(parts[start:]...))
	}
	if candidate.Field("finishReason").Empty() { // only that ends a stream
		last.with("finishReason", jsonx.Text("STOP"))
	}
	w.data(nodeOf(resp).holding("candidates", listOf(last)))
}

// responsesWriter numbers the events of the Responses API.
type responsesWriter struct {
	*eventWriter
	sequence int
}

func (w *responsesWriter) send(name string, n *node) {
	w.named("response."+name, n.with("sequence_number", jsonx.Int(w.sequence)))
	w.sequence++
}

var inProgress = jsonx.Text("in_progress")

func splitResponses(out *eventWriter, resp *jsonx.Value) {
	w := &responsesWriter{eventWriter: out}
	for _, name := range []string{"created", "in_progress"} {
		begun := nodeOf(resp).with("output", emptyList).blank("status", inProgress)
		w.send(name, object().holding("response", begun.blank("usage", null).blank("error", null).blank("incomplete_details", null)))
	}
	for i, item := range resp.Get("output").Items() {
		w.item(jsonx.Int(i), item)
	}
	status := resp.Get("status").Str()
	if !slices.Contains([]string{"incomplete", "failed"}, status) {
		status = "completed"
	}
	w.send(status, object().with("response", resp))
}

func (w *responsesWriter) item(index, item *jsonx.Value) {
	at := func() *node { return object().with("item_id", item.Get("id")).with("output_index", index) }
	begun := nodeOf(item).blank("status", inProgress)
	added := func() { w.send("output_item.added", object().with("output_index", index).holding("item", begun)) }
	switch kind := item.Get("type").Str(); kind {
	case "message", "reasoning":
		begun.blank("summary", emptyList).blank("content", emptyList).with("encrypted_content", nil)
		added()
		w.parts("reasoning_summary_part", "summary_index", item.Get("summary"), at)
		w.parts("content_part", "content_index", item.Get("content"), at)
	case "function_call":
		begun.blank("arguments", emptyString)
		added()
		w.send("function_call_arguments.delta", at().with("delta", item.Get("arguments")))
		w.send("function_call_arguments.done", at().with("name", item.Get("name")).with("arguments", item.Get("arguments")))
	default:
		added()
	}
	w.send("output_item.done", object().with("output_index", index).with("item", item))
}

func (w *responsesWriter) parts(event, indexName string, parts *jsonx.Value, inItem func() *node) {
	for i, part := range parts.Items() {
		at := func() *node { return inItem().with(indexName, jsonx.Int(i)) }
		w.send(event+".added", at().holding("part", nodeOf(part).blank("text", emptyString).blank("refusal", emptyString)))
		name := part.Get("type").Str()
		if name == "summary_text" {
			name = "reasoning_summary_text"
		}
		if place := textPlaces[name]; place.index == indexName {
			var logprobs *jsonx.Value
			if name == "output_text" {
				logprobs = emptyList
			}
			w.send(name+".delta", at().with("delta", part.Get(place.field)).with("logprobs", logprobs))
			w.send(name+".done", at().with(place.field, part.Get(place.field)).with("logprobs", logprobs))
		}
		w.send(event+".done", at().with("part", part))
	}
}
