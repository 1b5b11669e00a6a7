package chat

import (
	"cmp"
	"slices"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
)

const chunkObject = "chat.completion.chunk"

// reasoningFields are the names that vendors give a message's reasoning text. A stream is
// read before its vendor is known, so each vendor adds its own name here as it is declared.
var reasoningFields = []string{"reasoning_content", "reasoning", "reasoning_text", "thinking"}

func addReasoningField(name string) {
	if name != "" && !slices.Contains(reasoningFields, name) {
		reasoningFields = append(reasoningFields, name)
	}
}

// An assembler takes OpenAI's chat chunks, and those of the vendors that follow them.
type assembler struct {
	*stream.Draft
	choice, message *stream.Node
	calls           callFinder
	live            *liveMessage
	entries         map[entryKey]*stream.Node

	hasDeltas bool
	restated  *jsonx.Value // the latest whole message that came beside the deltas
}

// entryKey names an entry of one of a message's lists.
type entryKey struct{ list, index, kind string }

func newAssembler(d *stream.Draft) stream.Assembler {
	c := &assembler{Draft: d, live: newLiveMessage(d.Events), entries: map[entryKey]*stream.Node{}}
	c.choice = d.Root.At("choices").Push(jsonx.Must(`{"index":0,"message":{"role":"assistant"}}`))
	c.message = c.choice.At("message")
	c.calls = newCallFinder(c.message.At("tool_calls"), c.live)
	return c
}

func (c *assembler) Add(e stream.Event) (bool, error) {
	if e.Name == stream.DoneMark {
		c.MayEnd = true
		return true, nil
	}
	// "obfuscation" and "p" are padding that hides the length of tokens.
	c.Root.Overlay(e.Data, "choices", "obfuscation", "p")
	choice := stream.FirstChoice(e.Data.Get("choices"))
	if e.Data.Get("usage").Missing() {
		c.Root.At("usage").Update(cmp.Or(choice.Get("usage"), e.Data.Get("x_groq", "usage")))
	}
	c.choice.Overlay(choice, "delta", "message", "usage", "logprobs")
	if logprobs := choice.Get("logprobs"); logprobs.Empty() {
		c.choice.At("logprobs").Ensure(logprobs)
	} else {
		c.choice.At("logprobs").Merge(logprobs)
	}
	if delta := choice.Get("delta"); !delta.Empty() {
		c.hasDeltas = true
		c.addDelta(delta)
	}
	if message := choice.Get("message"); !c.hasDeltas {
		c.addDelta(message)
	} else if !message.Empty() {
		c.restated = message
	}
	if err := choiceError(choice); err != nil {
		return false, err
	}
	// Only the usage can follow, and many servers send no [DONE] after that.
	c.MayEnd = c.MayEnd || choice.Get("finish_reason").Str() != ""
	return false, nil
}

func choiceError(choice *jsonx.Value) error {
	if failure := choice.Get("error"); !failure.Empty() {
		return stream.DescribeError(failure, "")
	}
	if choice.Get("finish_reason").Str() == "error" {
		return stream.DescribeError(nil, "")
	}
	return nil
}

func (c *assembler) addDelta(delta *jsonx.Value) {
	reasoning, isPlain := reasoningOf(delta)
	c.Think(reasoning)
	if isPlain {
		c.live.plainReasoning = true
		c.live.think(reasoning)
	}
	for _, v := range delta.Members() {
		switch field := c.message.At(v.Name); {
		case v.Missing():
			field.Ensure(v)
		case v.Name == "content":
			c.addContent(field, v)
		case v.Name == "refusal":
			field.Join(v)
			c.Say(v)
			c.live.refuse(v)
		case v.Name == "tool_calls":
			c.calls.add(v)
		case v.Name == "function_call":
			c.live.addOldCall(field, v)
		case v.Name == "reasoning_details" || v.Name == "executed_tools":
			c.addEntries(field, v)
		case v.Name == "audio":
			field.Merge(v, "transcript", "data")
			c.Say(v.Get("transcript"))
		case v.Kind() == jsonx.Array:
			field.Extend(v)
		case v.Kind() == jsonx.Object:
			field.Ensure(stream.EmptyObject).Overlay(v)
		case slices.Contains(reasoningFields, v.Name):
			field.Join(v)
		default:
			field.Update(v)
		}
	}
}

// reasoningOf returns a delta's reasoning once, though gateways send it under several names.
// isPlain says that it is from a member of its own, not from the details.
func reasoningOf(delta *jsonx.Value) (_ *jsonx.Value, isPlain bool) {
	for _, name := range reasoningFields {
		if v := delta.Get(name); !v.Empty() {
			return v, true
		}
	}
	var text []byte
	for _, detail := range delta.Get("reasoning_details").Items() {
		text = append(text, detail.Any("text", "summary").Str()...)
	}
	return jsonx.Text(jsonx.View(text)), false
}

// addContent takes a string or Mistral's chunks, between which one answer may change.
func (c *assembler) addContent(content *stream.Node, v *jsonx.Value) {
	switch {
	case v.Kind() == jsonx.Array:
		if content.Kind() == jsonx.String && !content.Empty() {
			text := *content
			content.Push(textChunk).WithNode("text", &text)
		}
		c.live.addChunks(v)
		addChunks(content, v)
		for _, chunk := range v.Items() {
			c.Say(chunk.Get("text"))
			c.Think(chunk.Get("thinking"))
			for _, thought := range chunk.Get("thinking").Items() {
				c.Think(thought.Get("text"))
			}
		}
	case content.Kind() != jsonx.Array:
		content.Join(v)
	case !v.Empty():
		last := content.Last()
		if last == nil || last.At("type").Str() != "text" {
			last = content.Push(textChunk)
		}
		last.At("text").Join(v)
	}
	c.Say(v)
	c.live.say(v)
}

var textChunk = jsonx.Must(`{"type":"text"}`)

// addChunks appends typed chunks, of which the first may continue the last one before it.
func addChunks(list *stream.Node, chunks *jsonx.Value) {
	last := list.Last()
	for _, chunk := range chunks.Items() {
		switch kind := chunk.Get("type").Str(); {
		case last == nil || last.At("type").Str() != kind:
			list.Push(chunk)
		case kind == "text":
			last.Merge(chunk, "text")
		case kind == "thinking":
			last.Overlay(chunk, "thinking")
			if thoughts := chunk.Get("thinking"); thoughts.Kind() == jsonx.Array {
				addChunks(last.At("thinking"), thoughts)
			} else {
				last.At("thinking").Join(thoughts)
			}
		default:
			list.Push(chunk)
		}
		last = nil
	}
}

// addEntries merges the fragments of a list's entries by index and type.
func (c *assembler) addEntries(list *stream.Node, fragments *jsonx.Value) {
	list.Ensure(stream.EmptyList)
	for i, v := range fragments.Items() {
		key := entryKey{fragments.Name, v.Get("index").Str(), v.Get("type").Str()}
		unnumberedSequel := i > 0 && key.index == ""
		entry := c.entries[key]
		isNew := entry == nil || unnumberedSequel || beginsEntry(entry, v)
		if fragments.Name == detailsField {
			c.live.addDetail(v, isNew)
		}
		switch {
		case isNew:
			c.entries[key] = list.Push(v)
		case fragments.Name == "executed_tools": // repeated in full, with the output
			entry.Overlay(v)
		default:
			entry.Merge(v, "text", "summary", "data")
		}
	}
}

// beginsEntry tells a new entry under a reused index: it has another id, or follows a signature.
func beginsEntry(entry *stream.Node, v *jsonx.Value) bool {
	id, known := v.Get("id").Str(), entry.At("id").Str()
	if id != "" && known != "" && id != known {
		return true
	}
	return !entry.At("signature").Empty() && !v.Get("text").Empty()
}

// addRestated takes from a whole message what the deltas did not bring.
func (c *assembler) addRestated(message *jsonx.Value) {
	missing := jsonx.Must("{}")
	for _, v := range message.Members() {
		if v.Name != "tool_calls" && !v.Empty() && c.message.At(v.Name).Empty() {
			missing.Set(v.Name, v)
		}
	}
	c.addDelta(missing)
	c.calls.addRestated(message.Get("tool_calls").Items())
}

func (c *assembler) Finish() bool {
	finished := c.MayEnd && c.choice.At("finish_reason").Str() != "length"
	if c.message.Has("function_call") {
		c.message.At("function_call", "arguments").SettleArguments(finished)
	}
	c.calls.settle(finished)
	if c.restated != nil {
		c.addRestated(c.restated)
	}
	if c.Root.At("object").Str() == chunkObject {
		c.Root.At("object").Set(jsonx.Text("chat.completion"))
	}
	if c.message.Has("audio") {
		c.message.At("audio", "data").JoinBase64()
	}
	return hasContent(c.message)
}

// hasContent reports whether a chat message holds more than its role.
func hasContent(message *stream.Node) bool {
	return slices.ContainsFunc(message.Names(), func(name string) bool {
		return name != "role" && !message.At(name).Empty()
	})
}
