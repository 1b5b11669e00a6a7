package provider

import (
	"encoding/json"

	"github.com/histstore/histstore/internal/jsonx"
)

// WireJSON returns what a template of a turn, a block or a tool holds, as JSON: all that arrived
// and that has no field of its own, such as a text's citations or the whole of an opaque block.
// It is nil for an empty template. See [canonical.Wire].
func WireJSON(template string) json.RawMessage {
	parsed, err := jsonx.ParseTemplate(template)
	if err != nil || parsed == nil {
		return nil
	}
	return parsed.Fill(nil, func(dst []byte, _ jsonx.Hole) []byte { return dst })
}
