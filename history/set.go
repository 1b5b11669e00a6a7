package history

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/histstore/histstore/internal/jsonx"
)

// joinSet returns ExportOptions.Set as one object. Unlike encoding/json it keeps
// each value's spelling, which a repeated request needs.
func joinSet(set map[string]json.RawMessage) (json.RawMessage, error) {
	if len(set) == 0 {
		return nil, nil
	}
	object := jsonx.Must("{}")
	for _, key := range slices.Sorted(maps.Keys(set)) {
		value, err := jsonx.Parse(set[key])
		if err != nil {
			return nil, fmt.Errorf("%w: the value to set %q to: %w", ErrInvalid, key, err)
		}
		object.Set(key, value)
	}
	return object.Append(nil), nil
}

func parseSet(data json.RawMessage) (map[string]json.RawMessage, error) {
	object, err := jsonx.Parse(data)
	set := map[string]json.RawMessage{}
	for _, member := range object.Members() {
		set[member.Name] = member.Append(nil)
	}
	return set, err
}
