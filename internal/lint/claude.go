package lint

import (
	"fmt"
	"slices"

	"github.com/histstore/histstore/internal/jsonx"
)

// A claudeHost is an API that serves Claude. Its methods are the checks that
// Anthropic's API and Bedrock share.
type claudeHost struct {
	firstParty   bool     // it is Anthropic's own API, where every model is Claude
	thinkingPath []string // where the body has its thinking setting

	blankRule, signatureRule, loopRule, cacheRule string
}

// ifClaude is the severity of a rule that only Claude is known to enforce.
func (h claudeHost) ifClaude(c *checker) severity {
	return failIf(h.firstParty || c.model.mentions("claude"))
}

func (h claudeHost) checkBlank(c *checker) {
	for _, p := range c.system {
		h.checkBlankPart(c, p)
	}
	for _, m := range c.messages {
		// Anthropic continues a last message of the assistant's, even an empty one.
		continued := h.firstParty && m.role == assistant && m == c.last()
		if len(m.parts) == 0 && !continued {
			c.fail(h.blankRule, m.node, "the message is empty", "leave it out")
		}
		for _, p := range m.parts {
			h.checkBlankPart(c, p)
			h.checkBlankResult(c, p)
		}
	}
}

func (h claudeHost) checkBlankPart(c *checker, p *part) {
	if p.blankText() {
		c.fail(h.blankRule, p.node, "the text is blank", "leave it out")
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
	for _, p := range c.parts(reasoningPart) {
		if p.signature == "" {
			c.report(h.ifClaude(c), h.signatureRule, p.node, "the thinking has no signature", "send it as it was received, or leave it out")
		}
	}
}

func (h claudeHost) checkThinkingLoop(c *checker) {
	if c.body.get(h.thinkingPath...).str("type") != "enabled" {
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

const maxCacheMarkers = 4

func (h claudeHost) checkCacheMarkers(c *checker) {
	markers := c.cacheMarkers()
	afterShort := false
	for i, marker := range markers {
		if i == maxCacheMarkers {
			c.report(h.ifClaude(c), h.cacheRule, marker, fmt.Sprintf("the request has %d cache markers", len(markers)), "keep at most 4")
		}
		switch {
		case marker.str("ttl") != "1h":
			afterShort = true
		case afterShort:
			c.report(h.ifClaude(c), h.cacheRule, marker, "a cache marker of one hour follows one of five minutes",
				"put the longer ones first: tools, then system, then messages")
		}
	}
}

// cacheMarkers returns the markers in the order that Claude reads them.
func (r *request) cacheMarkers() []*node {
	holders := r.toolList.items()
	for _, p := range r.everyPart {
		holders = append(holders, p.node)
	}
	holders = append(holders, r.body)

	var markers []*node
	for _, holder := range holders {
		if marker := holder.either("cache_control", "cachePoint"); marker.Kind() == jsonx.Object {
			markers = append(markers, marker)
		}
	}
	return markers
}
