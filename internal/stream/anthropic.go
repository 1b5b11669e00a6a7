package stream

import "github.com/histstore/histstore/internal/jsonx"

// anthropic assembles the events of the Messages API.
type anthropic struct {
	*draft
	content blocks
}

func newAnthropic(d *draft) assembler {
	return &anthropic{draft: d, content: newBlocks(d.root.at("content"))}
}

func (a *anthropic) add(e event) (bool, error) {
	v, index := e.data, e.data.Get("index").Int()
	switch e.kind() {
	case "message_start":
		a.root.overlay(v.Get("message"), "content")
		for i, whole := range v.Get("message", "content").Items() {
			a.start(i, whole).closed = true
		}
	case "content_block_start":
		a.start(index, v.Get("content_block"))
	case "content_block_delta":
		a.addDelta(a.content.get(index), v.Get("delta"))
	case "content_block_stop":
		a.content.close(index)
	case "message_delta":
		a.root.overlay(v, "type", "delta", "usage", "content")
		a.root.overlay(v.Get("delta"), "content")
		a.root.at("usage").overlay(v.Get("usage"))
	case "message_stop":
		a.root.overlay(v, "type", "content")
		return true, nil
	}
	return false, nil
}

func (a *anthropic) start(index int, v *jsonx.Value) *block {
	a.speak(v.Get("type").Str(), v)
	return a.content.start(index, v)
}

func (a *anthropic) speak(kind string, v *jsonx.Value) {
	switch kind {
	case "text", "text_delta":
		a.say(v.Get("text"))
	case "thinking", "thinking_delta":
		a.think(v.Get("thinking"))
	}
}

// addDelta treats a type that it does not know as the known ones go: strings are appended.
func (a *anthropic) addDelta(b *block, delta *jsonx.Value) {
	a.speak(delta.Get("type").Str(), delta)
	for _, v := range delta.Members() {
		switch v.Name {
		case "type":
		case "partial_json":
			if !v.Empty() {
				b.at("input").join(v)
			}
		case "citation":
			b.at("citations").push(v)
		default:
			b.at(v.Name).join(v)
		}
	}
}

func (a *anthropic) finish() bool {
	for i, b := range a.content.order {
		if b.has("input") {
			b.at("input").settleArguments(a.content.finished(i, a.root.at("stop_reason").str()))
		}
		if !b.closed && b.has("thinking") {
			b.at("signature").set(nil)
		}
	}
	return len(a.content.order) > 0
}
