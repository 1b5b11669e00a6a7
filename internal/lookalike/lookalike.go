// Package lookalike knows, by their marks, the histories that look like those of a format which they are not.
// It gives a refusal its name. What is not understood is refused whether or not it is known here.
package lookalike

import (
	"fmt"
	"slices"

	"github.com/histstore/histstore/internal/jsonx"
)

// A format is a way of keeping messages.
type format struct {
	name string
	// owns reports whether a message or a line can only be of this format.
	owns func(v *jsonx.Value) bool
}

// unread are the formats that have no reader.
var unread = []format{
	{"OpenTelemetry's gen_ai messages", isOpenTelemetry},
	{"a transcript of Cursor", isCursor},
	{"a log of Qwen Code", isQwenCode},
	{"an export of LibreChat", isLibreChat},
}

// Check returns an error that names the format of messages which only look like a provider's.
func Check(messages []*jsonx.Value) error {
	for _, msg := range messages {
		if err := Unread(msg); err != nil {
			return err
		}
	}
	var name string
	switch {
	case slices.ContainsFunc(messages, IsAISDK) && !slices.ContainsFunc(messages, IsChat):
		name = "Vercel's AI SDK"
	case slices.ContainsFunc(messages, IsAgentsSDK):
		name = "the OpenAI Agents SDK"
	case slices.ContainsFunc(messages, IsPydanticAI):
		name = "pydantic-ai"
	default:
		return nil
	}
	return fmt.Errorf("these are messages of %s, and no provider's; histctl import and the package migrations read them", name)
}

// Unread returns an error that names the format of a message or a line, if it is one that has no reader.
func Unread(v *jsonx.Value) error {
	for _, f := range unread {
		if f.owns(v) {
			return fmt.Errorf("this looks like %s, for which there is no reader; convert it to a provider's messages first", f.name)
		}
	}
	return nil
}

func isOpenTelemetry(msg *jsonx.Value) bool {
	return msg.Get("role") != nil && slices.ContainsFunc(msg.Get("parts").Items(), func(part *jsonx.Value) bool {
		switch part.Get("type").Str() {
		case "text", "reasoning":
			return part.Get("content") != nil && part.Get("text") == nil
		case "tool_call_response":
			return true
		}
		return false
	})
}

// isCursor knows a role that stands beside its message, and not in it.
func isCursor(line *jsonx.Value) bool {
	message := line.Get("message")
	return len(line.Members()) == 2 && line.Get("role") != nil && message.Get("role") == nil && message.Get("content").Kind() == jsonx.Array
}

// isQwenCode knows Claude Code's lines around Gemini's messages.
func isQwenCode(line *jsonx.Value) bool {
	return line.Get("uuid") != nil && line.Get("parentUuid") != nil && line.Get("message", "parts") != nil
}

func isLibreChat(msg *jsonx.Value) bool {
	return msg.Get("isCreatedByUser") != nil && msg.Get("messageId") != nil
}
