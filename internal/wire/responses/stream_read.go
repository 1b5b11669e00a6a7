package responses

import (
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
)

// An assembler takes the events of the Responses API. The last one repeats the whole
// response, so the others matter only if it never comes, or lacks some of the output.
type assembler struct {
	*stream.Draft
	items  streamedItems
	ending string         // the type of the last event, once that has come
	output []*jsonx.Value // as that event has it
}

func newAssembler(d *stream.Draft) stream.Assembler {
	d.Root.At("output").Set(stream.EmptyList)
	return &assembler{Draft: d, items: newStreamedItems()}
}

// A textPlace is where in an item a kind of streamed text belongs.
type textPlace struct {
	item  string // the item's type
	list  string // its list of parts; empty if the text is in the item itself
	index string // the event's member that is the index into that list
	part  string // the part's type
	field string
}

// textPlaces is keyed by an event's type, less "response." and ".delta".
var textPlaces = map[string]textPlace{
	"output_text":                {"message", "content", "content_index", "output_text", "text"},
	"refusal":                    {"message", "content", "content_index", "refusal", "refusal"},
	"reasoning_text":             {"reasoning", "content", "content_index", "reasoning_text", "text"},
	"reasoning_summary_text":     {"reasoning", "summary", "summary_index", "summary_text", "text"},
	"function_call_arguments":    {item: "function_call", field: "arguments"},
	"mcp_call_arguments":         {item: "mcp_call", field: "arguments"},
	"custom_tool_call_input":     {item: "custom_tool_call", field: "input"},
	"code_interpreter_call_code": {item: "code_interpreter_call", field: "code"},
}

func (r *assembler) Add(e stream.Event) (bool, error) {
	v := e.Data
	r.Root.Overlay(v.Get("response"), "output")
	switch kind := strings.TrimPrefix(e.Kind(), "response."); kind {
	case "completed", "incomplete", "done":
		r.end(kind, v.Get("response"))
		return true, nil
	case "failed":
		r.end(kind, v.Get("response"))
		return true, stream.DescribeError(v.Get("response", "error"), "failed")
	case "output_item.added":
		r.addItem(v)
	case "output_item.done":
		if final := v.Get("item"); final != nil {
			r.closeItem(r.items.done(refOf(v, ""), final), final)
		}
	case "content_part.added", "content_part.done":
		r.setPart(v, "content", "content_index")
	case "reasoning_summary_part.added", "reasoning_summary_part.done":
		r.setPart(v, "summary", "summary_index")
	case "output_text.annotation.added":
		if item := r.items.continued(refOf(v, "message")); item != nil {
			item.At("content").Item(v.Get("content_index").Int()).At("annotations").Push(v.Get("annotation"))
		}
	default:
		name, step, _ := strings.Cut(kind, ".")
		if place, ok := textPlaces[name]; ok {
			r.addText(place, step, v)
		}
	}
	return false, nil
}

func (r *assembler) addItem(event *jsonx.Value) {
	item, isNew := r.items.added(refOf(event, ""))
	item.announced = true
	if isNew {
		item.Set(event.Get("item"))
	} else {
		for _, member := range event.Get("item").Members() {
			item.At(member.Name).Ensure(member)
		}
	}
	r.startLive(item, event.Get("item"))
}

func (r *assembler) setPart(event *jsonx.Value, list, index string) {
	if item := r.items.continued(refOf(event, "")); item != nil {
		item.At(list).Item(event.Get(index).Int()).Set(event.Get("part"))
	}
}

func (r *assembler) addText(place textPlace, step string, event *jsonx.Value) {
	item := r.items.continued(refOf(event, place.item))
	if item == nil {
		return
	}
	item.begun = true
	holder := item.Node
	if place.list != "" {
		holder = item.At(place.list).Item(event.Get(place.index).Int())
		holder.At("type").Ensure(jsonx.Text(place.part))
	}
	text, delta := holder.At(place.field), event.Get("delta")
	live := r.livePart(item, place, holder)
	switch {
	case step != "delta":
		text.Update(event.Get(place.field))
		item.whole = place.list == "" && !event.Get(place.field).Empty()
	case item.whole:
	case place.field == "arguments":
		text.JoinArguments(delta, live)
	default:
		text.Join(delta)
		live.Add(delta)
		if place.list != "" && !item.echo {
			item.emitted = true
			r.Emit(delta, place.item == "reasoning")
		}
	}
}

// closeItem takes an item's final form, and passes on its text if no deltas did.
func (r *assembler) closeItem(item *streamedItem, final *jsonx.Value) {
	hasText := item.kind == "message" || item.kind == "reasoning"
	if hasText && !item.emitted && !item.echo {
		for _, list := range []string{"summary", "content"} {
			for _, part := range final.Get(list).Items() {
				r.Emit(part.Any("text", "refusal"), item.kind == "reasoning")
			}
		}
	}
	item.Node = finalNode(final, item)
	r.endLive(item, final)
	item.final = final
	item.emitted = true
}

// finalNode returns an item's final form. If that lacks its arguments, it gets those of streamed, which may be nil.
func finalNode(final *jsonx.Value, streamed *streamedItem) *stream.Node {
	node := stream.NodeOf(final)
	lacksArguments := final.Get("type").Str() == "function_call" && final.Get("arguments").Empty()
	if lacksArguments && streamed != nil && streamed.Has("arguments") {
		*node.At("arguments") = *streamed.At("arguments")
	}
	return node
}

func (r *assembler) end(kind string, response *jsonx.Value) {
	r.ending = kind
	r.output = response.Get("output").Items()
	if len(r.items.all) > 0 {
		return
	}
	for _, final := range withoutRepeats(r.output) {
		r.closeItem(r.items.start(itemRef{kind: final.Get("type").Str()}), final)
	}
}

func (r *assembler) Finish() bool {
	if r.ending == "" {
		r.Root.At("status").Set(incomplete)
	}
	completed := r.ending == "completed" || r.ending == "done"
	output := r.Root.At("output")
	add := func(item *stream.Node, kind string, finished bool) {
		if kind == "function_call" {
			item.At("arguments").SettleArguments(finished)
		}
		*output.Push(nil) = *item
	}
	if r.endHasOutput() {
		for _, final := range r.output {
			add(finalNode(final, r.items.byCallID[final.Get("call_id").Str()]), final.Get("type").Str(), true)
		}
		return true
	}
	for _, item := range r.items.all {
		if item.closed() || r.finishItem(item, completed) {
			add(item.Node, item.kind, item.closed() || item.whole || completed)
		}
	}
	return !output.Empty()
}

// endHasOutput reports whether the last event has the whole output. It has not if it has only
// some of the calls that were streamed. Calls under other ids are the same ones, renamed by a gateway.
func (r *assembler) endHasOutput() bool {
	listed := map[string]bool{}
	for _, final := range r.output {
		id := final.Get("call_id").Str()
		if id != "" && r.items.byCallID[id] == nil {
			return true
		}
		listed[id] = true
	}
	isMissing := func(item *streamedItem) bool { return item.closed() && item.callID != "" && !listed[item.callID] }
	return len(r.output) > 0 && !slices.ContainsFunc(r.items.all, isMissing)
}

var incomplete = jsonx.Text("incomplete")

// finishItem does what an item's done event would have, and reports whether the item is one to keep.
func (r *assembler) finishItem(item *streamedItem, completed bool) bool {
	// An item that was only announced gave way to another, if that took over its call id.
	replaced := !item.begun && item.callID != "" && r.items.byCallID[item.callID] != item
	unnamed := !item.announced && item.name == "" && strings.HasSuffix(item.kind, "_call")
	if item.echo || replaced || unnamed {
		return false
	}
	if !item.announced {
		item.describe()
	}
	item.At("encrypted_content").Set(nil) // only the done event has all of it
	if item.Has("status") && completed {
		item.At("status").Set(jsonx.Text("completed"))
	} else if item.Has("status") {
		item.At("status").Set(incomplete)
	}
	if item.kind == "function_call" {
		item.At("arguments").Ensure(stream.EmptyString)
	}
	return item.kind != ""
}
