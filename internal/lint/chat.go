package lint

import (
	"github.com/histstore/histstore/internal/jsonx"
)

func checkEmptyCalls(rule string, s severity) check {
	return func(c *checker) {
		for _, m := range c.messages {
			if calls := m.get("tool_calls"); calls.Kind() == jsonx.Array && calls.Empty() {
				c.report(s, rule, calls, "the list of calls is empty", "leave it out")
			}
		}
	}
}

// checkChatContent looks for the content that each role must have.
func checkChatContent(rule string) check {
	return func(c *checker) {
		for _, m := range c.messages {
			switch {
			case m.role == assistant && m.content.Missing() && !m.has(callPart) && m.Get("refusal").Missing() && m.Get("audio").Missing():
				c.fail(rule, m.node, "the assistant's message has neither content nor calls", "give it content, or leave it out")
			case m.role != assistant && m.content.Missing() && m.str("role") != "function":
				c.fail(rule, m.content, "the message has no content", `send a string, even ""`)
			case m.role == toolRole:
				c.checkTextOnly(failure, rule, m.parts[0])
			}
		}
	}
}

func (c *checker) checkTextOnly(s severity, rule string, result *part) {
	for _, p := range result.inner {
		if p.kind != textPart {
			c.report(s, rule, p.node, "a tool message holds something other than text", "move it to a user message after the last tool message")
		}
	}
}

// checkOpenAIModel looks for what only some of OpenAI's models take.
func checkOpenAIModel(c *checker) {
	for _, m := range c.messages {
		if m.role == system && c.model.is("o1-mini", "o1-preview") {
			c.fail(ruleRole, m.get("role"), "this model takes no "+quote(m.str("role"))+" message", "send the text in a user message")
		}
	}
	c.refuseMedia("audio", ruleMedia, gate(c.model.mentions("audio"), c.model.openAI()))
	c.refuseMedia("video", ruleMedia, failIf(c.model.openAI()))
}

// refuseMedia reports all media of a class that depends on the model.
func (c *checker) refuseMedia(class, rule string, s severity) {
	problem := "only some models take " + class + " input"
	if s == failure {
		problem = "the model " + quote(string(c.model)) + " takes no " + class + " input"
	}
	for _, p := range c.parts(mediaPart) {
		if p.class == class {
			c.report(s, rule, p.node, problem, "use a model that does, or put text in its place")
		}
	}
}

// thinking is the severity of a rule that holds while the model thinks, which some do unless told not to.
func (c *checker) thinking(offByDefault, onByDefault bool) severity {
	setting := c.body.str("thinking", "type")
	return gate(setting == "disabled" || setting == "" && offByDefault, setting == "enabled" || onByDefault)
}

func checkKimiReasoning(c *checker) {
	s := c.thinking(c.model.is("moonshot-v1", "kimi-k2-0", "kimi-k2-turbo", "kimi-k2-instruct"), c.model.is("kimi-k2.5", "kimi-k2.6"))
	for _, m := range c.messages {
		if m.has(callPart) && m.str("reasoning_content") == "" {
			c.report(s, "KI1", m.node, "a message with calls has no reasoning_content, which a thinking model needs", `send its reasoning back, or " " if there was none`)
		}
	}
}

func checkKimiContent(c *checker) {
	for _, m := range c.messages {
		if !m.says() {
			c.fail("KI3", m.node, "the message is empty", "leave it out")
			continue
		}
		for _, p := range m.parts {
			if p.kind == textPart && p.text == "" {
				c.report(failIf(p.node != m.content), "KI4", p.node, "the text is empty", "leave it out")
			}
		}
	}
}

func checkKimiSchemas(c *checker) {
	for _, t := range c.tools {
		walkProperties(t.schema, func(property *node) {
			if property.Any("type", "$ref", "anyOf", "oneOf", "allOf") == nil {
				c.fail("KI5", property, "the property has no type", `add "type"`)
			}
		})
	}
}

func checkDeepSeekThinking(c *checker) {
	s := c.thinking(c.model.is("deepseek-chat"), c.model.is("deepseek-v4", "deepseek-reasoner"))
	c.checkUnforced(s)
	for _, m := range c.messages {
		if m.has(callPart) && m.Get("reasoning_content").Missing() {
			c.report(min(s, warning), "DS1", m.node, "a message with calls has no reasoning_content, which a thinking model needs", `send its reasoning back, or "" if there was none`)
		}
	}
}

func checkDeepSeekImages(c *checker) {
	textOnly := c.model.is("deepseek-chat", "deepseek-reasoner", "deepseek-v4-flash", "deepseek-v4-pro")
	c.refuseMedia("image", "DS4", gate(c.model.mentions("vision"), textOnly))
}

func checkOllamaContent(c *checker) {
	for _, m := range c.messages {
		if m.content.Kind() == jsonx.Array {
			c.fail("OL1", m.content, "content is a list of parts", `join the text into one string, and move images to "images"`)
		}
		for _, image := range m.get("images").items() {
			if c.expect("OL3", image, jsonx.String) {
				c.checkBase64("OL3", image)
			}
		}
	}
}

func checkOllamaTools(c *checker) {
	for _, t := range c.tools {
		if kind := t.schema.get("type"); !kind.Missing() {
			c.expect("OL4", kind, jsonx.String)
		}
		walkProperties(t.schema, func(property *node) { c.expect("OL4", property, jsonx.Object) })
	}
	// A local name can stand for any weights, so this is never certain.
	if c.model.is("llama2", "llava", "gemma2", "gemma3") {
		for _, name := range []string{"tools", "think"} {
			if setting := c.body.get(name); !setting.Empty() {
				c.warn("OL5", setting, "the model "+quote(string(c.model))+" does not support "+quote(name), "use a model that does, or leave it out")
			}
		}
	}
}
