package migrations

import (
	"regexp"
	"slices"

	"github.com/histstore/histstore/internal/jsonx"
)

// clineResultLabel matches the start of a result that Cline gives as text. What is in
// the brackets need not name the tool, and may quote a command of several lines.
var clineResultLabel = regexp.MustCompile(`(?s)^\[.*?\] Result:(\n|$)`)

// clineMarkResults makes tool_result blocks of the texts with which Cline answers calls.
func clineMarkResults(messages []message) {
	answered := map[string]bool{} // by the messages up to the next answer
	var reply *jsonx.Value        // the first of those
	for _, m := range slices.Backward(messages) {
		blocks := m.Get("content").Items()
		if keyword(m.Get("role")) != "assistant" {
			for _, block := range blocks {
				answered[block.Get("tool_use_id").Str()] = true
			}
			reply = m.Value
			continue
		}
		open := slices.DeleteFunc(slices.Clone(blocks), func(block *jsonx.Value) bool {
			return block.Get("type").Str() != "tool_use" || answered[block.Get("id").Str()]
		})
		if content := reply.Get("content"); len(open) > 0 && content.Kind() == jsonx.Array {
			reply.Set("content", jsonx.List(clineWithResults(content.Items(), open)...))
		}
		answered = map[string]bool{}
		reply = nil
	}
}

// clineWithResults returns the blocks of a reply, in which each text with a label answers the next of the calls.
func clineWithResults(blocks, calls []*jsonx.Value) []*jsonx.Value {
	var reply []*jsonx.Value
	for i := 0; i < len(blocks); i++ {
		label := clineLabel(blocks[i])
		if label == "" || len(calls) == 0 {
			reply = append(reply, blocks[i])
			continue
		}
		content := []*jsonx.Value{blocks[i]}
		// Some versions give the label a block of its own.
		isAlone := label == blocks[i].Get("text").Str()
		if isAlone && i+1 < len(blocks) && blocks[i+1].Get("text") != nil && clineLabel(blocks[i+1]) == "" {
			i++
			content = append(content, blocks[i])
		}
		result := typed("tool_result", "tool_use_id", calls[0].Get("id"))
		reply = append(reply, with(result, "content", jsonx.List(content...)))
		calls = calls[1:]
	}
	return reply
}

func clineLabel(block *jsonx.Value) string {
	return clineResultLabel.FindString(block.Get("text").Str())
}
