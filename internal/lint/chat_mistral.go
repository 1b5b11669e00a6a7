package lint

import (
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
)

var mistralRules = ruleSet{
	read:      readMistral,
	history:   "messages",
	roles:     basicChatRoles,
	blocks:    words("text image_url document_url file input_audio thinking"),
	arguments: []jsonx.Kind{jsonx.String, jsonx.Object},
	pairing:   inToolMessages,
	schemas:   validSchemas,
	media:     mediaRules{rare: words("audio")},
	codes: codes{
		id: "MI1", uniqueID: "MI2", unanswered: "MI2", orphan: "MI2", secondResult: "MI2",
		role: "MI3", name: "MI7", schema: "MI7", block: "MI8",
	},
	checks: []check{checkEmptyCalls(warning, "OC5"), checkMistralOrder, checkMistralContent, checkMistralFields, checkGreedySampling, checkMistralMedia},
}

// readMistral also takes "any", Mistral's own word for a tool choice of "required".
func readMistral(c *checker) {
	readChat(c)
	if c.choice.Str() == "any" {
		c.choice = choice{node: c.choice.node, forced: true}
	}
}

func checkMistralOrder(c *checker) {
	before := ""
	for _, m := range c.messages {
		afterModelOrTool := before == assistant || before == toolRole
		switch {
		case m.role == toolRole && !afterModelOrTool:
			c.fail("MI3", m.node, "a tool message follows neither the assistant's nor another tool message", "move it to just after its call")
		case m.role == system && afterModelOrTool:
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
		if m.role == assistant && !m.hasContent() && !m.has(reasoningPart) {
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
	c.checkForeignSettings("MI8", words("max_completion_tokens seed store user thinking logit_bias"))
	if logprobs := c.body.get("logprobs"); logprobs.True() {
		c.warn("MI8", logprobs, "few of Mistral's models give logprobs", "remove it")
	}
	for _, m := range c.messages {
		c.checkFields("MI8", m.node, mistralMessageFields.has)
	}
	for _, p := range c.everyPart {
		// A result is a whole message, and its fields were checked above.
		if marker := p.get("cache_control"); marker.present() && p.kind != resultPart {
			c.fail("MI8", marker, "mistral has no cache markers", "remove it")
		}
	}
	for _, t := range c.toolList.items() {
		if kind := t.get("type"); !kind.Missing() && kind.Str() != "function" {
			c.fail("MI8", kind, "chat completions take no tool of type "+quote(kind.Str()), "define it as a function, or remove it")
		}
	}
}

func checkGreedySampling(c *checker) {
	temperature, topP := c.settings.find("temperature"), c.settings.find("top_p")
	isGreedy := temperature != nil && inRange(temperature.Value, models.Range{Min: 0, Max: 0})
	if isGreedy && topP != nil && !inRange(topP.Value, models.Range{Min: 1, Max: 1}) {
		c.fail(ruleSetting, topP, "a temperature of 0 goes only with a top_p of 1", "set it to 1")
	}
}

func checkMistralMedia(c *checker) {
	for _, p := range c.parts(mediaPart) {
		if p.class == "audio" && isAAC(p.payload.Str()) {
			c.fail(ruleMedia, p.payload, "the audio is AAC", "convert it to mp3 or wav")
		}
	}
}

// isAAC reports whether base64 begins with the bytes FF F1 or FF F9, as AAC audio does.
func isAAC(base64 string) bool {
	return strings.HasPrefix(base64, "//F") || strings.HasPrefix(base64, "//l")
}
