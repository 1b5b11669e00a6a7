package responses

import (
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
)

// An assembler takes the events of the Responses API. The last one repeats the
// whole response, so the others matter only if it never comes, or has no output.
type assembler struct {
	*stream.Draft
	output stream.Blocks
	ended  bool
}

func newAssembler(d *stream.Draft) stream.Assembler {
	return &assembler{Draft: d, output: stream.NewBlocks(d.Root.At("output"))}
}

// A textPlace is where in an item a kind of streamed text belongs.
type textPlace struct {
	list      string // the item's list of parts; empty if the text is in the item itself
	index     string // the event's member that is the index into that list
	part      string // the part's type
	field     string
	reasoning bool
}

// textPlaces is keyed by an event's type, less "response." and ".delta".
var textPlaces = map[string]textPlace{
	"output_text":                {"content", "content_index", "output_text", "text", false},
	"refusal":                    {"content", "content_index", "refusal", "refusal", false},
	"reasoning_text":             {"content", "content_index", "reasoning_text", "text", true},
	"reasoning_summary_text":     {"summary", "summary_index", "summary_text", "text", true},
	"function_call_arguments":    {field: "arguments"},
	"mcp_call_arguments":         {field: "arguments"},
	"custom_tool_call_input":     {field: "input"},
	"code_interpreter_call_code": {field: "code"},
}

func (r *assembler) Add(e stream.Event) (bool, error) {
	v := e.Data
	index := v.Get("output_index").Int()
	r.Root.Overlay(v.Get("response"), "output")
	switch kind := strings.TrimPrefix(e.Kind(), "response."); kind {
	case "completed", "incomplete", "done":
		r.end(v.Get("response"))
		return true, nil
	case "failed":
		r.end(v.Get("response"))
		return true, stream.DescribeError(v.Get("response", "error"), "failed")
	case "output_item.added":
		r.output.Start(index, v.Get("item"))
	case "output_item.done":
		r.closeItem(r.output.Get(index), v.Get("item"))
	case "content_part.added", "content_part.done":
		r.output.Get(index).At("content").Item(v.Get("content_index").Int()).Set(v.Get("part"))
	case "reasoning_summary_part.added", "reasoning_summary_part.done":
		r.output.Get(index).At("summary").Item(v.Get("summary_index").Int()).Set(v.Get("part"))
	case "output_text.annotation.added":
		r.output.Get(index).At("content").Item(v.Get("content_index").Int()).At("annotations").Push(v.Get("annotation"))
	default:
		name, step, _ := strings.Cut(kind, ".")
		if place, ok := textPlaces[name]; ok {
			r.addText(r.output.Get(index), place, step, v)
		}
	}
	return false, nil
}

func (r *assembler) addText(item *stream.Block, place textPlace, step string, v *jsonx.Value) {
	holder := item.Node
	if place.list != "" {
		holder = item.At(place.list).Item(v.Get(place.index).Int())
		holder.At("type").Ensure(jsonx.Text(place.part))
	}
	if step != "delta" {
		holder.At(place.field).Update(v.Get(place.field))
		return
	}
	holder.At(place.field).Join(v.Get("delta"))
	if place.list != "" {
		item.Emitted = true
		r.Emit(v.Get("delta"), place.reasoning)
	}
}

// closeItem takes an item's final form, and passes on its text if no deltas did.
func (r *assembler) closeItem(item *stream.Block, v *jsonx.Value) {
	if kind := v.Get("type").Str(); !item.Emitted && (kind == "message" || kind == "reasoning") {
		for _, list := range []string{"summary", "content"} {
			for _, part := range v.Get(list).Items() {
				r.Emit(part.Any("text", "refusal"), kind == "reasoning")
			}
		}
	}
	if v != nil {
		item.Set(v)
	}
	item.Closed = true
	item.Emitted = true
}

func (r *assembler) end(resp *jsonx.Value) {
	r.ended = true
	items := resp.Get("output").Items()
	if len(r.output.Order) == 0 {
		for i, v := range items {
			r.closeItem(r.output.Get(i), v)
		}
	} else if len(items) > 0 {
		r.output.List.Set(resp.Get("output"))
	}
}

func (r *assembler) Finish() bool {
	incomplete := jsonx.Text("incomplete")
	if !r.ended {
		r.Root.At("status").Set(incomplete)
	}
	for _, item := range r.output.Order {
		if item.Closed {
			continue
		}
		item.At("encrypted_content").Set(nil)
		if item.Has("status") {
			item.At("status").Set(incomplete)
		}
		if item.At("type").Str() == "function_call" {
			item.At("arguments").Ensure(stream.EmptyString)
		}
	}
	return !r.output.List.Empty()
}
