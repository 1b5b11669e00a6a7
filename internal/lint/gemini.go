package lint

import (
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

func checkGeminiOrder(c *checker) {
	for i, m := range c.messages {
		if m.has(callPart) && (i == 0 || c.messages[i-1].role == assistant) {
			c.warn("GE2", m.node, "a turn with calls does not directly follow a user's turn or responses", "merge it with the model's turn before it, or put a user turn first")
		}
		if m.has(resultPart) {
			if last := m.parts[len(m.parts)-1]; last.kind != resultPart {
				c.warn("GE4", last.node, "the part follows a function response in the same content", "move it to a new user content")
			}
		}
	}
	if version := c.model.version("gemini"); c.last().role == assistant && (version == 0 || version > 31) {
		c.warn("GE5", c.last().node, "the last content is the model's, which models after 3.1 refuse", "add a user content")
	}
}

// beforeGemini3 reports whether the body names a model that is older.
func (c *checker) beforeGemini3() bool {
	version := c.model.version("gemini")
	return 0 < version && version < 30
}

func checkGeminiSignatures(c *checker) {
	if c.beforeGemini3() {
		return
	}
	for _, m := range c.openLoop() {
		if call := m.first(callPart); call != nil && call.signature == "" {
			c.warn("GE3", call.node, "the first call of a turn in the open tool loop has no thoughtSignature, which Gemini 3 needs",
				`send its signature back, or "skip_thought_signature_validator" if another model made it`)
		}
	}
}

var (
	partData   = words("text inlineData fileData functionCall functionResponse executableCode codeExecutionResult toolCall toolResponse")
	partFields = slices.Concat(partData, words("thought thoughtSignature videoMetadata partMetadata mediaResolution"))
)

func checkGeminiParts(c *checker) {
	for _, m := range c.messages {
		if len(m.parts) == 0 {
			c.warn("GE6", m.node, "the content has no parts", "leave it out")
		}
	}
	for _, p := range c.everyPart {
		fields := 0
		for _, name := range partData {
			if !p.Field(name).Missing() {
				fields++
			}
		}
		if fields != 1 {
			c.warn("GE6", p.node, "a part must have exactly one data field", "give each of text, media, call and response a part of its own")
		} else if p.kind == textPart && p.text == "" && p.signature == "" {
			c.warn("GE6", p.node, "the text is empty", "leave the part out")
		}
	}
}

func checkGeminiResponses(c *checker) {
	s := gate(c.model.version("gemini") >= 30, c.beforeGemini3())
	for _, result := range c.parts(resultPart) {
		if result.value.Kind() != jsonx.Object {
			c.fail("GE7", result.value, "the response is "+result.value.Kind().String()+", not an object", `wrap it as {"output":...}`)
		}
		if result.name == "" {
			c.fail("GE7", result.node, "the response has no name", "give it the name of the tool that was called")
		}
		if parts := result.value.parent.get("parts"); !parts.Empty() {
			c.report(s, "GE11", parts, "media inside a function response needs Gemini 3 or later", "move it to a user content after the responses")
		}
	}
}

var (
	contentFields  = words("role parts")
	callFields     = words("id name args partialArgs willContinue")
	responseFields = words("id name response parts willContinue scheduling")
)

func checkGeminiFields(c *checker) {
	c.checkSettings("GE10", words("messages system max_tokens temperature tool_choice stream"))
	for _, m := range c.messages {
		c.checkFields("GE10", m.node, contentFields)
	}
	for _, p := range c.everyPart {
		c.checkFields("GE10", p.node, partFields)
		c.checkFields("GE10", p.field("functionCall"), callFields)
		c.checkFields("GE10", p.field("functionResponse"), responseFields)
	}
}

var geminiKeywords = words(`type format title description nullable enum default example properties required propertyOrdering
	items anyOf pattern minimum maximum minItems maxItems minLength maxLength minProperties maxProperties`)

func checkGeminiSchemas(c *checker) {
	const cure = "send the schema as parametersJsonSchema, which takes all of JSON Schema"
	for _, t := range c.tools {
		parameters := t.get("parameters")
		if !parameters.Missing() && !t.schema.Missing() {
			c.fail("GE9", parameters, "the function has both parameters and parametersJsonSchema", "keep one")
		}
		walkSchema(parameters, func(schema *node) {
			for _, keyword := range schema.members() {
				if problem := keywordProblem(keyword); problem != "" {
					c.fail("GE9", keyword, problem, cure)
				}
			}
			if strings.EqualFold(schema.str("type"), "array") && schema.Get("items").Missing() {
				c.fail("GE9", schema, "the array has no items", `add "items"`)
			}
		})
	}
}

// keywordProblem says why a keyword cannot stand in a function's parameters, if it cannot.
func keywordProblem(keyword *node) string {
	switch name := camelCase(keyword.name); {
	case !geminiKeywords.has(name):
		return "parameters cannot use the keyword " + quote(keyword.name)
	case name == "type" && !schemaTypes.has(strings.ToLower(keyword.Str())):
		return "parameters take one type, of: " + schemaTypes.String()
	case name == "enum" && slices.ContainsFunc(keyword.Items(), func(v *jsonx.Value) bool { return v.Kind() != jsonx.String }):
		return "parameters take only strings in an enum"
	}
	return ""
}
