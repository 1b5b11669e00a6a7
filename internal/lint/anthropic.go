package lint

import (
	"strings"
	"unicode"

	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/jsonx"
)

var anthropicRules = ruleSet{
	read:         readAnthropic,
	history:      "messages",
	needsMessage: true,
	roles:        words("user assistant system"),
	blocks:       words("text image document tool_use tool_result thinking redacted_thinking"),
	arguments:    []jsonx.Kind{jsonx.Object},
	pairing:      inNextTurn,
	schemas:      requiredSchemas,
	media:        mediaRules{encoding: bareBase64, userOnly: true, images: webImages, documents: words("application/pdf")},
	codes: codes{
		id: "AN1", uniqueID: "AN2", unanswered: "AN3", secondResult: "AN3", orphan: "AN4",
		arguments: "AN6", block: "AN6", name: "AN7", schema: "AN7", unicode: "AN13", media: "AN14",
	},
	checks: []check{
		checkAnthropicSettings,
		anthropicHost.checkBlank,
		checkServerTools,
		checkAnthropicFields,
		anthropicHost.checkSignatures,
		anthropicHost.checkThinkingLoop,
		checkAnthropicSystemMessages,
		checkAnthropicLastMessage,
		anthropicHost.checkCacheMarkers,
	},
}

var anthropicHost = claudeHost{
	firstParty:    true,
	thinkingPath:  []string{"thinking"},
	blankRule:     "AN5",
	signatureRule: "AN8",
	loopRule:      "AN10",
	cacheRule:     "AN12",
}

func readAnthropic(c *checker) {
	if prompt := c.body.get("system"); !prompt.Empty() {
		c.system = c.readTypedContent(prompt)
	}
	for _, n := range c.objects(c.body.get("messages")) {
		m := c.addMessage(n, "content")
		m.parts = c.readTypedContent(m.content)
		for _, p := range m.parts {
			c.readAnthropicToolBlock(p)
		}
	}
	c.toolList = c.body.get("tools")
	for _, t := range c.objects(c.toolList) {
		switch t.str("type") {
		case "", "custom", "function":
			c.tools = append(c.tools, tool{t, t.get("input_schema")})
		}
	}
	c.choice = readAnthropicChoice(c.body.get("tool_choice"))
}

// readAnthropicToolBlock fills in p if its block is a call or a result.
func (c *checker) readAnthropicToolBlock(p *part) {
	switch p.str("type") {
	case "tool_use":
		p.kind = callPart
		p.id = p.str("id")
		p.name = p.str("name")
		p.value = p.get("input")
	case "tool_result":
		p.kind = resultPart
		p.id = p.str("tool_use_id")
		p.failed = p.Get("is_error").True()
		p.value = p.get("content")
		p.inner = c.readTypedContent(p.value)
	}
}

func readAnthropicChoice(n *node) choice {
	switch n.str("type") {
	case "auto", "none":
		return choice{node: n}
	case "any":
		return choice{node: n, forced: true}
	case "tool":
		return choice{node: n, forced: true, names: []*node{n.get("name")}}
	}
	return choice{node: n, legal: `an object whose type is "auto", "none", "any" or "tool"`}
}

const leastThinkingBudget = 1024

func checkAnthropicSettings(c *checker) {
	if limit := c.body.get("max_tokens"); limit.Kind() != jsonx.Number {
		c.fail(ruleShape, limit, "the request has no token limit", `set "max_tokens" to a number`)
	}
	c.checkSettings("AN6", words("max_completion_tokens stop stream_options parallel_tool_calls response_format"))

	thinking := c.body.get("thinking")
	if thinking.str("type") != "enabled" {
		return
	}
	switch budget := thinking.get("budget_tokens"); {
	case c.model.version("claude") >= 47:
		c.fail(ruleThinking, thinking, `this model takes no thinking of type "enabled"`, `send {"type":"adaptive"}`)
	case budget.Int() < leastThinkingBudget:
		c.fail(ruleThinking, budget, "the thinking budget is too small", "allow at least 1024 tokens")
	}
}

func checkServerTools(c *checker) {
	called := map[string]bool{}
	for _, m := range c.messages {
		afterClientCall := false
		for _, p := range m.parts {
			kind := p.str("type")
			isServerResult := strings.HasSuffix(kind, "_tool_result")
			switch {
			case p.kind == callPart:
				afterClientCall = true
			case strings.HasSuffix(kind, "_tool_use"):
				id := p.str("id")
				called[id] = true
				if kind == "server_tool_use" && !legalServerID(id) {
					c.fail("AN1", p.node, "the server tool id "+quote(id)+" is not legal",
						"send the srvtoolu_ id that it came with, or leave the call and its result out")
				}
			case isServerResult && !called[p.str("tool_use_id")]:
				c.fail("AN4", p.node, "the server tool's result has no call before it", "send its call too, or leave it out")
			case isServerResult && afterClientCall:
				c.warn("AN3", p.node, "a server tool's result stands between a call and the result of that call",
					"move the server tool's blocks to before the call")
			}
		}
	}
}

var serverIDSuffix = ident.Grammar{Limited: true, Extra: "_"}

func legalServerID(id string) bool {
	suffix, ok := strings.CutPrefix(id, "srvtoolu_")
	return ok && serverIDSuffix.Legal(suffix)
}

var (
	anthropicMessageFields = words("role content")
	anthropicBlockFields   = map[string]set{
		"text":              words("type text citations cache_control"),
		"image":             words("type source cache_control"),
		"document":          words("type source title context citations cache_control"),
		"tool_use":          words("type id name input caller cache_control"),
		"tool_result":       words("type tool_use_id content is_error cache_control"),
		"thinking":          words("type thinking signature"),
		"redacted_thinking": words("type data"),
	}
)

func checkAnthropicFields(c *checker) {
	for _, m := range c.messages {
		c.checkFields("AN6", m.node, anthropicMessageFields.has)
	}
	for _, p := range c.everyPart {
		if known := anthropicBlockFields[p.str("type")]; known != nil {
			c.checkFields("AN6", p.node, known.has)
		}
	}
}

func checkAnthropicSystemMessages(c *checker) {
	modelTakesThem := c.model.version("claude") >= 48
	for i, m := range c.messages {
		wellPlaced := i > 0 && c.messages[i-1].role != assistant
		taken := modelTakesThem && wellPlaced
		if m.role == system && !taken {
			c.warn("AN15", m.node, "a system message is taken only after a user turn, and only from Opus 4.8",
				`move it to the top-level "system", or send it as user text`)
		}
	}
}

func checkAnthropicLastMessage(c *checker) {
	last := c.last()
	if last.role != assistant || len(last.parts) == 0 {
		return
	}
	version := c.model.version("claude")
	end := last.parts[len(last.parts)-1]
	switch {
	case version == 0 || version >= 46:
		c.warn("AN11", last.node, "the last message is the assistant's, which models from 4.6 refuse", "add a user message")
	case strings.TrimRightFunc(end.text, unicode.IsSpace) != end.text:
		c.warn("AN11", end.node, "the text to be continued ends in white space", "trim it")
	}
}
