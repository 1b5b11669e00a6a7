package stream

// ollama assembles responses that each hold the next piece of the message.
type ollama struct{ *draft }

func newOllama(d *draft) assembler { return ollama{d} }

func (o ollama) add(e event) (bool, error) {
	message := e.data.Get("message")
	o.root.overlay(e.data, "message", "logprobs")
	o.root.at("logprobs").extend(e.data.Get("logprobs"))
	o.root.at("message").merge(message, "content", "thinking")
	o.think(message.Get("thinking"))
	o.say(message.Get("content"))
	return e.data.Get("done").True(), nil
}

func (o ollama) finish() bool { return hasContent(o.root.at("message")) }
