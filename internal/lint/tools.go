package lint

import (
	"cmp"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

// checkTools looks at the tool definitions.
func checkTools(c *checker) {
	if c.toolList.Kind() == jsonx.Array && c.toolList.Empty() {
		c.warn(ruleTools, c.toolList, "the list of tools is empty", "leave it out")
	}
	defined := map[string]bool{}
	for _, t := range c.tools {
		name := t.str("name")
		c.checkName(t.get("name"), name)
		if defined[name] {
			c.fail(ruleTools, t.node, "the tool "+quote(name)+" is defined twice", "keep one definition")
		}
		defined[name] = true
		if c.format != "ollama" { // which reads little of a schema: see OL4
			c.checkSchema(t.schema)
		}
	}
}

var schemaTypes = words("object array string number integer boolean null")

func (c *checker) checkSchema(root *node) {
	rule, required := cmp.Or(c.schemaRule, ruleSchema), c.format == "anthropic" || c.format == "bedrock"
	if root.Missing() && !required || !c.expect(rule, root, jsonx.Object) {
		return
	}
	if kind := root.get("type"); !strings.EqualFold(kind.Str(), "object") && (required || !kind.Missing()) {
		c.report(failIf(required || c.model.openAI()), rule, kind, "a tool's schema is not of type object", `set "type":"object", and make the value a property`)
	}
	certain := required || c.format == "mistral" || c.model.openAI()
	walkSchema(root, func(schema *node) {
		kinds := schema.get("type")
		for _, kind := range append(kinds.items(), kinds) {
			if kind.Kind() == jsonx.String && !schemaTypes.has(kind.Str()) {
				c.report(failIf(certain), rule, kind, "JSON Schema has no type "+quote(kind.Str()), "use one of: "+schemaTypes.String())
			}
		}
		for _, keyword := range []string{"required", "enum", "anyOf", "oneOf", "allOf"} {
			if list := schema.get(keyword); !list.Missing() && list.Kind() != jsonx.Array {
				c.report(failIf(certain), rule, list, "the keyword "+quote(keyword)+" is not a list", "make it a list")
			}
		}
	})
}

var (
	schemaMaps     = words("properties patternProperties $defs definitions")
	schemaKeywords = words("items prefixItems anyOf any_of oneOf allOf not additionalProperties")
)

// walkSchema visits a schema and those in it. The names of properties, and values such as defaults, are no schemas.
func walkSchema(schema *node, visit func(*node)) {
	if schema.Kind() != jsonx.Object {
		return
	}
	visit(schema)
	for _, member := range schema.members() {
		var inner []*node
		if schemaMaps.has(member.name) {
			inner = member.members()
		} else if schemaKeywords.has(member.name) {
			inner = append(member.items(), member)
		}
		for _, sub := range inner {
			walkSchema(sub, visit)
		}
	}
}

// walkProperties visits the schema of each property, at any depth.
func walkProperties(root *node, visit func(*node)) {
	walkSchema(root, func(schema *node) {
		for _, property := range schema.get("properties").members() {
			visit(property)
		}
	})
}
