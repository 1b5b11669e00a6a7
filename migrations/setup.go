package migrations

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

// joinPrompts makes one system prompt of several. A setup's prompt replaces the leading
// system turns, so a reader that gives a setup one must repeat those turns in it.
func joinPrompts(texts ...string) string { return strings.Join(texts, "\n\n") }

// setSystemPrompt gives turns the system prompt that their document has beside them, unless it is empty.
func setSystemPrompt(turns []canonical.Turn, prompt string) {
	if prompt == "" {
		return
	}
	texts := []string{prompt}
	for i := 0; i < len(turns) && turns[i].Role == canonical.RoleSystem; i++ {
		texts = append(texts, turns[i].Text())
	}
	withLeading := joinPrompts(texts...)
	changed := map[*canonical.Setup]*canonical.Setup{} // turns go on sharing theirs
	for i := range turns {
		old := turns[i].Setup
		if changed[old] == nil {
			setup := *cmp.Or(old, &canonical.Setup{})
			setup.System = withLeading
			if old != nil && old.System != "" { // it has the leading turns already
				setup.System = joinPrompts(prompt, old.System)
			}
			changed[old] = &setup
		}
		turns[i].Setup = changed[old]
	}
}

// withModel makes the model that answered the default for exports to its format.
func withModel(setup *canonical.Setup, origin canonical.Origin) *canonical.Setup {
	known := setup != nil && setup.Models[origin.Format] == origin.Model
	if known || origin.Model == "" || !slices.Contains(provider.Formats(), provider.Format(origin.Format)) {
		return setup
	}
	changed := *cmp.Or(setup, &canonical.Setup{})
	models := map[string]string{}
	maps.Copy(models, changed.Models)
	models[origin.Format] = origin.Model
	changed.Models = models
	return &changed
}

// inherit returns the setup of a turn that brings own, which may be nil, and follows one with parent.
// The models that have answered stay known.
func inherit(own, parent *canonical.Setup) *canonical.Setup {
	if own == nil {
		return parent
	}
	if parent == nil || own.Models != nil {
		return own
	}
	merged := *own
	merged.Models = parent.Models
	return &merged
}
