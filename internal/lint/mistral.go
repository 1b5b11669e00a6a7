package lint

import "strings"

func checkMistralOrder(c *checker) {
	before := ""
	for _, m := range c.messages {
		switch {
		case m.role == toolRole && before != assistant && before != toolRole:
			c.fail("MI3", m.node, "a tool message follows neither the assistant's nor another tool message", "move it to just after its call")
		case m.role == system && (before == assistant || before == toolRole):
			c.fail("MI3", m.node, "a system message follows one with the role "+before, "move it to the start, or send it as user text")
		case m.role == user && before == toolRole:
			c.warn("MI4", m.node, "a user message directly follows a tool message", "put a short assistant message between them")
		}
		before = m.role
	}
	if last := c.last(); last.role == assistant && !last.Get("prefix").True() {
		c.fail("MI5", last.node, "the last message is the assistant's", `add a user message, or set "prefix":true to have it continued`)
	}
}

func checkMistralContent(c *checker) {
	for _, m := range c.messages {
		if m.role == assistant && !m.says() && !m.has(reasoningPart) {
			c.fail("MI6", m.node, "the assistant's message has neither content nor calls", "give it content, or leave it out")
		}
	}
	for _, result := range c.parts(resultPart) {
		if result.name != "" {
			c.checkName(result.get("name"), result.name)
		}
		c.checkTextOnly(warning, "MI9", result)
	}
}

var mistralMessageFields = words("role content tool_calls tool_call_id name prefix")

func checkMistralFields(c *checker) {
	c.checkSettings("MI8", words("max_completion_tokens seed store user thinking logit_bias"))
	for _, m := range c.messages {
		c.checkFields("MI8", m.node, mistralMessageFields)
	}
	for _, p := range c.everyPart {
		if marker := p.get("cache_control"); marker.Value != nil && p.kind != resultPart {
			c.fail("MI8", marker, "mistral has no cache markers", "remove it")
		}
	}
	for _, t := range c.toolList.items() {
		if kind := t.get("type"); !kind.Missing() && kind.Str() != "function" {
			c.fail("MI8", kind, "chat completions take no tool of type "+quote(kind.Str()), "define it as a function, or remove it")
		}
	}
}

func checkMistralMedia(c *checker) {
	voxtral := c.model.is("voxtral")
	c.refuseMedia("audio", ruleMedia, gate(voxtral, c.model.is("mistral-", "ministral", "magistral", "pixtral", "codestral", "devstral")))
	if voxtral {
		c.refuseMedia("image", ruleMedia, failure)
	}
	for _, p := range c.parts(mediaPart) {
		// An AAC frame begins FF F1 or FF F9.
		if p.class == "audio" && (strings.HasPrefix(p.payload.Str(), "//F") || strings.HasPrefix(p.payload.Str(), "//l")) {
			c.fail(ruleMedia, p.payload, "the audio is AAC", "convert it to mp3 or wav")
		}
	}
}
