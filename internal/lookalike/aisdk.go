package lookalike

import (
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

// IsAISDK reports whether msg is a UIMessage or a ModelMessage of Vercel's AI SDK.
// A ModelMessage with nothing but text has no mark, and reads the same in a wire format.
func IsAISDK(msg *jsonx.Value) bool {
	if msg.Get("role").Kind() != jsonx.String {
		return false
	}
	if msg.Any("toolInvocations", "experimental_attachments", "providerOptions", "experimental_providerMetadata") != nil {
		return true
	}
	if slices.ContainsFunc(msg.Get("parts").Items(), isAISDKUIPart) {
		return true
	}
	// The Agents SDK spells an image alike, in a message that has a type.
	return msg.Get("type").Str() != "message" && slices.ContainsFunc(msg.Get("content").Items(), isAISDKModelPart)
}

// isAISDKUIPart tells the SDK's parts from Gemini's, which have no type, and from
// OpenTelemetry's, which have their text in "content".
func isAISDKUIPart(part *jsonx.Value) bool {
	switch kind := part.Get("type").Str(); kind {
	case "text", "reasoning":
		return part.Any("text", "reasoning") != nil
	case "file":
		return part.Any("mediaType", "mimeType") != nil
	case "step-start", "dynamic-tool", "source-url", "source-document":
		return true
	default:
		return strings.HasPrefix(kind, "tool-") || strings.HasPrefix(kind, "data-")
	}
}

func isAISDKModelPart(part *jsonx.Value) bool {
	switch part.Get("type").Str() {
	case "tool-call", "tool-result", "tool-approval-request", "tool-approval-response", "redacted-reasoning", "reasoning-file":
		return true
	case "reasoning":
		return part.Get("text") != nil
	case "image":
		return part.Get("image") != nil
	case "file":
		return part.Get("data") != nil && part.Any("mediaType", "mimeType") != nil
	}
	return part.Any("providerOptions", "experimental_providerMetadata") != nil
}

// IsChat reports whether msg has a member of Chat Completions that the SDK's messages never have.
// Gateways take some of the SDK's marks in such a request.
func IsChat(msg *jsonx.Value) bool {
	return !msg.Any("tool_calls", "tool_call_id", "function_call", "reasoning_content", "thinking_blocks").Empty()
}
