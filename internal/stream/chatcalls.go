package stream

import (
	"bytes"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

// chatCalls finds the call that a fragment belongs to. OpenAI numbers its calls;
// other vendors leave the index out, or give every call the same one.
type chatCalls struct {
	list    *node
	byIndex map[string]*node // under "", the call of the latest fragment
	byID    map[string]*node
}

func (c *chatCalls) add(fragments *jsonx.Value) {
	c.list.ensure(emptyList)
	for _, v := range fragments.Items() {
		index, id := v.Get("index").Str(), v.Get("id").Str()
		if id == "null" { // Mistral's default
			id = ""
		}
		call := c.find(index, id, v.Any("function", "custom"))
		if call == nil {
			call = c.list.push(emptyObject)
		}
		if call.at("id").empty() || call.at("id").str() == "null" {
			call.at("id").update(v.Get("id"))
		}
		c.byIndex[index], c.byIndex[""], c.byID[id] = call, call, call
		call.overlay(v, "index", "id", "function", "custom")
		for _, name := range []string{"function", "custom"} {
			if function := v.Get(name); function.Empty() {
				call.at(name).ensure(function)
			} else {
				addFunction(call.at(name), function)
			}
		}
	}
}

// find returns the call that a fragment continues, or nil if it begins one.
func (c *chatCalls) find(index, id string, function *jsonx.Value) *node {
	call := c.byIndex[index]
	if call == nil {
		return nil
	}
	if id != "" && !call.at("id").empty() && call.at("id").str() != id {
		// Some vendors draw a new id for each fragment of arguments.
		if known := c.byID[id]; known != nil || function.Get("name").Str() != "" || function.Get("arguments").Empty() {
			call = known
		}
	}
	if call == nil || call.has("function") && beginsCall(call.at("function"), function, index == "" && id == "") {
		return nil
	}
	return call
}

// beginsCall tells a call that neither index nor id sets apart: it has a name,
// and the arguments before it are complete.
func beginsCall(before *node, function *jsonx.Value, anonymous bool) bool {
	name, arguments := function.Get("name").Str(), before.at("arguments")
	if name == "" || before.at("name").empty() {
		return false
	}
	renamed := name != before.at("name").str()
	if anonymous && renamed {
		return true
	}
	if next := function.Get("arguments"); !renamed && next.Kind() != jsonx.Object && !strings.HasPrefix(next.Str(), "{") {
		return false
	}
	return arguments.kind == jsonx.Object || bytes.HasSuffix(arguments.text, []byte("}")) && jsonx.IsObject(arguments.str())
}

// addFunction adds a fragment of a name and arguments. A name may be repeated, or come in pieces.
func addFunction(function *node, v *jsonx.Value) {
	if name := v.Get("name"); name.Str() == "" || len(function.at("name").text) > maxName || function.at("name").str() == name.Str() {
		function.at("name").ensure(name)
	} else {
		function.at("name").join(name)
	}
	function.overlay(v, "name", "arguments", "input")
	if v.Name == "custom" {
		function.at("input").join(v.Get("input"))
	} else if arguments := v.Get("arguments"); arguments.Kind() == jsonx.Object {
		function.at("arguments").set(arguments)
	} else if function.at("arguments").ensure(emptyString); !arguments.Empty() {
		function.at("arguments").join(arguments)
	}
}

// maxName is far above any provider's limit. It stops a name that is compared at each fragment from growing forever.
const maxName = 4096
