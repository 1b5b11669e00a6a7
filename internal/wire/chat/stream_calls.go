package chat

import (
	"strings"

	"github.com/histstore/histstore/internal/events"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
)

// A callFinder finds the call that a fragment belongs to. OpenAI numbers its calls;
// other vendors leave the index out, or give every call the same one.
type callFinder struct {
	list    *stream.Node
	byIndex map[string]*stream.Node // under "", the call of the latest fragment
	byID    map[string]*stream.Node
	calls   []streamedCall
	live    *liveMessage

	namedAgain map[*stream.Node]bool // the calls of custom tools whose name came again after some input
}

func newCallFinder(list *stream.Node, live *liveMessage) callFinder {
	return callFinder{
		list: list, live: live,
		byIndex: map[string]*stream.Node{}, byID: map[string]*stream.Node{}, namedAgain: map[*stream.Node]bool{},
	}
}

// begin adds a call to the list.
func (c *callFinder) begin(v *jsonx.Value, index string) *stream.Node {
	call := c.list.Push(v)
	c.calls = append(c.calls, streamedCall{Node: call, index: index})
	return call
}

func (c *callFinder) add(fragments *jsonx.Value) {
	c.list.Ensure(stream.EmptyList)
	for _, v := range fragments.Items() {
		index := v.Get("index").Str()
		id := realID(v.Get("id").Str())
		call := c.find(index, id, v.Any("function", "custom"))
		if call == nil {
			call = c.begin(stream.EmptyObject, index)
		}
		if realID(call.At("id").Str()) == "" {
			call.At("id").Update(v.Get("id"))
		}
		c.byIndex[index] = call
		c.byIndex[""] = call
		c.byID[id] = call
		if !v.Get("custom", "name").Empty() && call.Has("custom") && !call.At("custom", "input").Empty() {
			c.namedAgain[call] = true
		}
		call.Overlay(v, "index", "id", "function", "custom")
		for _, name := range []string{"function", "custom"} {
			if function := v.Get(name); function.Empty() {
				call.At(name).Ensure(function)
			} else {
				addFunction(call.At(name), function, c.live.calls[call].Block)
			}
		}
		c.live.noteCall(call, index)
	}
}

// realID returns "" for the word that Mistral sends in place of no id.
func realID(id string) string {
	if id == "null" {
		return ""
	}
	return id
}

// find returns the call that a fragment continues, or nil if it begins one.
func (c *callFinder) find(index, id string, function *jsonx.Value) *stream.Node {
	onlyArguments := function.Get("name").Str() == "" && !function.Get("arguments").Empty()
	call := c.byIndex[index]
	if call == nil && id != "" && onlyArguments {
		return c.byID[id] // some vendors number the fragments, not the calls
	}
	if call == nil {
		return nil
	}
	if id != "" && !call.At("id").Empty() && call.At("id").Str() != id {
		// Some vendors draw a new id for each fragment of arguments.
		if known := c.byID[id]; known != nil || !onlyArguments {
			call = known
		}
	}
	anonymous := index == "" && id == ""
	if call != nil && call.Has("function") && beginsCall(call.At("function"), function, anonymous) {
		return nil
	}
	return call
}

// beginsCall tells a call that neither index nor id sets apart: it has a name,
// and the arguments before it are complete. It may yet prove to be the same call again.
func beginsCall(before *stream.Node, function *jsonx.Value, anonymous bool) bool {
	name := function.Get("name").Str()
	if name == "" || before.At("name").Empty() {
		return false
	}
	renamed := name != before.At("name").Str()
	if anonymous && renamed {
		return true
	}
	next := function.Get("arguments")
	opens := next.Kind() == jsonx.Object || strings.HasPrefix(next.Str(), "{")
	if !renamed && !opens && !next.Empty() {
		return false
	}
	arguments := before.At("arguments")
	if arguments.Kind() == jsonx.Object {
		return true
	}
	return strings.HasSuffix(arguments.Tail(), "}") && jsonx.IsObject(arguments.Arguments(renamed || opens))
}

// addFunction adds a fragment of a name and arguments. A name may be repeated, or come in pieces.
func addFunction(function *stream.Node, v *jsonx.Value, live *events.Block) {
	if name := v.Get("name"); name.Str() == "" || len(function.At("name").Tail()) > maxName || function.At("name").Str() == name.Str() {
		function.At("name").Ensure(name)
	} else {
		function.At("name").Join(name)
	}
	function.Overlay(v, "name", "arguments", "input")
	if v.Name == "custom" {
		function.At("input").Join(v.Get("input"))
		live.Add(v.Get("input"))
		return
	}
	switch arguments := v.Get("arguments"); {
	case arguments.Kind() == jsonx.Object:
		function.At("arguments").Set(arguments)
	case arguments.Empty():
		function.At("arguments").Ensure(stream.EmptyString)
	default:
		function.At("arguments").Ensure(stream.EmptyString).JoinArguments(arguments, live)
	}
}

// maxName is far above any provider's limit. It stops a name that is compared at each fragment from growing forever.
const maxName = 4096
