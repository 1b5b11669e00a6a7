package lookalike

import (
	"slices"

	"github.com/histstore/histstore/internal/jsonx"
)

// IsAgentsSDK reports whether item is in the shape of the OpenAI Agents SDK for JavaScript.
// The SDK for Python keeps plain Responses items, which have no mark.
func IsAgentsSDK(item *jsonx.Value) bool {
	switch item.Get("type").Str() {
	case "function_call_result", "computer_call_result", "hosted_tool_call":
		return true
	case "function_call", "computer_call", "shell_call", "shell_call_output", "apply_patch_call", "apply_patch_call_output",
		"program", "program_output", "tool_search_call", "tool_search_output", "compaction", "unknown":
		return item.Any("callId", "providerData") != nil
	case "reasoning":
		isSummary := item.Get("content").First().Get("type").Str() == "input_text" && item.Get("summary") == nil
		return isSummary || item.Any("rawContent", "providerData") != nil
	case "message", "":
		marked := item.Get("providerData") != nil || slices.ContainsFunc(item.Get("content").Items(), isAgentsSDKPart)
		return marked && item.Get("role") != nil
	}
	return false
}

func isAgentsSDKPart(part *jsonx.Value) bool {
	switch part.Get("type").Str() {
	case "input_image":
		return part.Get("image") != nil
	case "input_file":
		return part.Get("file") != nil
	}
	return part.Get("providerData") != nil
}
