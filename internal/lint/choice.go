package lint

import (
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

// A choice is a request's tool choice.
type choice struct {
	*node
	forced bool    // the model must call a tool
	names  []*node // the functions that it names
	legal  string  // if it is malformed, the forms that it may take
}

func (c *checker) toolChoice() choice {
	switch c.format {
	case "anthropic":
		return anthropicChoice(c.body.get("tool_choice"))
	case "gemini":
		return geminiChoice(c.body.field("toolConfig").field("functionCallingConfig"))
	case "bedrock":
		return bedrockChoice(c.body.get("toolConfig", "toolChoice"))
	case "ollama": // ignores it
		return choice{node: &node{}}
	default:
		return c.openAIChoice(c.body.get("tool_choice"))
	}
}

func (c *checker) openAIChoice(n *node) choice {
	name, named := n.get("function", "name"), `{"type":"function","function":{"name":...}}`
	if c.format == "openai-responses" {
		name, named = n.get("name"), `{"type":"function","name":...}`
	}
	switch mode, kind := n.Str(), n.str("type"); {
	case mode == "auto" || mode == "none":
		return choice{node: n}
	case mode == "required" || mode == "any" && c.format == "mistral":
		return choice{node: n, forced: true}
	case kind == "function" && !name.Missing():
		return choice{node: n, forced: true, names: []*node{name}}
	case !words("function auto none any tool").has(kind) && kind != "": // a built-in tool, or a list of allowed ones
		return choice{node: n}
	}
	return choice{node: n, legal: `"auto", "none", "required" or ` + named}
}

func anthropicChoice(n *node) choice {
	switch n.str("type") {
	case "auto", "none":
		return choice{node: n}
	case "any":
		return choice{node: n, forced: true}
	case "tool":
		return choice{node: n, forced: true, names: []*node{n.get("name")}}
	}
	return choice{node: n, legal: `an object whose type is "auto", "none", "any" or "tool"`}
}

func geminiChoice(n *node) choice {
	mode, names := strings.ToUpper(n.str("mode")), n.field("allowedFunctionNames").items()
	switch {
	case mode == "ANY" || mode == "VALIDATED":
		return choice{node: n, forced: mode == "ANY", names: names}
	case len(names) > 0:
		return choice{node: n, legal: "allowedFunctionNames with the mode ANY or VALIDATED only"}
	case mode == "" || words("AUTO NONE MODE_UNSPECIFIED").has(mode):
		return choice{node: n}
	}
	return choice{node: n, legal: "the mode AUTO, NONE, ANY or VALIDATED"}
}

func bedrockChoice(n *node) choice {
	switch {
	case len(n.Members()) != 1 || n.Any("auto", "any", "tool").Kind() != jsonx.Object:
		return choice{node: n, legal: `{"auto":{}}, {"any":{}} or {"tool":{"name":...}}`}
	case n.Get("tool") != nil:
		return choice{node: n, forced: true, names: []*node{n.get("tool", "name")}}
	}
	return choice{node: n, forced: n.Get("any") != nil}
}

func checkToolChoice(c *checker) {
	switch choice := c.toolChoice(); {
	case choice.Missing():
	case choice.legal != "":
		c.fail(ruleChoice, choice.node, "the tool choice has no form that "+c.format+" takes", "send "+choice.legal)
	case choice.forced && c.toolList.Empty() && c.body.Any("mcp_servers", "cachedContent", "prompt").Empty():
		c.fail(ruleChoice, choice.node, "a tool call is forced, but no tools are defined", "define tools, or leave the tool choice out")
	default:
		defined := c.toolNames()
		for _, name := range choice.names {
			if !defined[name.Str()] {
				c.fail(ruleChoice, name, "the tool choice names "+quote(name.Str())+", which is not defined", "define that tool, or name another")
			}
		}
	}
}

// toolNames returns the names of the request's functions, and of its server tools and namespaced ones.
func (c *checker) toolNames() map[string]bool {
	names := map[string]bool{}
	for _, t := range c.tools {
		names[t.str("name")] = true
	}
	for _, t := range c.toolList.items() {
		for _, named := range append(t.get("tools").items(), t, t.get("systemTool"), t.get("function")) {
			if name := named.str("name"); name != "" {
				names[name] = true
			}
		}
	}
	return names
}

// checkUnforced reports a forced tool choice, for a model that is thinking.
func (c *checker) checkUnforced(s severity) {
	if choice := c.toolChoice(); choice.forced {
		c.report(s, ruleChoice, choice.node, "a tool call cannot be forced while the model is thinking", "let the model choose, or turn thinking off")
	}
}
