package canonical

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/jsonx"
)

// DefinitionHash identifies two sets of named JSON values, whatever their order
// and spelling. Values are compared in the form of RFC 8785, except that an
// integer keeps all its digits. Either set may be nil.
func DefinitionHash(definitions, constants map[string]json.RawMessage) (string, error) {
	var b []byte
	for _, set := range []struct {
		label  string
		values map[string]json.RawMessage
	}{{"definition", definitions}, {"constant", constants}} {
		for _, name := range slices.Sorted(maps.Keys(set.values)) {
			value := string(set.values[name])
			if _, err := jsonx.ParseString(value); err != nil {
				return "", fmt.Errorf("%s %q: %w", set.label, name, err)
			}
			b = ident.AppendSegment(ident.AppendSegment(b, set.label, name), "value", jsonx.Normal(value))
		}
	}
	sum := sha256.Sum256(b)
	return "def_" + hex.EncodeToString(sum[:16]), nil
}
