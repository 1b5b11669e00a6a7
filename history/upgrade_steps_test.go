package history

import (
	"context"

	"github.com/histstore/histstore/internal/record"
)

// UpgradeNumbering is Upgrade with one more step, such as a later release may have. The
// step makes an optional entry for each turn, for at most perCommit turns in a call.
func (h *History) UpgradeNumbering(ctx context.Context, opts UpgradeOptions, perCommit int) (Upgraded, error) {
	number := func(w *writer, from int) (int, error) {
		next := min(from+perCommit, w.header.Last+1)
		for seq := from; seq < next; seq++ {
			key := record.AppendInt(record.Key(w.id, record.DerivedTables, "?"), seq)
			entry, err := w.Get(key)
			if err != nil {
				return 0, err
			}
			if entry == nil {
				w.putEmpty(key)
			}
		}
		if next > w.header.Last {
			return 0, nil
		}
		return next, nil
	}
	return h.upgrade(ctx, opts, append([]upgradeStep{number}, upgradeSteps...))
}
