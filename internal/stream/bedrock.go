package stream

import "github.com/histstore/histstore/internal/jsonx"

// bedrock assembles the events of ConverseStream.
type bedrock struct {
	*draft
	message *node
	content blocks
}

func newBedrock(d *draft) assembler {
	message := d.root.at("output", "message")
	message.at("role").set(assistant)
	return &bedrock{draft: d, message: message, content: newBlocks(message.at("content"))}
}

func (b *bedrock) add(e event) (bool, error) {
	v, index := e.data, e.data.Get("contentBlockIndex").Int()
	switch e.name {
	case "messageStart":
		b.message.at("role").update(v.Get("role"))
	case "contentBlockStart":
		if start := v.Get("start"); !start.Empty() {
			b.content.start(index, start)
		}
	case "contentBlockDelta":
		for _, delta := range v.Get("delta").Members() {
			b.addDelta(b.content.get(index), delta)
		}
	case "contentBlockStop":
		b.content.close(index)
	case "messageStop", "metadata":
		b.root.overlay(v, "p", "output") // "p" is padding
	}
	return e.name == "metadata" && b.root.has("stopReason"), nil
}

func (b *bedrock) addDelta(to *block, v *jsonx.Value) {
	switch v.Name {
	case "text":
		to.at("text").join(v)
		b.say(v)
	case "citation":
		to.at("citationsContent", "citations").push(v)
	case "toolResult":
		to.at("toolResult", "content").extend(v)
	case "reasoningContent":
		for _, piece := range v.Members() {
			if piece.Name == "text" || piece.Name == "signature" {
				to.at(v.Name, "reasoningText", "text").ensure(emptyString)
				to.at(v.Name, "reasoningText", piece.Name).join(piece)
			} else {
				to.at(v.Name, piece.Name).join(piece)
			}
		}
		b.think(v.Get("text"))
	default:
		if v.Kind() == jsonx.Object {
			to.at(v.Name).merge(v, "input")
		} else {
			to.at(v.Name).join(v)
		}
	}
}

func (b *bedrock) finish() bool {
	for i, item := range b.content.order {
		switch {
		case item.has("toolUse"):
			item.at("toolUse", "input").settleArguments(b.content.finished(i, b.root.at("stopReason").str()))
		case item.has("citationsContent") && item.has("text"):
			*item.at("citationsContent", "content").push(emptyObject).at("text") = *item.at("text")
			item.at("text").set(nil)
		case item.has("reasoningContent"):
			settleReasoning(item.at("reasoningContent"), item.closed)
		}
	}
	return len(b.content.order) > 0
}

func settleReasoning(reasoning *node, closed bool) {
	reasoning.at("redactedContent").settleBase64()
	if !closed { // what proves it may be cut too
		reasoning.at("redactedContent").set(nil)
		reasoning.at("reasoningText", "text").ensure(emptyString)
		reasoning.at("reasoningText", "signature").set(nil)
	}
}
