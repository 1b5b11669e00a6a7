package lint

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/histstore/histstore/internal/ident"
)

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
		if kinds := c.rules.arguments; !slices.Contains(kinds, call.value.Kind()) {
			c.expect(cmp.Or(c.rules.codes.arguments, ruleShape), call.value, kinds[0])
		}
	}
}

func (c *checker) checkID(call *part) {
	grammar := c.target.IDs
	switch {
	case call.id == "":
		c.fail(c.rules.codes.id, call.node, "the call has no id", "give it and its result an id of "+describe(grammar))
	case !grammar.Legal(call.id):
		tolerated := utf8.RuneCountInString(call.id) <= c.rules.toleratedID
		c.report(failIf(!tolerated), c.rules.codes.id, call.node,
			"the call id "+quote(call.id)+" is not legal", "give the call and its result an id of "+describe(grammar))
	}
}

func (c *checker) checkName(at *node, name string) {
	grammar := c.target.Names
	if !grammar.Legal(name) && !c.rules.builtInNames.has(name) {
		c.fail(c.rules.codes.name, at, "the tool name "+quote(name)+" is not legal", "use a name of "+describe(grammar))
	}
}

// describe puts a grammar in words.
func describe(g ident.Grammar) string {
	var text string
	switch g.Max {
	case 0:
		text = "one or more"
	case g.Min:
		text = fmt.Sprint("exactly ", g.Max)
	default:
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
	if g.Prefix != "" {
		text += fmt.Sprintf(", beginning with %q", g.Prefix)
	}
	return text
}

func checkUniqueIDs(c *checker) {
	type scopedID struct {
		id    string
		scope *message // nil for the whole request
	}
	seen := map[scopedID]*part{}
	for m, call := range c.parts(callPart) {
		key := scopedID{id: call.id}
		if !c.target.UniqueIDs {
			key.scope = m
		}
		if first := seen[key]; first != nil {
			c.fail(c.rules.codes.uniqueID, call.node,
				"the call id "+quote(call.id)+" is also used at "+first.place(), "give each call, with its result, an id of its own")
		} else if call.id != "" && !call.byName {
			seen[key] = call
		}
	}
}
