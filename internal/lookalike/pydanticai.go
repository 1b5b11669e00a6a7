package lookalike

import "github.com/histstore/histstore/internal/jsonx"

// IsPydanticAI reports whether msg is a ModelRequest or a ModelResponse.
func IsPydanticAI(msg *jsonx.Value) bool {
	parts := msg.Get("parts")
	if first := parts.First(); first != nil {
		return first.Get("part_kind") != nil
	}
	kind := msg.Get("kind").Str()
	return parts.Kind() == jsonx.Array && (kind == "request" || kind == "response")
}
