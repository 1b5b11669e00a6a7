package provider

import (
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

// keepRounds adds to the cache the rounds of a body that later exports would write just the same.
func (e *encoder) keepRounds(body []byte) {
	r := &e.rounds
	if len(r.starts) == 0 {
		return
	}
	if last := &e.Messages[len(e.Messages)-1]; last.Parts[0].Turn == nil {
		return // the rules that look back from the end stopped at a message which the next export may lack
	}
	r.cache.Landmarks = r.landmarks
	k := keeper{encoder: e, unsettled: e.unsettledTurns()}
	var rounds stored.Stretches
	room := r.cache.Limit - r.cache.Size
	for i := 0; i+1 < len(r.starts) && room > 0; i++ {
		if round, ok := k.round(body, r.starts[i], r.starts[i+1]); ok {
			rounds = append(rounds, round)
			room -= len(round.JSON)
		}
	}
	r.cache.Add(rounds)
}

// unsettledTurns returns the seqs of the turns that every export must see.
func (e *encoder) unsettledTurns() map[int]bool {
	unsettled := map[int]bool{}
	for _, seq := range slices.Concat(e.Unsettled, e.rounds.landmarks) {
		unsettled[seq] = true
	}
	for _, change := range e.Report {
		if ChangeKind(change.Kind).ofBrokenHistory() {
			unsettled[change.Seq] = true
		}
	}
	return unsettled
}

// A keeper goes through the rounds of a finished export, in order.
type keeper struct {
	*encoder
	unsettled map[int]bool
	at        int // an index in Turns
}

// round returns the round between two starts, and whether it can be cached.
func (k *keeper) round(body []byte, start, next roundStart) (stored.Stretch, bool) {
	first := k.indexOf(start.turn)
	end := k.indexOf(next.turn)
	turns := k.Turns[first:end]
	round := stored.Stretch{
		Parent: start.turn.Parent, First: start.turn.Seq, Last: turns[len(turns)-1].Seq,
		SealBefore: k.rounds.seals[start.turn.Seq].afterCached,
		SealAfter:  k.rounds.seals[next.turn.Seq].beforeCached,
	}
	isUnbroken := round.Last-round.First == len(turns)-1
	if !isUnbroken || !k.followsQuestion(first) || !k.followsQuestion(end) {
		return round, false
	}
	for i := range turns {
		if !k.isPlain(&turns[i]) {
			return round, false
		}
	}
	for _, m := range k.Messages[start.message:next.message] {
		if !k.areWithin(&round, m.Parts) || slices.ContainsFunc(m.Parts, isMarkedFiller) {
			return round, false
		}
		round.CallIDs = k.appendCallIDs(round.CallIDs, m.Parts)
	}
	round.JSON = slices.Clone(body[start.afterCached:next.beforeCached])
	notes := notesBefore(k.Report, round.Last+1)
	round.Report = slices.Clone(notes[len(notesBefore(notes, round.First)):])
	return round, true
}

// indexOf finds a turn that is no older than the last one which it was asked for.
func (k *keeper) indexOf(t *stored.Turn) int {
	for &k.Turns[k.at] != t {
		k.at++
	}
	return k.at
}

// followsQuestion reports whether the i-th turn follows one that is no answer, with none left out between them.
func (k *keeper) followsQuestion(i int) bool {
	if i == 0 {
		return false
	}
	before := &k.Turns[i-1]
	return before.Role != canonical.RoleAssistant && before.Seq == k.rounds.cached.Skip(k.Turns[i].Parent)
}

// isPlain reports whether only the rules within a round concern a turn.
func (k *keeper) isPlain(t *stored.Turn) bool {
	if t.Role == canonical.RoleSystem || t.Altered || k.unsettled[t.Seq] {
		return false
	}
	return arePlain(t.Blocks)
}

func arePlain(blocks []stored.Block) bool {
	for i := range blocks {
		b := &blocks[i]
		if b.Kind == canonical.KindMedia || b.Kind == canonical.KindOpaque || b.Builtin || !arePlain(b.Content) {
			return false
		}
	}
	return true
}

// isMarkedFiller reports whether the export made a part up, and gave it a cache marker. It has no turn to unsettle.
func isMarkedFiller(p wire.Part) bool { return p.Turn == nil && p.Marker != wire.NoMarker }

// areWithin reports whether some parts are from a round's own turns, and each call or result has its partner there.
// Media that was held back can be from an earlier turn.
func (k *keeper) areWithin(round *stored.Stretch, parts []wire.Part) bool {
	isInRound := func(t *stored.Turn) bool { return round.First <= t.Seq && t.Seq <= round.Last }
	for i := range parts {
		p := &parts[i]
		if p.Turn != nil && !isInRound(p.Turn) {
			return false
		}
		if p.Call == wire.NoCall {
			continue
		}
		c := &k.Calls[p.Call]
		if c.Result < 0 || !isInRound(c.Turn) || !isInRound(k.Parts[c.Result].Turn) {
			return false
		}
	}
	return true
}

func (k *keeper) appendCallIDs(ids []string, parts []wire.Part) []string {
	for i := range parts {
		if p := &parts[i]; p.Is(canonical.KindCall) {
			ids = append(ids, strings.Clone(k.Calls[p.Call].ID))
		}
	}
	return ids
}
