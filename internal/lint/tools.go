package lint

// checkTools looks at the tool definitions.
func checkTools(c *checker) {
	if c.toolList.emptyList() {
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
		c.checkSchema(t.schema)
	}
}

func checkToolChoice(c *checker) {
	// Each of these members can bring tools that the body does not list.
	unlisted := c.body.Any("mcp_servers", "cachedContent", "prompt")
	hasTools := !c.toolList.Empty() || !unlisted.Empty()
	switch choice := c.choice; {
	case choice.Missing():
	case choice.legal != "":
		c.fail(ruleChoice, choice.node, "the tool choice has no form that "+c.target.Format+" takes", "send "+choice.legal)
	case choice.forced && !hasTools:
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
func (r *request) toolNames() map[string]bool {
	names := map[string]bool{}
	for _, t := range r.tools {
		names[t.str("name")] = true
	}
	for _, t := range r.toolList.items() {
		namespaced := t.get("tools").items()
		for _, named := range append(namespaced, t, t.get("systemTool"), t.get("function")) {
			if name := named.str("name"); name != "" {
				names[name] = true
			}
		}
	}
	return names
}

// checkUnforced reports a forced tool choice, for a model that is thinking.
func (c *checker) checkUnforced(s severity) {
	if c.choice.forced {
		c.report(s, ruleChoice, c.choice.node, "a tool call cannot be forced while the model is thinking", "let the model choose, or turn thinking off")
	}
}

// readFlatTools reads a list of tools in which a function has its name and parameters beside its type.
func (c *checker) readFlatTools() {
	c.toolList = c.body.get("tools")
	for _, t := range c.objects(c.toolList) {
		if t.str("type") == "function" {
			c.tools = append(c.tools, tool{t, t.get("parameters")})
		}
	}
}
