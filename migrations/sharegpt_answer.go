package migrations

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// answer reads an entry of the model's.
func (r *shareGPTReader) answer(entry *jsonx.Value, speaker shareGPTSpeaker) (canonical.Turn, error) {
	t := canonical.Turn{Role: canonical.RoleAssistant, Origin: canonical.Origin{Model: r.model}}
	t.Blocks = shareGPTAppendThought(nil, entry.Get("reasoning_content").Str())
	text := entry.Get("value").Literal()
	if speaker == shareGPTCaller {
		t.Blocks = append(t.Blocks, r.callerBlocks(text)...)
	} else {
		t.Blocks = append(t.Blocks, r.taggedBlocks(text)...)
	}
	listed := embeddedJSON(entry.Get("tool_calls"))
	if listed.Empty() {
		return t, nil
	}
	calls := shareGPTCalls(listed)
	if calls == nil {
		return t, errors.New(`its "tool_calls" are no list of calls with names`)
	}
	t.Blocks = shareGPTAppendCalls(t.Blocks, calls)
	return t, nil
}

// shareGPTAppendCalls adds the calls of an entry's field. One that repeats a call in its text only gives that its id.
func shareGPTAppendCalls(blocks, calls []canonical.Block) []canonical.Block {
	identity := func(call canonical.Block) [2]string {
		return [2]string{call.Name, jsonx.NormalArguments(call.Arguments)}
	}
	inText := map[[2]string][]int{}
	for i, b := range blocks {
		if b.Kind == canonical.KindCall {
			id := identity(b)
			inText[id] = append(inText[id], i)
		}
	}
	for _, call := range calls {
		id := identity(call)
		if len(inText[id]) == 0 {
			blocks = append(blocks, call)
			continue
		}
		first := &blocks[inText[id][0]]
		first.RawID = cmp.Or(first.RawID, call.RawID)
		inText[id] = inText[id][1:]
	}
	return blocks
}

// callerBlocks reads an entry that is one call or a list of them, with or without tags. Reasoning may come first.
func (r *shareGPTReader) callerBlocks(text string) []canonical.Block {
	if calls := shareGPTCalls(parseJSONOrPython(text)); calls != nil {
		return calls
	}
	blocks := r.taggedBlocks(text)
	last := len(blocks) - 1
	if last < 0 || blocks[last].Kind != canonical.KindText || hasKind(blocks, canonical.KindCall) {
		return blocks
	}
	return append(blocks[:last], r.callsIn(blocks[last].Text, blocks[last].Text)...)
}

// taggedBlocks reads text that may have reasoning and calls in tags.
func (r *shareGPTReader) taggedBlocks(text string) []canonical.Block {
	var blocks []canonical.Block
	for _, piece := range hermesSplitAnswer(text) {
		switch piece.tag {
		case hermesTag{}:
			blocks = appendText(blocks, piece.body)
		case hermesCall:
			blocks = append(blocks, r.callsIn(piece.body, piece.whole)...)
		default:
			blocks = shareGPTAppendThought(blocks, piece.body)
		}
	}
	return blocks
}

// shareGPTAppendThought leaves out the empty reasoning that data sets give to every answer which has none.
func shareGPTAppendThought(blocks []canonical.Block, text string) []canonical.Block {
	text = strings.TrimSpace(text)
	if text == "" {
		return blocks
	}
	return append(blocks, reasoningBlock(text, ""))
}

// shareGPTBrokenCall finds the tool's name in a call that does not parse, if it is the first member.
var shareGPTBrokenCall = regexp.MustCompile(`^\{\s*["']name["']\s*:\s*["']([^"'\\]+)["']\s*,`)

// callsIn reads the text of a call, or of several. whole is that with its tags.
func (r *shareGPTReader) callsIn(body, whole string) []canonical.Block {
	body = hermesTrim(body)
	parsed := parseJSONOrPython(body)
	r.liftName(parsed)
	if calls := shareGPTCalls(parsed); calls != nil {
		return calls
	}
	if match := shareGPTBrokenCall.FindStringSubmatch(body); match != nil {
		r.doubt("a call is not understood; all its text is kept as its arguments")
		return []canonical.Block{canonical.Call("", match[1], body)}
	}
	r.doubt("a call names no tool that can be read; it is kept as text")
	return appendText(nil, whole)
}

// liftName mends a call that has its tool's name among its arguments, as some of Hermes' data does.
// The name must be that of a defined tool with no parameter "name", or it could be an argument.
func (r *shareGPTReader) liftName(call *jsonx.Value) {
	name := call.Get("arguments", "name")
	schema, isTool := r.schemas[name.Str()]
	if len(call.Members()) == 1 && isTool && schema.Get("properties", "name") == nil {
		call.Set("name", name)
		call.Get("arguments").Delete("name")
	}
}

// shareGPTCalls returns nil unless v is a call or a list of calls.
func shareGPTCalls(v *jsonx.Value) []canonical.Block {
	var calls []canonical.Block
	for _, call := range items(v) {
		function := cmp.Or(call.Get("function"), call)
		name := function.Get("name")
		args := function.Any("arguments", "parameters", "args", "input")
		hasOtherData := args == nil && slices.ContainsFunc(function.Members(), func(member *jsonx.Value) bool {
			return !slices.Contains([]string{"name", "id", "type"}, member.Name)
		})
		if name.Kind() != jsonx.String || name.Empty() || hasOtherData {
			return nil
		}
		calls = append(calls, canonical.Call(call.Any("id", "tool_call_id").Str(), name.Str(), arguments(args)))
	}
	return calls
}
