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
	if listed.Empty() || hasKind(t.Blocks, canonical.KindCall) {
		return t, nil
	}
	calls := shareGPTCalls(listed)
	if calls == nil {
		return t, errors.New(`its "tool_calls" are no list of calls with names`)
	}
	t.Blocks = append(t.Blocks, calls...)
	return t, nil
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
	if calls := shareGPTCalls(parseJSONOrPython(body)); calls != nil {
		return calls
	}
	if match := shareGPTBrokenCall.FindStringSubmatch(body); match != nil {
		r.doubt("a call is not understood; all its text is kept as its arguments")
		return []canonical.Block{canonical.Call("", match[1], body)}
	}
	r.doubt("a call names no tool that can be read; it is kept as text")
	return appendText(nil, whole)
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
