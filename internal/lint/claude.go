package lint

import (
	"slices"
	"strings"
	"unicode"

	"github.com/histstore/histstore/internal/models"
)

// A claudeHost is an API that serves Claude. Its methods are the checks that
// Anthropic's API and Bedrock share.
type claudeHost struct {
	firstParty bool // it is Anthropic's own API, where a model is Claude unless it is known to be another

	blankRule, signatureRule, loopRule, endingRule, cacheRule string
}

// ifClaude is the severity of a rule that only Claude is known to enforce.
func (h claudeHost) ifClaude(c *checker) severity {
	if c.knownModel() {
		return failIf(c.model.Line == models.Claude)
	}
	return failIf(h.firstParty)
}

var claudeThinkingModes = map[string]thinkingMode{"enabled": thinkingBudgeted, "adaptive": thinkingAdaptive, "disabled": thinkingOff}

// readClaudeSettings reads the object that holds Claude's own settings.
func readClaudeSettings(own, limit *node) settings {
	return settings{
		holders:  []*node{own},
		limit:    limit,
		effort:   own.get("output_config", "effort"),
		thinking: own.get("thinking"),
		mode:     claudeThinkingModes[own.str("thinking", "type")],
	}
}

const leastThinkingBudget = 1024

func (h claudeHost) checkBudget(c *checker) {
	if c.settings.mode != thinkingBudgeted || c.model.Thinking.NoBudget {
		return
	}
	limit := c.settings.limit
	switch budget := c.settings.thinking.get("budget_tokens"); {
	case budget.Int() < leastThinkingBudget:
		c.report(h.ifClaude(c), ruleThinking, budget, "the thinking budget is too small", "allow at least 1024 tokens")
	case !limit.Missing() && budget.Int() >= limit.Int():
		// Interleaved thinking lifts this rule, and is asked for in a header.
		c.warn(ruleThinking, budget, "the thinking budget is not below the token limit", "raise the limit, or lower the budget")
	}
}

func (h claudeHost) checkBlank(c *checker) {
	for _, p := range c.system {
		h.checkBlankPart(c, failure, p)
	}
	for _, m := range c.messages {
		// Anthropic continues a last message of the assistant's, even an empty one.
		continued := h.firstParty && m.role == assistant && m == c.last()
		if len(m.parts) == 0 && !continued {
			c.fail(h.blankRule, m.node, "the message is empty", "leave it out")
		}
		hasText := slices.ContainsFunc(m.parts, func(p *part) bool { return p.kind == textPart && !p.blankText() })
		for _, p := range m.parts {
			// Bedrock has been seen to take white space beside other text.
			tolerated := !h.firstParty && hasText && !p.emptyText()
			h.checkBlankPart(c, failIf(!tolerated), p)
			h.checkBlankResult(c, p)
		}
	}
}

func (h claudeHost) checkBlankPart(c *checker, s severity, p *part) {
	if p.blankText() {
		c.report(s, h.blankRule, p.node, "the text is blank", "leave it out")
	}
}

func (h claudeHost) checkBlankResult(c *checker, result *part) {
	hasContent := slices.ContainsFunc(result.inner, func(p *part) bool { return !p.blankText() })
	if result.failed && !hasContent {
		c.fail(h.blankRule, result.node, "the error result is empty", "say in it what went wrong")
		return
	}
	for _, p := range result.inner {
		// A result that is a plain string may be blank.
		isBlock := p.node != result.value
		if isBlock && p.blankText() {
			c.report(failIf(h.firstParty && p.emptyText()), h.blankRule, p.node, "the text is blank", "leave the block out")
		}
	}
}

func (h claudeHost) checkSignatures(c *checker) {
	if c.knownModel() && !c.model.Roles.Reasoning.OnlySigned {
		return
	}
	for _, p := range c.parts(reasoningPart) {
		if p.signature == "" {
			c.report(h.ifClaude(c), h.signatureRule, p.node, "the thinking has no signature", "send it as it was received, or leave it out")
		}
	}
}

func (h claudeHost) checkThinkingLoop(c *checker) {
	if c.settings.mode != thinkingBudgeted {
		return
	}
	c.checkUnforced(failure)
	if !c.last().has(resultPart) {
		return
	}
	loop := c.openLoop()
	opener := slices.IndexFunc(loop, func(m *message) bool { return m.role == assistant && len(m.parts) > 0 })
	if opener < 0 {
		return
	}
	if first := loop[opener].parts[0]; first.kind != reasoningPart {
		c.fail(h.loopRule, first.node, "thinking is enabled, but the turn that opened this tool loop does not begin with it",
			"send its thinking block back, or turn thinking off until the loop ends")
	}
}

func (h claudeHost) checkEnding(c *checker) {
	last := c.last()
	if last.role != assistant || len(last.parts) == 0 {
		return
	}
	end := last.parts[len(last.parts)-1]
	refused := c.byTrait(c.model.Roles.NoFinalAnswer)
	switch {
	case end.kind == otherPart:
		// A turn that was paused in a server tool, or for a compaction, goes back as it is.
	case refused != allowed:
		c.report(c.ofFinalAnswer(refused), h.endingRule, last.node,
			"the last message is the assistant's, which Claude from 4.6 and some other models refuse", "add a user message")
	case strings.TrimRightFunc(end.text, unicode.IsSpace) != end.text:
		c.report(h.ifClaude(c), h.endingRule, end.node, "the text to be continued ends in white space", "trim it")
	}
}
