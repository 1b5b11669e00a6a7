package history

import (
	"crypto/sha256"
	"encoding/json"
	"slices"
	"time"

	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/provider"
)

// minCachedTurns is the length from which the cache saves an export more than it costs.
const minCachedTurns = 24

// entryOverhead is about how much memory an entry takes with no rounds.
const entryOverhead = 1 << 10

// A cacheEntry is what an export leaves for the next of its conversation and format. The first
// leaves no rounds, so that an export which is never repeated pays nothing for them.
type cacheEntry struct {
	stored.Cache
	conversation string
	format       provider.Format
	basis        exportBasis
	used         time.Time

	end        int    // the seq that the export ended at
	endSum     uint32 // of that turn's record, as a database that was restored can have another there
	tokens     int    // the estimate of the rounds
	correction correction
}

func (e *cacheEntry) size() int { return entryOverhead + e.Size }

// An exportBasis is what two exports of a branch must agree on to write its rounds alike.
type exportBasis struct {
	epoch        uint64
	options      [sha256.Size]byte
	summary      int
	from, pinned int
	readsAll     bool
}

// readsAll reports whether choosing the turns takes every one of them. The cache then spares only their encoding.
func (x *export) readsAll() bool {
	hasWindow := x.Last > 0 || x.Budget > 0
	return hasWindow || x.MaxOutput > 0 || x.KeepScreenshots > 0
}

// takeCached sets x.entry, for an export of so many turns. It has the rounds of the
// export before, if that had the same basis and its branch has only grown.
func (x *export) takeCached(s *snapshot, turns int) error {
	if x.ticket == nil || turns < minCachedTurns {
		return nil
	}
	options, err := json.Marshal(x.encodeOptions())
	if err != nil {
		return nil //nolint:nilerr // the pipeline says what is wrong with them
	}
	how := &x.req.how
	entry := &cacheEntry{conversation: s.id, format: provider.Format(how.Format)}
	entry.basis = exportBasis{
		epoch: s.header.Epoch, options: sha256.Sum256(options),
		summary: x.branch.end.Summary, from: how.From, pinned: how.Pinned, readsAll: x.readsAll(),
	}
	old := x.ticket.take(entry.conversation, entry.format)
	if old != nil && old.basis == entry.basis && x.extends(s, old) {
		entry = old
		entry.Limit = x.ticket.limit - entryOverhead
		x.rounds = &entry.Cache
		x.branch.cached = entry.Stretches
	}
	x.entry = entry
	record, err := s.record(x.req.parent)
	entry.endSum = digestOfBody(record) // end follows in putCached, as the correction still needs the old one
	return err
}

// extends reports whether the export's branch has all the turns of an earlier one's.
func (x *export) extends(s *snapshot, earlier *cacheEntry) bool {
	if !onBranch(x.branch.shape.branch(x.req.parent), earlier.end) {
		return false
	}
	record, err := s.record(earlier.end)
	return err == nil && digestOfBody(record) == earlier.endSum
}

// leaveOutCached takes the turns of the cached rounds from those that were selected.
func (x *export) leaveOutCached() error {
	cached := x.branch.cached
	if len(cached) == 0 {
		return nil
	}
	for i := range x.selected {
		if t := &x.selected[i]; t.Altered && cached.Has(t.Seq) {
			return stored.ErrStale // its output has been cut since
		}
	}
	x.selected = slices.DeleteFunc(x.selected, func(t stored.Turn) bool { return cached.Has(t.Seq) })
	return nil
}

// cachedTokens returns the estimate of the turns that the export leaves to the cache.
func (x *export) cachedTokens() int {
	if x.rounds == nil {
		return 0
	}
	return x.entry.tokens
}

// putCached gives the entry back, once the pipeline has added to it.
func (x *export) putCached() {
	entry := x.entry
	if entry == nil {
		return
	}
	for i := range x.selected {
		if t := &x.selected[i]; entry.Stretches.Has(t.Seq) {
			entry.tokens += x.estimate(t)
		}
	}
	entry.end = x.req.parent
	entry.correction = x.correction
	x.ticket.put(entry)
}
