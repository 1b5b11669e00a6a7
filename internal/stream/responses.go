package stream

import (
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

// responses assembles the events of the Responses API. The last one repeats the
// whole response, so the others matter only if it never comes, or has no output.
type responses struct {
	*draft
	output blocks
	ended  bool
}

func newResponses(d *draft) assembler {
	return &responses{draft: d, output: newBlocks(d.root.at("output"))}
}

// A textPlace is where in an item a kind of streamed text belongs.
type textPlace struct {
	list, index, part string // the list of parts, the event's index into it, and the part's type; or none
	field             string
	reasoning         bool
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

func (r *responses) add(e event) (bool, error) {
	v, index := e.data, e.data.Get("output_index").Int()
	r.root.overlay(v.Get("response"), "output")
	switch kind := strings.TrimPrefix(e.kind(), "response."); kind {
	case "completed", "incomplete", "done":
		r.end(v.Get("response"))
		return true, nil
	case "failed":
		r.end(v.Get("response"))
		return true, describe(v.Get("response", "error"), "failed")
	case "output_item.added":
		r.output.start(index, v.Get("item"))
	case "output_item.done":
		r.closeItem(r.output.get(index), v.Get("item"))
	case "content_part.added", "content_part.done":
		r.output.get(index).at("content").slot(v.Get("content_index").Int()).set(v.Get("part"))
	case "reasoning_summary_part.added", "reasoning_summary_part.done":
		r.output.get(index).at("summary").slot(v.Get("summary_index").Int()).set(v.Get("part"))
	case "output_text.annotation.added":
		r.output.get(index).at("content").slot(v.Get("content_index").Int()).at("annotations").push(v.Get("annotation"))
	default:
		name, step, _ := strings.Cut(kind, ".")
		if place, ok := textPlaces[name]; ok {
			r.addText(r.output.get(index), place, step, v)
		}
	}
	return false, nil
}

func (r *responses) addText(item *block, place textPlace, step string, v *jsonx.Value) {
	holder := item.node
	if place.list != "" {
		holder = item.at(place.list).slot(v.Get(place.index).Int())
		holder.at("type").ensure(jsonx.Text(place.part))
	}
	if step != "delta" {
		holder.at(place.field).update(v.Get(place.field))
		return
	}
	holder.at(place.field).join(v.Get("delta"))
	if place.list != "" {
		item.spoken = true
		r.emit(v.Get("delta"), place.reasoning)
	}
}

// closeItem takes an item's final form, and passes on its text if no deltas did.
func (r *responses) closeItem(item *block, v *jsonx.Value) {
	if kind := v.Get("type").Str(); !item.spoken && (kind == "message" || kind == "reasoning") {
		for _, list := range []string{"summary", "content"} {
			for _, part := range v.Get(list).Items() {
				r.emit(part.Any("text", "refusal"), kind == "reasoning")
			}
		}
	}
	if v != nil {
		item.set(v)
	}
	item.closed, item.spoken = true, true
}

func (r *responses) end(resp *jsonx.Value) {
	r.ended = true
	items := resp.Get("output").Items()
	if len(r.output.order) == 0 {
		for i, v := range items {
			r.closeItem(r.output.get(i), v)
		}
	} else if len(items) > 0 {
		r.output.list.set(resp.Get("output"))
	}
}

func (r *responses) finish() bool {
	incomplete := jsonx.Text("incomplete")
	if !r.ended {
		r.root.at("status").set(incomplete)
	}
	for _, item := range r.output.order {
		if item.closed {
			continue
		}
		item.at("encrypted_content").set(nil)
		if item.has("status") {
			item.at("status").set(incomplete)
		}
		if item.at("type").str() == "function_call" {
			item.at("arguments").ensure(emptyString)
		}
	}
	return !r.output.list.empty()
}
