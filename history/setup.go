package history

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/provider"
)

// A setupChange is a setup given with a turn, over the one in force, and the model that made the turn.
type setupChange struct {
	given         *canonical.Setup
	over          uint64
	format, model string
}

// storeSetup returns the ref of the setup in force from t on.
func (w *writer) storeSetup(t *canonical.Turn) (uint64, error) {
	change := setupChange{given: t.Setup, over: w.header.Tip.Setup}
	if t.Request == nil && t.Origin.Model != "" && slices.Contains(formats, provider.Format(t.Origin.Format)) {
		change.format, change.model = t.Origin.Format, t.Origin.Model
	}
	if ref, ok := w.encoded[change]; ok {
		return ref, nil
	}
	if change.given == nil && change.model == "" {
		return change.over, nil
	}
	setup, err := w.resolve(change)
	if err != nil {
		return 0, err
	}
	blobs, err := record.EncodeSetup(setup)
	if err != nil || len(blobs) == 0 {
		return 0, err
	}
	ref := blobs[len(blobs)-1].Ref
	for i := 0; ref != change.over && i < len(blobs); i++ {
		key := record.BlobKey(w.id, blobs[i].Ref)
		if stored, err := w.Get(key); err != nil {
			return 0, err
		} else if stored == nil {
			w.put(key, blobs[i].Data)
		}
	}
	if w.encoded == nil {
		w.encoded = map[setupChange]uint64{}
	}
	w.encoded[change] = ref
	change.over = ref // the same change again changes nothing
	w.encoded[change] = ref
	return ref, nil
}

var formats = provider.Formats()

func (w *writer) resolve(change setupChange) (*canonical.Setup, error) {
	old, err := w.setup(change.over)
	if err != nil {
		return nil, err
	}
	setup := *cmp.Or(change.given, old, &canonical.Setup{})
	models := map[string]string{}
	if old != nil {
		maps.Copy(models, old.Models)
	}
	maps.Copy(models, setup.Models)
	// An answer may name a dated version of the model that was asked for.
	version, same := strings.CutPrefix(change.model, models[change.format])
	if change.model != "" && (!same || models[change.format] == "" || strings.Trim(version, "-0123456789") != "") {
		models[change.format] = change.model
	}
	setup.Models = models
	return &setup, nil
}
