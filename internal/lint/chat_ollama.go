package lint

import "github.com/histstore/histstore/internal/jsonx"

var ollamaRules = ruleSet{
	read:           readOllama,
	history:        "messages",
	roles:          basicChatRoles,
	toleratesRoles: true,
	blocks:         knownBlocks, // OL1 refuses a list of blocks as a whole.
	arguments:      []jsonx.Kind{jsonx.Object},
	pairing:        inToolMessages,
	schemas:        ignoredSchemas, // OL4 covers the little that Ollama reads of a schema.
	codes:          codes{unanswered: "OC2", orphan: "OC3", secondResult: "OC4", name: ruleTools, arguments: "OL2"},
	checks:         []check{checkEmptyCalls(warning, "OC5"), checkOllamaContent, checkOllamaSchemas, checkOllamaModel},
}

// readOllama reads Ollama's own API, which needs no call ids and ignores the tool choice.
func readOllama(c *checker) {
	readChat(c)
	for _, p := range c.everyPart {
		p.byName = p.callOrResult()
	}
	c.choice = noChoice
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

func checkOllamaSchemas(c *checker) {
	for _, t := range c.tools {
		if kind := t.schema.get("type"); !kind.Missing() {
			c.expect("OL4", kind, jsonx.String)
		}
		walkProperties(t.schema, func(property *node) { c.expect("OL4", property, jsonx.Object) })
	}
}

// checkOllamaModel only warns, because a local name can stand for any weights.
func checkOllamaModel(c *checker) {
	if !c.model.is("llama2", "llava", "gemma2", "gemma3") {
		return
	}
	for _, name := range []string{"tools", "think"} {
		if setting := c.body.get(name); !setting.Empty() {
			c.warn("OL5", setting, "the model "+quote(string(c.model))+" does not support "+quote(name), "use a model that does, or leave it out")
		}
	}
}
