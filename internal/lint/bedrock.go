package lint

import (
	"fmt"
	"strings"

	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/jsonx"
)

func checkToolConfig(c *checker) {
	for _, p := range c.everyPart {
		if (p.kind == callPart || p.kind == resultPart) && c.toolList.Empty() {
			c.fail("BR2", c.toolList, "the history holds tool blocks, but no tools are defined", "define at least the tools that were called")
			return
		}
	}
}

func checkAlternation(c *checker) {
	for i, m := range c.messages {
		if i == 0 && m.role == assistant {
			c.warn("BR5", m.node, "the first message is the assistant's", "put a user message before it")
		} else if i > 0 && m.role == c.messages[i-1].role {
			c.warn("BR4", m.node, "the message has the same role as the one before it", "merge the two")
		}
	}
}

func checkBedrockBlocks(c *checker) {
	for _, p := range c.everyPart {
		if len(p.Members()) != 1 {
			certain := p.Empty() || p.Get("type") != nil
			c.report(failIf(certain), ruleShape, p.node, "a block must have exactly one key", `write it as {"text":...}, {"toolUse":...} or the like`)
		}
		if value := p.get("json"); value.Value != nil && value.Kind() != jsonx.Object {
			c.fail("BR7", value, "the result's json is "+value.Kind().String()+", not an object", "wrap it in an object, or send it as text")
		}
	}
}

var mediaLimits = map[string]int{"image": 20, "document": 5}

func checkBedrockMedia(c *checker) {
	for _, m := range c.messages {
		count, hasText := map[string]int{}, m.has(textPart)
		for _, p := range m.parts {
			count[p.class]++
			if limit, limited := mediaLimits[p.class]; limited && count[p.class] == limit+1 {
				c.fail("BR8", p.node, fmt.Sprintf("the message holds more than %d of type %s", limit, p.class), "send fewer")
			}
			if p.class == "document" && !hasText {
				c.fail("BR8", p.node, "the document has no text block beside it", "add one to its message")
			}
		}
	}
	c.refuseMedia("video", "BR10", c.claude())
	for _, p := range c.parts(mediaPart) {
		if location := p.get(p.class, "source", "s3Location"); !location.Missing() {
			c.report(c.claude(), "BR10", location, "only some models read media from S3, and not everywhere; Claude never does", "send the bytes")
		}
	}
}

var documentName = ident.Grammar{Limited: true, Extra: " -()[]"}

func checkDocumentNames(c *checker) {
	seen := map[string]bool{}
	for _, p := range c.parts(mediaPart) {
		if p.class != "document" {
			continue
		}
		name := p.get("document", "name")
		if !documentName.Legal(name.Str()) || strings.Contains(name.Str(), "  ") {
			c.fail("BR9", name, "the document name "+quote(name.Str())+" is not legal", "use letters, digits, single spaces, hyphens and brackets")
		} else if seen[name.Str()] {
			c.fail("BR9", name, "two documents are named "+quote(name.Str()), "give each a name of its own")
		}
		seen[name.Str()] = true
	}
}

func checkBedrockTurns(c *checker) {
	resultsAlone := c.model.mentions("llama") || c.model.mentions("mistral")
	for _, m := range c.messages {
		hasResult, called := m.has(resultPart), false
		for _, p := range m.parts {
			switch called = called || p.kind == callPart; {
			case p.kind == textPart && called:
				c.warn("BR11", p.node, "text follows a call in its message", "move the text to before the calls")
			case !hasResult || p.kind == resultPart || p.kind == markerPart:
			case resultsAlone:
				c.fail("BR10", p.node, "this model takes nothing else in a turn with results", "move it to a later user turn")
			case p.class == "document":
				c.report(c.claude(), "BR10", p.node, "Claude takes no document in a turn with results", "move it into the result, or to a later user turn")
			}
		}
	}
}
