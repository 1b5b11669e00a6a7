package migrations

import (
	"fmt"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// isRoo reports whether msg is an entry of the api_conversation_history.json of Roo Code or Cline.
func isRoo(msg *jsonx.Value) bool {
	if msg.Get("ts").Kind() == jsonx.Number && isRooWithTime(msg) {
		return true
	}
	hasOwnField := msg.Any("condenseId", "condenseParent", "truncationId", "truncationParent") != nil
	hasModelInfo := hasAll(msg.Get("modelInfo"), "modelId", "providerId")
	return (hasOwnField || hasModelInfo) && hasAll(msg, "role", "content")
}

// isRooWithTime is for a message that has a "ts", as those of many apps do.
func isRooWithTime(msg *jsonx.Value) bool {
	if isRooReasoning(msg) {
		return msg.Get("encrypted_content") != nil
	}
	if !hasAll(msg, "role", "content") {
		return false
	}
	blocks := msg.Get("content").Items()
	if slices.ContainsFunc(blocks, isRooBlock) {
		return true
	}
	hasOtherField := slices.ContainsFunc(msg.Members(), func(v *jsonx.Value) bool { return !slices.Contains(rooUsualFields, v.Name) })
	return !hasOtherField && (msg.Get("isSummary").True() || slices.ContainsFunc(blocks, isRooAnthropicBlock))
}

// rooUsualFields tell a message of these apps from a table's row, which has columns of its own.
var rooUsualFields = []string{"role", "content", "ts", "isSummary", "reasoning_details"}

// isRooBlock reports whether only these apps write a block.
func isRooBlock(block *jsonx.Value) bool {
	switch block.Get("type").Str() {
	case "thoughtSignature":
		return true
	case "reasoning":
		return block.Get("summary") != nil
	case "text":
		return strings.HasPrefix(block.Get("text").Str(), "<environment_details>")
	}
	return false
}

// isRooAnthropicBlock reports whether a block is Anthropic's, and could not be of Chat Completions.
func isRooAnthropicBlock(block *jsonx.Value) bool {
	switch block.Get("type").Str() {
	case "tool_use", "tool_result", "redacted_thinking":
		return true
	case "thinking":
		return block.Get("thinking").Kind() == jsonx.String
	case "image":
		return block.Get("source") != nil
	}
	return false
}

// isRooReasoning reports whether v is reasoning, as a block or as an entry of its own.
func isRooReasoning(v *jsonx.Value) bool {
	return v.Get("type").Str() == "reasoning" && v.Get("role") == nil
}

// readRoo gives the turns no keys. Messages have no ids, and a database may hold
// the same file as a plain list of Anthropic's messages, which it must still match.
func readRoo(in *input, messages []message) ([]canonical.Turn, error) {
	clineMarkResults(messages)
	var entries []rooEntry
	var reasoning []*jsonx.Value // entries that wait for their answer
	for i, m := range messages {
		if isRooReasoning(m.Value) {
			reasoning = append(reasoning, m.Value)
			if i+1 < len(messages) && rooContinuesAnswer(messages[i+1].Value) {
				continue
			}
			m.Value = with(wireMessage("assistant", "content", jsonx.List()), "ts", m.Get("ts"))
		}
		turn, err := in.rooTurn(m, reasoning)
		if err != nil {
			return nil, at(m.line, fmt.Errorf("message %d: %w", i+1, err))
		}
		reasoning = nil
		m.describe(&turn)
		entries = append(entries, newRooEntry(m, i+1, turn))
	}
	return rooBranches(entries)
}

func rooContinuesAnswer(next *jsonx.Value) bool {
	return isRooReasoning(next) || keyword(next.Get("role")) == "assistant"
}
