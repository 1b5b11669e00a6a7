package replay

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/histstore/histstore/history"
)

// Drift says whether a processor's code has changed while its version has not.
type Drift string

// What is known of drift.
const (
	DriftUnknown Drift = "unknown" // a fingerprint is missing
	DriftNone    Drift = "none"
	Drifted      Drift = "drifted"
)

// StoredProcessor describes the stored state of a processor, in all conversations where it is alike.
type StoredProcessor struct {
	Name          string `json:"name"`
	Version       string `json:"version"`
	Definition    string `json:"definition"`  // the hash of its configuration
	Fingerprint   string `json:"fingerprint"` // empty if it has no source
	Drift         Drift  `json:"drift"`       // as of its last run
	Conversations int    `json:"conversations"`
}

// Processors lists the processors that have state in the named conversations, or in any, by name.
func Processors(ctx context.Context, h *history.History, ids ...string) ([]StoredProcessor, error) {
	counts := map[StoredProcessor]int{}
	err := each(ctx, h, ids, func(chat *history.Conversation) error {
		states, _, err := chat.States(ctx)
		for key, data := range states {
			var c checkpoint
			if name, ok := strings.CutPrefix(key, statePrefix); ok && json.Unmarshal(data, &c) == nil {
				counts[StoredProcessor{Name: name, Version: c.Version, Definition: c.Definition, Fingerprint: c.Fingerprint, Drift: c.Drift}]++
			}
		}
		return err
	})
	list := []StoredProcessor{}
	for p, n := range counts {
		p.Conversations = n
		list = append(list, p)
	}
	slices.SortFunc(list, func(a, b StoredProcessor) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version), cmp.Compare(a.Definition, b.Definition),
			cmp.Compare(a.Fingerprint, b.Fingerprint), cmp.Compare(a.Drift, b.Drift))
	})
	return list, err
}

// provenance is what is known of the code that made a state.
type provenance struct {
	Fingerprint string `json:"fingerprint"` // the first that was seen with this version, or the accepted one
	Drift       Drift  `json:"drift"`
}

func madeBy(fingerprint string) provenance {
	if fingerprint == "" {
		return provenance{Drift: DriftUnknown}
	}
	return provenance{fingerprint, DriftNone}
}

// after returns what is known once code with that fingerprint has run. Drift stays
// even if the old code comes back, as the new code may have changed the state.
func (p provenance) after(fingerprint string, folded bool) provenance {
	switch {
	case fingerprint == "":
		if folded && p.Drift == DriftNone {
			p.Drift = DriftUnknown
		}
	case p.Fingerprint == "":
		p.Fingerprint = fingerprint
	case p.Fingerprint != fingerprint:
		p.Drift = Drifted
	}
	return p
}
