package lint

import (
	"regexp"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

// model is the lower-case name that a body gives its model, or "".
type model string

func modelOf(body *jsonx.Value) model {
	name := body.Any("model", "modelId").Str()
	return model(strings.ToLower(name[:min(len(name), 256)]))
}

// is reports whether the name begins with one of the prefixes.
func (m model) is(prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(string(m), prefix) {
			return true
		}
	}
	return false
}

func (m model) mentions(word string) bool { return strings.Contains(string(m), word) }

func (m model) openAI() bool { return m.is("gpt-3", "gpt-4", "gpt-5", "o1", "o3", "o4") }

// versionPattern reads claude-opus-4-6, claude-3-5-haiku and gemini-2.5-pro, but takes no date for a minor version.
var versionPattern = regexp.MustCompile(`(claude|gemini)-(?:[a-z]+-)?(\d)(?:[-.](\d))?\b`)

// version returns 46 for version 4.6 of a family, and 0 for any other model.
func (m model) version(family string) int {
	found := versionPattern.FindStringSubmatch(string(m))
	if found == nil || found[1] != family {
		return 0
	}
	return int(found[2][0]-'0')*10 + int((found[3] + "0")[0]-'0')
}

// gate is the severity of a rule that depends on the model: a warning, unless
// the model is known to be exempt or known to need it.
func gate(exempt, needs bool) severity {
	if exempt {
		return allowed
	}
	return failIf(needs)
}
