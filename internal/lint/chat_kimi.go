package lint

import "github.com/histstore/histstore/internal/jsonx"

var kimiRules = ruleSet{
	read:         readChat,
	history:      "messages",
	roles:        basicChatRoles,
	blocks:       words("text image_url video_url"),
	arguments:    []jsonx.Kind{jsonx.String},
	builtInNames: words("$web_search"),
	pairing:      inToolMessages,
	codes:        codes{id: "KI2", uniqueID: "KI2", unanswered: "KI2", orphan: "KI2", secondResult: "KI2", name: "KI6"},
	checks:       []check{checkEmptyCalls(warning, "OC5"), checkKimiReasoning, checkKimiContent, checkKimiSchemas},
}

func checkKimiReasoning(c *checker) {
	offByDefault := c.model.is("moonshot-v1", "kimi-k2-0", "kimi-k2-turbo", "kimi-k2-instruct")
	onByDefault := c.model.is("kimi-k2.5", "kimi-k2.6")
	s := c.whileThinking(offByDefault, onByDefault)
	for _, m := range c.messages {
		if m.has(callPart) && m.str("reasoning_content") == "" {
			c.report(s, "KI1", m.node, "a message with calls has no reasoning_content, which a thinking model needs",
				`send its reasoning back, or " " if there was none`)
		}
	}
}

func checkKimiContent(c *checker) {
	for _, m := range c.messages {
		if !m.hasContent() {
			c.fail("KI3", m.node, "the message is empty", "leave it out")
			continue
		}
		for _, p := range m.parts {
			if p.emptyText() {
				isBlock := p.node != m.content
				c.report(failIf(isBlock), "KI4", p.node, "the text is empty", "leave it out")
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
