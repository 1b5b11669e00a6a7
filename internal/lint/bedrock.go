package lint

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
)

var bedrockRules = ruleSet{
	read:         readBedrock,
	history:      "messages",
	modelInURL:   true,
	needsMessage: true,
	roles:        words("user assistant"),
	arguments:    []jsonx.Kind{jsonx.Object},
	pairing:      inNextMessage,
	schemas:      requiredSchemas,
	media: mediaRules{
		encoding:       bareBase64,
		userOnly:       true,
		images:         words("png jpeg gif webp"),
		documents:      words("pdf csv doc docx xls xlsx html txt md"),
		rare:           words("video"),
		readsDocuments: true,
	},
	codes: codes{
		id: "BR1", name: "BR1", uniqueID: "BR3", unanswered: "BR3", orphan: "BR3", secondResult: "BR3",
		arguments: "BR7", media: "BR8", mediaClass: "BR10",
	},
	checks: []check{
		checkToolConfig,
		checkBedrockChoice,
		checkAlternation,
		bedrockHost.checkBlank,
		checkBedrockBlocks,
		checkBedrockMediaInMessages,
		checkS3Locations,
		checkDocumentNames,
		checkBedrockTurns,
		bedrockHost.checkSignatures,
		bedrockHost.checkBudget,
		bedrockHost.checkThinkingLoop,
		bedrockHost.checkEnding,
		bedrockHost.checkCacheMarkers,
		checkCachePoints, checkBedrockStops,
	},
}

var bedrockHost = claudeHost{
	blankRule:     "BR6",
	signatureRule: "BR11",
	loopRule:      "BR11",
	endingRule:    "BR11",
	cacheRule:     "BR11",
}

func readBedrock(c *checker) {
	c.system = c.readBlocks(c.body.get("system"), readBedrockBlock)
	for _, n := range c.objects(c.body.get("messages")) {
		m := c.addMessage(n, "content")
		m.parts = c.readBlocks(m.content, readBedrockBlock)
		for _, p := range m.parts {
			if p.kind == resultPart {
				p.inner = c.readBlocks(p.value, readBedrockBlock)
			}
		}
	}
	c.toolList = c.body.get("toolConfig", "tools")
	for _, t := range c.objects(c.toolList) {
		if spec := t.get("toolSpec"); !spec.Missing() {
			c.tools = append(c.tools, tool{node: spec, schema: spec.get("inputSchema", "json")})
		}
	}
	c.choice = readBedrockChoice(c.body.get("toolConfig", "toolChoice"))

	common := c.body.get("inferenceConfig")
	c.settings = readClaudeSettings(c.body.get("additionalModelRequestFields"), common.get("maxTokens"))
	c.settings.holders = append(c.settings.holders, common)
}

func readBedrockBlock(b *node) *part {
	call := b.get("toolUse")
	result := b.get("toolResult")
	reasoning := b.get("reasoningContent")
	media := b.Any("image", "document", "video", "audio")
	switch {
	case b.Get("text") != nil:
		return &part{node: b, kind: textPart, text: b.str("text")}
	case !call.Missing() && !strings.HasPrefix(call.str("type"), "server"):
		return &part{node: b, kind: callPart, id: call.str("toolUseId"), name: call.str("name"), value: call.get("input")}
	case !result.Missing() && result.str("type") == "": // Only a server tool's result has a type.
		failed := result.str("status") == "error"
		return &part{node: b, kind: resultPart, id: result.str("toolUseId"), value: result.get("content"), failed: failed}
	case !reasoning.Missing():
		signature := cmp.Or(reasoning.str("reasoningText", "signature"), reasoning.str("redactedContent"))
		return &part{node: b, kind: reasoningPart, signature: signature}
	case media != nil:
		payload := b.get(media.Name, "source", "bytes")
		return &part{node: b, kind: mediaPart, class: media.Name, mimeType: media.Get("format").Str(), payload: payload}
	case b.Get("cachePoint") != nil:
		return &part{node: b, kind: markerPart}
	}
	return &part{node: b}
}

func readBedrockChoice(n *node) choice {
	switch {
	case len(n.Members()) != 1 || n.Any("auto", "any", "tool").Kind() != jsonx.Object:
		return choice{node: n, legal: `{"auto":{}}, {"any":{}} or {"tool":{"name":...}}`}
	case n.Get("tool") != nil:
		return choice{node: n, forced: true, names: []*node{n.get("tool", "name")}}
	}
	return choice{node: n, forced: n.Get("any") != nil}
}

func checkToolConfig(c *checker) {
	if !c.toolList.Empty() {
		return
	}
	for _, p := range c.everyPart {
		if p.callOrResult() {
			c.fail("BR2", c.toolList, "the history holds tool blocks, but no tools are defined", "define at least the tools that were called")
			return
		}
	}
}

func checkBedrockChoice(c *checker) {
	switch takes := c.model.Tools; {
	case c.choice.forced && takes.NoForcedChoiceOnBedrock:
		c.fail(ruleChoice, c.choice.node, "on Bedrock, "+c.theModel()+" cannot be forced to call a tool", "let the model choose")
	case len(c.choice.names) > 0 && takes.NoNamedChoiceOnBedrock:
		c.fail(ruleChoice, c.choice.node, "on Bedrock, "+c.theModel()+" takes no choice of a tool by name", `send {"any":{}}, or let the model choose`)
	}
}

func checkAlternation(c *checker) {
	for i, m := range c.messages {
		switch {
		case i == 0 && m.role == assistant:
			c.warn("BR5", m.node, "the first message is the assistant's", "put a user message before it")
		case i > 0 && m.role == c.messages[i-1].role:
			c.warn("BR4", m.node, "the message has the same role as the one before it", "merge the two")
		}
	}
}

func checkBedrockBlocks(c *checker) {
	for _, p := range c.everyPart {
		if len(p.Members()) != 1 {
			// A block with a type is another format's. Any other extra key may be newer than these rules.
			certain := p.Empty() || p.Get("type") != nil
			c.report(failIf(certain), ruleShape, p.node, "a block must have exactly one key", `write it as {"text":...}, {"toolUse":...} or the like`)
		}
		if value := p.get("json"); value.present() && value.Kind() != jsonx.Object {
			c.fail("BR7", value, "the result's json is "+value.Kind().String()+", not an object", "wrap it in an object, or send it as text")
		}
	}
}

// bedrockMediaLimits are the most that one message may hold.
var bedrockMediaLimits = map[string]int{"image": 20, "document": 5}

func checkBedrockMediaInMessages(c *checker) {
	for _, m := range c.messages {
		hasText := m.has(textPart)
		count := map[string]int{}
		for _, p := range m.parts {
			count[p.class]++
			if limit, limited := bedrockMediaLimits[p.class]; limited && count[p.class] == limit+1 {
				c.fail("BR8", p.node, fmt.Sprintf("the message holds more than %d of type %s", limit, p.class), "send fewer")
			}
			if p.class == "document" && !hasText {
				c.fail("BR8", p.node, "the document has no text block beside it", "add one to its message")
			}
		}
	}
}

func checkS3Locations(c *checker) {
	for _, p := range c.parts(mediaPart) {
		location := p.get(p.class, "source", "s3Location")
		inResult := p.parent.parent.name == "toolResult"
		switch {
		case location.Missing():
		case c.model.Line != models.Nova:
			c.report(bedrockHost.ifClaude(c), "BR10", location, "only some models read media from S3, and not everywhere; Claude never does", "send the bytes")
		case inResult && p.class != "image":
			c.fail("BR10", location, "inside a result, Nova reads only images from S3", "send the bytes, or move it to a user turn")
		}
	}
}

var documentName = ident.Grammar{Max: 200, Limited: true, Extra: " -()[]"}

func checkDocumentNames(c *checker) {
	seen := map[string]bool{}
	for _, p := range c.parts(mediaPart) {
		if p.class != "document" {
			continue
		}
		at := p.get("document", "name")
		name := at.Str()
		switch {
		case !documentName.Legal(name) || strings.Contains(name, "  "):
			c.fail("BR9", at, "the document name "+quote(name)+" is not legal", "use at most 200 letters, digits, single spaces, hyphens and brackets")
		case seen[name]:
			c.fail("BR9", at, "two documents are named "+quote(name), "give each a name of its own")
		}
		seen[name] = true
	}
}

// checkBedrockTurns looks at what stands beside the calls and the results of a message.
func checkBedrockTurns(c *checker) {
	needsResultsAlone := c.model.Line == models.Llama || c.model.Line == models.Mistral
	for _, m := range c.messages {
		hasResult := m.has(resultPart)
		afterCall := false
		for _, p := range m.parts {
			if p.kind == callPart {
				afterCall = true
			}
			besideResult := hasResult && p.kind != resultPart && p.kind != markerPart
			switch {
			case p.kind == textPart && afterCall:
				c.warn("BR11", p.node, "text follows a call in its message", "move the text to before the calls")
			case besideResult && needsResultsAlone:
				c.fail("BR10", p.node, "this model takes nothing else in a turn with results", "move it to a later user turn")
			case besideResult && p.class == "document":
				c.report(bedrockHost.ifClaude(c), "BR10", p.node, "Claude takes no document in a turn with results",
					"move it into the result, or to a later user turn")
			}
		}
	}
}
