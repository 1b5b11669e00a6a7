package lint

import (
	"strings"
	"unicode"

	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/jsonx"
)

const leastThinkingBudget = 1024

func checkAnthropicSettings(c *checker) {
	if limit := c.body.get("max_tokens"); limit.Kind() != jsonx.Number {
		c.fail(ruleShape, limit, "the request has no token limit", `set "max_tokens" to a number`)
	}
	c.checkSettings("AN6", words("max_completion_tokens stop stream_options parallel_tool_calls response_format"))
	thinking := c.claudeThinking()
	switch budget := thinking.get("budget_tokens"); {
	case thinking.str("type") != "enabled":
	case c.model.version("claude") >= 47:
		c.fail(ruleThinking, thinking, `this model takes no thinking of type "enabled"`, `send {"type":"adaptive"}`)
	case budget.Int() < leastThinkingBudget:
		c.fail(ruleThinking, budget, "the thinking budget is too small", "allow at least 1024 tokens")
	}
}

var serverIDSuffix = ident.Grammar{Limited: true, Extra: "_"}

func checkServerTools(c *checker) {
	used := map[string]bool{}
	for _, m := range c.messages {
		clientCall := false
		for _, p := range m.parts {
			switch kind, id := p.str("type"), p.str("id"); {
			case p.kind == callPart:
				clientCall = true
			case strings.HasSuffix(kind, "_tool_use"):
				used[id] = true
				if suffix, ok := strings.CutPrefix(id, "srvtoolu_"); kind == "server_tool_use" && (!ok || !serverIDSuffix.Legal(suffix)) {
					c.fail("AN1", p.node, "the server tool id "+quote(id)+" is not legal", "send the srvtoolu_ id that it came with, or leave the call and its result out")
				}
			case !strings.HasSuffix(kind, "_tool_result"):
			case !used[p.str("tool_use_id")]:
				c.fail("AN4", p.node, "the server tool's result has no call before it", "send its call too, or leave it out")
			case clientCall:
				c.warn("AN3", p.node, "a server tool's result stands between a call and the result of that call", "move the server tool's blocks to before the call")
			}
		}
	}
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
		c.checkFields("AN6", m.node, anthropicMessageFields)
	}
	for _, p := range c.everyPart {
		if known := anthropicBlockFields[p.str("type")]; known != nil {
			c.checkFields("AN6", p.node, known)
		}
	}
}

func checkAnthropicOrder(c *checker) {
	version := c.model.version("claude")
	for i, m := range c.messages {
		if m.role == system && (version < 48 || i == 0 || c.messages[i-1].role == assistant) {
			c.warn("AN15", m.node, "a system message is taken only after a user turn, and only from Opus 4.8", `move it to the top-level "system", or send it as user text`)
		}
	}
	last := c.last()
	if last.role != assistant || len(last.parts) == 0 {
		return
	}
	if end := last.parts[len(last.parts)-1]; version == 0 || version >= 46 {
		c.warn("AN11", last.node, "the last message is the assistant's, which models from 4.6 refuse", "add a user message")
	} else if strings.TrimRightFunc(end.text, unicode.IsSpace) != end.text {
		c.warn("AN11", end.node, "the text to be continued ends in white space", "trim it")
	}
}
