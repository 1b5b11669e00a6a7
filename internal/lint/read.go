package lint

import (
	"cmp"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

// typedContent reads content as OpenAI and Anthropic write it: a string, or blocks with a type.
func (c *checker) typedContent(content *node) []*part {
	if content.Kind() == jsonx.String {
		return []*part{{node: content, kind: textPart, text: content.Str()}}
	}
	return c.blocksOf(content, readTypedBlock)
}

func readTypedBlock(c *checker, b *node) *part {
	p := &part{node: b}
	switch kind := b.str("type"); kind {
	case "":
		c.fail(ruleShape, b, "the block has no type", `add "type"`)
	case "text", "input_text", "output_text":
		p.kind, p.text = textPart, b.str("text")
		c.expect(ruleShape, b.get("text"), jsonx.String)
	case "thinking", "redacted_thinking":
		p.kind, p.signature = reasoningPart, cmp.Or(b.str("signature"), b.str("data"))
	case "image", "document":
		p.kind, p.class = mediaPart, kind
		if b.str("source", "type") == "base64" {
			p.mimeType, p.payload = b.str("source", "media_type"), b.get("source", "data")
		}
	case "image_url", "input_image":
		p.asURL("image", b.get("image_url"), "url")
	case "video_url":
		p.asURL("video", b.get(kind), "url")
	case "document_url":
		p.asURL("document", b.get(kind), "url")
	case "file":
		p.asURL("document", b.get(kind), "file_data")
	case "input_file":
		p.asURL("document", b, "file_data")
	case "input_audio":
		p.asURL("audio", b.get(kind), "data")
	}
	return p
}

// asURL makes p media whose URL is source, or a member of it.
func (p *part) asURL(class string, source *node, member string) {
	if source.Kind() == jsonx.Object {
		source = source.get(member)
	}
	p.kind, p.class, p.payload = mediaPart, class, source
	if rest, ok := strings.CutPrefix(source.Str(), "data:"); ok {
		p.mimeType = strings.ToLower(rest[:max(strings.IndexAny(rest, ";,"), 0)])
	}
}

func readChat(c *checker) {
	for _, n := range c.objects(c.body.get("messages")) {
		m := c.addMessage(n, "content")
		m.parts = c.typedContent(m.content)
		if m.role == toolRole {
			m.parts = []*part{{
				node: n, kind: resultPart, id: n.str("tool_call_id"), name: n.Any("name", "tool_name").Str(),
				value: m.content, inner: m.parts, byName: c.format == "ollama" || n.str("role") == "function",
			}}
		}
		for _, call := range c.objects(n.get("tool_calls")) {
			function := call.either("function", "custom")
			m.parts = append(m.parts, &part{
				node: call, kind: callPart, id: call.str("id"), name: function.str("name"),
				value: function.either("arguments", "input"), byName: c.format == "ollama",
			})
		}
		if call := n.get("function_call"); !call.Empty() {
			m.parts = append(m.parts, &part{node: call, kind: callPart, name: call.str("name"), value: call.get("arguments"), byName: true})
		}
	}
	c.toolList = c.body.get("tools")
	for _, t := range c.objects(c.toolList) {
		if function := t.get("function"); cmp.Or(t.str("type"), "function") == "function" && c.expect(ruleTools, function, jsonx.Object) {
			c.tools = append(c.tools, tool{function, function.get("parameters")})
		}
	}
	for _, function := range c.objects(c.body.get("functions")) {
		c.tools = append(c.tools, tool{function, function.get("parameters")})
	}
}

// builtInCalls are the items, besides function calls, that the client must answer.
var builtInCalls = words("local_shell_call shell_call apply_patch_call computer_call")

func readResponses(c *checker) {
	if input := c.body.get("input"); input.Kind() != jsonx.String {
		for _, n := range c.objects(input) {
			readItem(c, c.addMessage(n, "content"))
		}
	}
	c.toolList = c.body.get("tools")
	for _, t := range c.objects(c.toolList) {
		if t.str("type") == "function" {
			c.tools = append(c.tools, tool{t, t.get("parameters")})
		}
	}
}

func readItem(c *checker, m *message) {
	p := &part{node: m.node, id: m.str("call_id"), name: m.str("name")}
	kind := m.str("type")
	answered, isOutput := strings.CutSuffix(kind, "_output")
	isCall := answered == "function_call" || answered == "custom_tool_call" || builtInCalls.has(answered)
	switch m.role = cmp.Or(m.role, assistant); {
	case isMessageItem(m):
		m.parts = c.typedContent(m.content)
		return
	case kind == "reasoning":
		p.kind, p.signature = reasoningPart, m.str("encrypted_content")
	case isCall && isOutput:
		m.role, p.kind, p.value, p.id = toolRole, resultPart, m.get("output"), cmp.Or(p.id, m.str("id"))
		if !builtInCalls.has(answered) {
			p.inner = c.typedContent(p.value)
		}
	case isCall:
		p.kind, p.value, p.builtIn = callPart, m.either("arguments", "input"), builtInCalls.has(kind)
	}
	m.parts = []*part{p}
}

// isMessageItem tells a message from the other items. One with an id alone is a reference.
func isMessageItem(m *message) bool {
	return m.str("type") == "message" || m.str("type") == "" && (m.Get("role") != nil || m.Get("id") == nil)
}

func readAnthropic(c *checker) {
	if prompt := c.body.get("system"); !prompt.Empty() {
		c.system = c.typedContent(prompt)
	}
	for _, n := range c.objects(c.body.get("messages")) {
		m := c.addMessage(n, "content")
		m.parts = c.typedContent(m.content)
		for _, p := range m.parts {
			switch p.str("type") {
			case "tool_use":
				p.kind, p.id, p.name, p.value = callPart, p.str("id"), p.str("name"), p.get("input")
			case "tool_result":
				p.kind, p.id, p.value, p.failed = resultPart, p.str("tool_use_id"), p.get("content"), p.Get("is_error").True()
				p.inner = c.typedContent(p.value)
			}
		}
	}
	c.toolList = c.body.get("tools")
	for _, t := range c.objects(c.toolList) {
		if kind := t.str("type"); kind == "" || kind == "custom" || kind == "function" {
			c.tools = append(c.tools, tool{t, t.get("input_schema")})
		}
	}
}

func readGemini(c *checker) {
	for _, p := range c.loneOrListed(c.body.field("systemInstruction").get("parts")) {
		c.system = append(c.system, readGeminiPart(p))
	}
	for _, n := range c.loneOrListed(c.body.get("contents")) {
		m := c.addMessage(n, "parts")
		if m.role == "" || m.role == toolRole {
			m.role = user
		}
		for _, p := range c.loneOrListed(m.content) {
			m.parts = append(m.parts, readGeminiPart(p))
		}
	}
	c.toolList = c.body.get("tools")
	for _, t := range c.loneOrListed(c.toolList) {
		for _, function := range c.loneOrListed(t.field("functionDeclarations")) {
			c.tools = append(c.tools, tool{function, function.field("parametersJsonSchema")})
		}
	}
}

// loneOrListed is objects for Gemini, which takes one object in place of a list.
func (c *checker) loneOrListed(list *node) []*node {
	if list.Kind() == jsonx.Object {
		return []*node{list}
	}
	return c.objects(list)
}

func readGeminiPart(b *node) *part {
	p := &part{node: b, signature: b.Field("thoughtSignature").Str(), byName: true}
	switch call, result, inline := b.field("functionCall"), b.field("functionResponse"), b.field("inlineData"); {
	case !call.Missing():
		p.kind, p.id, p.name, p.value = callPart, call.str("id"), call.str("name"), call.get("args")
	case !result.Missing():
		p.kind, p.id, p.name, p.value = resultPart, result.str("id"), result.str("name"), result.get("response")
	case !inline.Missing():
		p.kind, p.mimeType, p.payload = mediaPart, inline.Field("mimeType").Str(), inline.get("data")
	case !b.Field("fileData").Missing():
		p.kind = mediaPart
	case b.Get("thought").True():
		p.kind = reasoningPart
	case !b.Get("text").Missing():
		p.kind, p.text = textPart, b.str("text")
	}
	return p
}

func readBedrock(c *checker) {
	c.system = c.blocksOf(c.body.get("system"), readBedrockBlock)
	for _, n := range c.objects(c.body.get("messages")) {
		m := c.addMessage(n, "content")
		m.parts = c.blocksOf(m.content, readBedrockBlock)
		for _, p := range m.parts {
			if p.kind == resultPart {
				p.inner = c.blocksOf(p.value, readBedrockBlock)
			}
		}
	}
	c.toolList = c.body.get("toolConfig", "tools")
	for _, t := range c.objects(c.toolList) {
		if spec := t.get("toolSpec"); !spec.Missing() {
			c.tools = append(c.tools, tool{spec, spec.get("inputSchema", "json")})
		}
	}
}

func readBedrockBlock(_ *checker, b *node) *part {
	p := &part{node: b}
	media := b.Any("image", "document", "video", "audio")
	switch call, result, thought := b.get("toolUse"), b.get("toolResult"), b.get("reasoningContent"); {
	case b.Get("text") != nil:
		p.kind, p.text = textPart, b.str("text")
	case !call.Missing() && !strings.HasPrefix(call.str("type"), "server"):
		p.kind, p.id, p.name, p.value = callPart, call.str("toolUseId"), call.str("name"), call.get("input")
	case !result.Missing() && result.str("type") == "": // a server tool's result has a type
		p.kind, p.id, p.value, p.failed = resultPart, result.str("toolUseId"), result.get("content"), result.str("status") == "error"
	case !thought.Missing():
		p.kind, p.signature = reasoningPart, cmp.Or(thought.str("reasoningText", "signature"), thought.str("redactedContent"))
	case media != nil:
		p.kind, p.class, p.mimeType, p.payload = mediaPart, media.Name, media.Get("format").Str(), b.get(media.Name, "source", "bytes")
	case b.Get("cachePoint") != nil:
		p.kind = markerPart
	}
	return p
}
