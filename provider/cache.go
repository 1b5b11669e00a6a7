package provider

import (
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/stored"
)

// An export with a cache gets only the turns that are in none of the cached rounds, and copies the rounds
// between them. That gives the bytes of a full export, because a rule can look beyond a round in only three ways:
//
//   - It asks whether the history has some kind of block. The first of each kind is never cached: see cache_landmarks.go.
//   - It looks back from the end, as for cache markers. It then calls Unsettle for the turns where it stops.
//   - It counts or sums as it goes. The numbers and ids of calls and the seal do, and ask the cache.
//
// Rounds that other rules concern, such as those with media or repairs, are never cached: see cache_keep.go.

// roundsState is what one run of the pipeline knows of its cache.
type roundsState struct {
	cache     *stored.Cache    // nil if there is none
	cached    stored.Stretches // those that the turns lack
	landmarks []int
	seals     map[int]sealsAt // by the seq of the answer
	starts    []roundStart
	changed   bool // something that the cached rounds depend on
	written   int  // how many of the cached stretches have found their place
}

// A roundStart is a place in the history where a round begins, after any cached ones.
type roundStart struct {
	message      int // its index
	turn         *stored.Turn
	beforeCached int // an offset in the body
	afterCached  int
}

// sealsAt has the state of the seal on each side of the cached rounds that precede an answer.
type sealsAt struct{ beforeCached, afterCached stored.SealState }

// callsBefore counts the calls in the cached rounds before a turn.
func (r *roundsState) callsBefore(t *stored.Turn) int {
	n := 0
	earlier := r.cached.Before(t.Seq)
	for i := range earlier {
		n += len(earlier[i].CallIDs)
	}
	return n
}

// hasIDBefore reports whether a call in a cached round before a turn has that id.
func (r *roundsState) hasIDBefore(id string, t *stored.Turn) bool {
	if len(r.cached) == 0 {
		return false
	}
	first, found := r.cache.FirstWith[id]
	return found && first < t.Seq
}

// justBefore returns the cached rounds between a turn and the one that the export has before it.
func (r *roundsState) justBefore(t *stored.Turn) stored.Stretches {
	previous := r.cached.Skip(t.Parent)
	return r.cached.Before(t.Seq)[len(r.cached.Before(previous+1)):]
}

// sealOver returns the state of the seal at an answer, given that before the cached rounds which precede it.
func (r *roundsState) sealOver(state stored.SealState, answer *stored.Turn, changedAfter int) stored.SealState {
	at := sealsAt{beforeCached: state}
	skipped := r.justBefore(answer)
	for i := range skipped {
		state.Changed = state.Changed || skipped[i].First > changedAfter
		r.changed = r.changed || state != skipped[i].SealBefore
		state = skipped[i].SealAfter
	}
	state.Changed = state.Changed || answer.Seq > changedAfter
	if r.seals != nil {
		at.afterCached = state
		r.seals[answer.Seq] = at
	}
	return state
}

// writeCached appends the cached rounds before an answer, which begins the message with that index.
func (r *roundsState) writeCached(dst []byte, message int, answer *stored.Turn) []byte {
	start := roundStart{message: message, turn: answer, beforeCached: len(dst)}
	for _, stretch := range r.justBefore(answer) {
		dst = append(dst, stretch.JSON...)
		r.written++
	}
	start.afterCached = len(dst)
	r.starts = append(r.starts, start)
	return dst
}

// isStale reports, once the body is written, whether the cached rounds did not fit it.
func (r *roundsState) isStale() bool { return r.changed || r.written != len(r.cached) }

// beginsRound reports whether a message is an answer to what the user or a tool said. No rule joins or bridges those two.
func (e *encoder) beginsRound(i int) bool {
	if i == 0 {
		return false
	}
	before, m := &e.Messages[i-1], &e.Messages[i]
	asks := before.Role == canonical.RoleUser || before.Role == canonical.RoleTool
	areStored := before.Parts[0].Turn != nil && m.Parts[0].Turn != nil
	return asks && areStored && m.Role == canonical.RoleAssistant && isOnlyAnswer(m.Parts[0].Turn)
}

// isOnlyAnswer reports whether all of a turn is sent as the assistant's. Calls and results take their role from their
// kind, whichever turn has them, so a message of the assistant's can begin in the middle of any other turn.
func isOnlyAnswer(t *stored.Turn) bool {
	isResult := func(b stored.Block) bool { return b.Kind == canonical.KindResult }
	return t.Role == canonical.RoleAssistant && !t.Summary && !slices.ContainsFunc(t.Blocks, isResult)
}
