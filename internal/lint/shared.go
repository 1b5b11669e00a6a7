package lint

import (
	"cmp"
	"fmt"
	"unicode/utf8"
)

// sharedChecks run for every format.
var sharedChecks = []check{
	checkModelNamed,
	checkHistory,
	checkRoles,
	checkCalls,
	checkUniqueIDs,
	checkPairing,
	checkTools,
	checkToolCount,
	checkToolChoice,
	checkSampling,
	checkAnswerSchema,
	checkStops,
	checkThinking,
	checkEffort,
	checkTokenLimit,
	checkMedia,
	checkMediaClasses,
	checkErrorResults,
	checkAttachments,
	checkForeignBlocks,
	checkUnicode,
}

func checkModelNamed(c *checker) {
	// A body with anthropic_version is for Claude on a cloud's API, where the URL names the model.
	if c.rules.modelInURL || c.body.Get("anthropic_version") != nil {
		return
	}
	if c.model.Name == "" {
		c.warn(ruleModel, c.body.get("model"), "the request names no model", `set "model"`)
	}
}

func checkHistory(c *checker) {
	history := c.body.get(c.rules.history)
	switch {
	case history.Missing() && !c.historyOptional:
		c.fail(ruleShape, history, fmt.Sprintf("the request has no %q", c.rules.history), "add the history, or name the format that the body is in")
	case history.emptyList():
		c.report(failIf(c.rules.needsMessage), ruleShape, history, "the history is empty", "send at least one message")
	}
}

// checkRoles looks at each message's role, and at whether its calls and results suit that role.
func checkRoles(c *checker) {
	for _, m := range c.messages {
		if role := m.str("role"); !m.roleImplied && !c.rules.roles.has(role) {
			c.report(failIf(!c.rules.toleratesRoles), cmp.Or(c.rules.codes.role, ruleRole), m.get("role"),
				"the role "+quote(role)+" does not exist here", "use one of: "+c.rules.roles.String())
			continue
		}
		for _, p := range m.parts {
			switch {
			case p.kind == callPart && m.role != assistant:
				c.fail(ruleRole, p.node, "a call stands in a message that is not the model's", "move it to the model's turn")
			case p.kind == resultPart && m.role == assistant:
				c.fail(c.rules.codes.orphan, p.node, "a result stands in the model's own turn", "move it to the next user turn")
			}
		}
	}
}

// knownBlocks are the block types that lint knows. One that is not among them may be new, and is let pass.
var knownBlocks = words(`text image_url file input_audio refusal video_url document_url thinking redacted_thinking
	input_text input_image input_file output_text image document tool_use tool_result`)

// checkForeignBlocks looks for another format's blocks.
func checkForeignBlocks(c *checker) {
	own := c.rules.blocks
	if own == nil {
		return
	}
	for _, p := range c.everyPart {
		if kind := p.str("type"); knownBlocks.has(kind) && !own.has(kind) {
			c.fail(cmp.Or(c.rules.codes.block, ruleShape), p.node,
				c.target.Format+" takes no block of type "+quote(kind), "convert it to one of: "+own.String())
		}
	}
}

func checkUnicode(c *checker) { c.checkUnicodeIn(c.body) }

func (c *checker) checkUnicodeIn(n *node) {
	if !utf8.ValidString(n.name) || !utf8.ValidString(n.Str()) {
		c.fail(cmp.Or(c.rules.codes.unicode, ruleUnicode), n, "the text holds a lone surrogate or invalid UTF-8", "replace it with U+FFFD")
	}
	for _, child := range append(n.items(), n.members()...) {
		c.checkUnicodeIn(child)
	}
}
