package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

// The rules in this file hold for Claude on Anthropic's API and on Bedrock.

// claude is their severity: on Bedrock the model may be another.
func (c *checker) claude() severity {
	return failIf(c.format == "anthropic" || c.model.mentions("claude"))
}

// claudeRule returns Anthropic's number for a rule, or the one by which Bedrock inherits it.
func (c *checker) claudeRule(rule string) string {
	if c.format == "bedrock" {
		return "BR11"
	}
	return rule
}

func (c *checker) claudeThinking() *node {
	if c.format == "bedrock" {
		return c.body.get("additionalModelRequestFields", "thinking")
	}
	return c.body.get("thinking")
}

func blank(p *part) bool { return p.kind == textPart && strings.TrimSpace(p.text) == "" }

func checkBlank(rule string) check {
	return func(c *checker) {
		for _, p := range c.system {
			if blank(p) {
				c.fail(rule, p.node, "the text is blank", "leave it out")
			}
		}
		for _, m := range c.messages {
			if prefill := c.format == "anthropic" && m.role == assistant && m == c.last(); len(m.parts) == 0 && !prefill {
				c.fail(rule, m.node, "the message is empty", "leave it out")
			}
			for _, p := range m.parts {
				c.checkBlankPart(rule, p)
			}
		}
	}
}

func (c *checker) checkBlankPart(rule string, p *part) {
	if blank(p) {
		c.fail(rule, p.node, "the text is blank", "leave it out")
	}
	if p.failed && !slices.ContainsFunc(p.inner, func(inner *part) bool { return !blank(inner) }) {
		c.fail(rule, p.node, "the error result is empty", "say in it what went wrong")
		return
	}
	for _, inner := range p.inner {
		if blank(inner) && inner.node != p.value {
			c.report(failIf(c.format == "anthropic" && inner.text == ""), rule, inner.node, "the text is blank", "leave the block out")
		}
	}
}

func checkSignatures(c *checker) {
	for _, p := range c.parts(reasoningPart) {
		if p.signature == "" {
			c.report(c.claude(), c.claudeRule("AN8"), p.node, "the thinking has no signature", "send it as it was received, or leave it out")
		}
	}
}

func checkThinkingLoop(c *checker) {
	if c.claudeThinking().str("type") != "enabled" {
		return
	}
	c.checkUnforced(failure)
	loop := c.openLoop()
	first := slices.IndexFunc(loop, func(m *message) bool { return m.role == assistant && len(m.parts) > 0 })
	if first >= 0 && c.last().has(resultPart) && loop[first].parts[0].kind != reasoningPart {
		c.fail(c.claudeRule("AN10"), loop[first].parts[0].node, "thinking is enabled, but the turn that opened this tool loop does not begin with it",
			"send its thinking block back, or turn thinking off until the loop ends")
	}
}

const maxCacheMarkers = 4

func checkCacheMarkers(c *checker) {
	var markers []*node
	add := func(holder *node) {
		if marker := holder.either("cache_control", "cachePoint"); marker.Kind() == jsonx.Object {
			markers = append(markers, marker)
		}
	}
	for _, t := range c.toolList.items() {
		add(t)
	}
	for _, p := range c.everyPart {
		add(p.node)
	}
	add(c.body)

	short := false
	for i, marker := range markers {
		if i == maxCacheMarkers {
			c.report(c.claude(), c.claudeRule("AN12"), marker, fmt.Sprintf("the request has %d cache markers", len(markers)), "keep at most 4")
		}
		long := marker.str("ttl") == "1h"
		if long && short {
			c.report(c.claude(), c.claudeRule("AN12"), marker, "a cache marker of one hour follows one of five minutes", "put the longer ones first: tools, then system, then messages")
		}
		short = short || !long
	}
}
