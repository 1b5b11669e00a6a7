package render

import (
	"encoding/json"

	"github.com/histstore/histstore/canonical"
)

func toolsHash(tools []canonical.Tool) string {
	m := map[string]json.RawMessage{}
	for _, t := range tools {
		m[t.Name+t.Wire.Form], _ = json.Marshal([]any{t.Description, t.Parameters})
	}
	h, _ := canonical.DefinitionHash(m, nil)
	return h
}
