package stream

import (
	"cmp"
	"slices"

	"github.com/histstore/histstore/internal/jsonx"
)

const chunkObject = "chat.completion.chunk"

// reasoningFields are the names that vendors give a message's reasoning text.
var reasoningFields = []string{"reasoning_content", "reasoning", "reasoning_text", "thinking"}

// chat assembles OpenAI's chat chunks, and those of the vendors that follow them.
type chat struct {
	*draft
	choice, message *node
	calls           chatCalls
	entries         map[entryKey]*node
}

// entryKey names an entry of one of a message's lists.
type entryKey struct{ list, index, kind string }

func newChat(d *draft) assembler {
	c := &chat{draft: d, entries: map[entryKey]*node{}}
	c.choice = d.root.at("choices").push(jsonx.Must(`{"index":0,"message":{"role":"assistant"}}`))
	c.message = c.choice.at("message")
	c.calls = chatCalls{list: c.message.at("tool_calls"), byIndex: map[string]*node{}, byID: map[string]*node{}}
	return c
}

func (c *chat) add(e event) (bool, error) {
	if e.name == doneMark {
		return true, nil
	}
	// "obfuscation" and "p" are padding that hides the length of tokens.
	c.root.overlay(e.data, "choices", "obfuscation", "p")
	choice := firstChoice(e.data.Get("choices"))
	if usage := cmp.Or(choice.Get("usage"), e.data.Get("x_groq", "usage")); e.data.Get("usage").Missing() {
		c.root.at("usage").update(usage)
	}
	c.choice.overlay(choice, "delta", "message", "usage", "logprobs")
	if logprobs := choice.Get("logprobs"); logprobs.Empty() {
		c.choice.at("logprobs").ensure(logprobs)
	} else {
		c.choice.at("logprobs").merge(logprobs)
	}
	c.addDelta(choice.Any("delta", "message"))
	return false, choiceError(choice)
}

func choiceError(choice *jsonx.Value) error {
	if failure := choice.Get("error"); !failure.Empty() {
		return describe(failure, "")
	}
	if choice.Get("finish_reason").Str() == "error" {
		return describe(nil, "")
	}
	return nil
}

func (c *chat) addDelta(delta *jsonx.Value) {
	c.think(reasoningOf(delta))
	for _, v := range delta.Members() {
		switch field := c.message.at(v.Name); {
		case v.Missing():
			field.ensure(v)
		case v.Name == "content":
			c.addContent(field, v)
		case v.Name == "refusal":
			field.join(v)
			c.say(v)
		case v.Name == "tool_calls":
			c.calls.add(v)
		case v.Name == "function_call":
			addFunction(field, v)
		case v.Name == "reasoning_details" || v.Name == "executed_tools":
			c.addEntries(field, v)
		case v.Name == "audio":
			field.merge(v, "transcript", "data")
			c.say(v.Get("transcript"))
		case v.Kind() == jsonx.Array:
			field.extend(v)
		case v.Kind() == jsonx.Object:
			field.ensure(emptyObject).overlay(v)
		case slices.Contains(reasoningFields, v.Name):
			field.join(v)
		default:
			field.update(v)
		}
	}
}

// reasoningOf returns a delta's reasoning once, though gateways send it under several names.
func reasoningOf(delta *jsonx.Value) *jsonx.Value {
	for _, name := range reasoningFields {
		if v := delta.Get(name); !v.Empty() {
			return v
		}
	}
	var text []byte
	for _, detail := range delta.Get("reasoning_details").Items() {
		text = append(text, detail.Any("text", "summary").Str()...)
	}
	return jsonx.Text(jsonx.View(text))
}

// addContent takes a string or Mistral's chunks, between which one answer may change.
func (c *chat) addContent(content *node, v *jsonx.Value) {
	switch {
	case v.Kind() == jsonx.Array:
		if content.kind == jsonx.String && !content.empty() {
			text := *content
			*content.push(textChunk).at("text") = text
		}
		addChunks(content, v)
		for _, chunk := range v.Items() {
			c.say(chunk.Get("text"))
			c.think(chunk.Get("thinking"))
			for _, thought := range chunk.Get("thinking").Items() {
				c.think(thought.Get("text"))
			}
		}
	case content.kind != jsonx.Array:
		content.join(v)
	case !v.Empty():
		last := content.last()
		if last == nil || last.at("type").str() != "text" {
			last = content.push(textChunk)
		}
		last.at("text").join(v)
	}
	c.say(v)
}

var textChunk = jsonx.Must(`{"type":"text"}`)

// addChunks appends typed chunks, of which the first may continue the last one before it.
func addChunks(list *node, chunks *jsonx.Value) {
	last := list.last()
	for _, chunk := range chunks.Items() {
		switch kind := chunk.Get("type").Str(); {
		case last == nil || last.at("type").str() != kind:
			list.push(chunk)
		case kind == "text":
			last.merge(chunk, "text")
		case kind == "thinking":
			last.overlay(chunk, "thinking")
			if thoughts := chunk.Get("thinking"); thoughts.Kind() == jsonx.Array {
				addChunks(last.at("thinking"), thoughts)
			} else {
				last.at("thinking").join(thoughts)
			}
		default:
			list.push(chunk)
		}
		last = nil
	}
}

// addEntries merges the fragments of a list's entries by index and type.
func (c *chat) addEntries(list *node, fragments *jsonx.Value) {
	list.ensure(emptyList)
	for i, v := range fragments.Items() {
		key := entryKey{fragments.Name, v.Get("index").Str(), v.Get("type").Str()}
		switch entry := c.entries[key]; {
		case entry == nil || i > 0 && key.index == "" || beginsEntry(entry, v):
			c.entries[key] = list.push(v)
		case fragments.Name == "executed_tools": // repeated in full, with the output
			entry.overlay(v)
		default:
			entry.merge(v, "text", "summary", "data")
		}
	}
}

// beginsEntry tells a new entry under a reused index: it has another id, or follows a signature.
func beginsEntry(entry *node, v *jsonx.Value) bool {
	id, known := v.Get("id").Str(), entry.at("id").str()
	return id != "" && known != "" && id != known || !entry.at("signature").empty() && !v.Get("text").Empty()
}

func (c *chat) finish() bool {
	if c.root.at("object").str() == chunkObject {
		c.root.at("object").set(jsonx.Text("chat.completion"))
	}
	if c.message.has("audio") {
		c.message.at("audio", "data").settleBase64()
	}
	return hasContent(c.message)
}

// hasContent reports whether a chat message holds more than its role.
func hasContent(message *node) bool {
	return slices.ContainsFunc(message.names, func(name string) bool {
		return name != "role" && !message.at(name).empty()
	})
}
