package lint

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/jsonx"
)

// checkRequired looks for the model and the history.
func checkRequired(c *checker) {
	if inURL := c.format == "gemini" || c.format == "bedrock" || c.body.Get("anthropic_version") != nil; !inURL && c.model == "" {
		c.warn(ruleModel, c.body.get("model"), "the request names no model", `set "model"`)
	}
	history := c.body.get(c.history)
	switch {
	case history.Missing() && c.body.Any("previous_response_id", "conversation", "prompt", "promptVariables").Missing():
		c.fail(ruleShape, history, fmt.Sprintf("the request has no %q", c.history), "add the history, or name the format that the body is in")
	case history.Kind() == jsonx.Array && history.Empty():
		certain := c.pairing == nextTurn || c.pairing == nextMessage
		c.report(failIf(certain), ruleShape, history, "the history is empty", "send at least one message")
	}
}

func checkRoles(c *checker) {
	for _, m := range c.messages {
		role := m.str("role")
		exempt := c.format == "gemini" && role == "" || c.format == "openai-responses" && !isMessageItem(m)
		if !exempt && !c.roles.has(role) {
			c.report(failIf(c.format != "ollama"), cmp.Or(c.roleRule, ruleRole), m.get("role"), "the role "+quote(role)+" does not exist here", "use one of: "+c.roles.String())
			continue
		}
		for _, p := range m.parts {
			if p.kind == callPart && m.role != assistant {
				c.fail(ruleRole, p.node, "a call stands in a message that is not the model's", "move it to the model's turn")
			} else if p.kind == resultPart && m.role == assistant {
				c.fail(c.orphanRule, p.node, "a result stands in the model's own turn", "move it to the next user turn")
			}
		}
	}
}

// checkCalls looks at each call's id, name and arguments.
func checkCalls(c *checker) {
	for _, call := range c.parts(callPart) {
		if !call.byName {
			c.checkID(call)
		}
		if call.builtIn {
			continue
		}
		c.checkName(call.node, call.name)
		kind := call.value.Kind()
		if optional := c.format == "gemini" && call.value.Missing(); !optional && (c.format != "mistral" || kind != jsonx.Object) {
			c.expect(cmp.Or(c.argumentsRule, ruleShape), call.value, c.arguments)
		}
	}
}

// longestChatID is what OpenAI has been seen to take, though it documents less.
const longestChatID = 64

func (c *checker) checkID(call *part) {
	grammar := c.target.IDs
	switch {
	case call.id == "":
		c.fail(c.idRule, call.node, "the call has no id", "give it and its result an id of "+describe(grammar))
	case !grammar.Legal(call.id):
		tolerated := c.format == "openai-chat" && utf8.RuneCountInString(call.id) <= longestChatID
		c.report(failIf(!tolerated), c.idRule, call.node, "the call id "+quote(call.id)+" is not legal", "give the call and its result an id of "+describe(grammar))
	}
}

func (c *checker) checkName(at *node, name string) {
	if grammar := c.target.Names; !grammar.Legal(name) && (c.format != "kimi" || name != "$web_search") {
		c.fail(c.nameRule, at, "the tool name "+quote(name)+" is not legal", "use a name of "+describe(grammar))
	}
}

// describe puts a grammar in words.
func describe(g ident.Grammar) string {
	text := "one or more"
	if g.Max > 0 && g.Min == g.Max {
		text = fmt.Sprint("exactly ", g.Max)
	} else if g.Max > 0 {
		text = fmt.Sprint("1 to ", g.Max)
	}
	switch {
	case !g.Limited:
		text += " characters"
	case g.Extra == "":
		text += " letters or digits"
	default:
		text += fmt.Sprintf(" letters, digits or any of %q", g.Extra)
	}
	if g.Letter {
		text += ", beginning with a letter or an underscore"
	}
	return text
}

func checkUniqueIDs(c *checker) {
	type key struct {
		id    string
		scope *message
	}
	seen, inRequest := map[key]*part{}, c.target.UniqueIDs
	for m, call := range c.parts(callPart) {
		if inRequest {
			m = nil
		}
		if first := seen[key{call.id, m}]; first != nil {
			c.fail(c.uniqueRule, call.node, "the call id "+quote(call.id)+" is also used at "+first.place(), "give each call, with its result, an id of its own")
		} else if call.id != "" && !call.byName {
			seen[key{call.id, m}] = call
		}
	}
}

// checkForeign looks for another format's blocks.
func checkForeign(c *checker) {
	for _, p := range c.everyPart {
		if kind := p.str("type"); c.blocks != nil && knownBlocks.has(kind) && !c.blocks.has(kind) {
			c.fail(cmp.Or(c.blockRule, ruleShape), p.node, c.format+" takes no block of type "+quote(kind), "convert it to one of: "+c.blocks.String())
		}
	}
}

// checkFields reports the members of n that are not known. One that is known to
// belong elsewhere is an error; any other may be newer than these rules.
func (c *checker) checkFields(rule string, n *node, known set) {
	for _, member := range n.members() {
		if !known.has(member.name) && (c.format != "gemini" || !known.has(camelCase(member.name))) {
			c.report(failIf(foreignFields.has(member.name)), rule, member, c.format+" has no field "+quote(member.name)+" here", "remove it")
		}
	}
}

// checkSettings reports top-level fields that belong to other formats.
func (c *checker) checkSettings(rule string, foreign set) {
	for _, name := range foreign {
		if member := c.body.get(name); member.Value != nil {
			c.fail(rule, member, c.format+" has no setting "+quote(name), "remove it, or use this format's name for it")
		}
	}
}

var foreignFields = words(`reasoning_content reasoning reasoning_details refusal annotations tool_calls tool_call_id function_call
	cache_control extra_content thoughtSignature images tool_name is_error content type`)

func camelCase(snake string) string {
	pieces := strings.Split(snake, "_")
	for i, piece := range pieces {
		if i > 0 && piece != "" {
			pieces[i] = strings.ToUpper(piece[:1]) + piece[1:]
		}
	}
	return strings.Join(pieces, "")
}

func checkUnicode(c *checker) {
	var walk func(*node)
	walk = func(n *node) {
		if !utf8.ValidString(n.name) || !utf8.ValidString(n.Str()) {
			c.fail(cmp.Or(c.unicodeRule, ruleUnicode), n, "the text holds a lone surrogate or invalid UTF-8", "replace it with U+FFFD")
		}
		for _, child := range append(n.items(), n.members()...) {
			walk(child)
		}
	}
	walk(c.body)
}
