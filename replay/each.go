package replay

import (
	"context"
	"errors"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/store"
)

// each visits the named conversations, once each, or all if none is named.
// Damage to one does not keep it from the others: it comes back at the end.
func each(ctx context.Context, h *history.History, ids []string, visit func(*history.Conversation) error) error {
	source := h.IDs(ctx, "")
	if len(ids) > 0 {
		source = func(yield func(string, error) bool) {
			seen := map[string]bool{}
			for _, id := range ids {
				if !seen[id] && !yield(id, nil) {
					return
				}
				seen[id] = true
			}
		}
	}
	var damage []error
	for id, err := range source {
		if err == nil {
			err = visit(h.Conversation(id))
		}
		if err == nil || len(ids) == 0 && errors.Is(err, history.ErrNotFound) { // deleted since it was listed
			continue
		}
		damage = append(damage, err)
		if _, damaged := errors.AsType[*store.CorruptError](err); !damaged {
			break
		}
	}
	return errors.Join(damage...)
}
