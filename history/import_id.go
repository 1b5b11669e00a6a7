package history

import (
	"fmt"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/record"
)

// chooseID finds the conversation that an input without an id belongs to, or a free id.
//
// The first chat with a context id has it. Each other has a suffix: the digest of its
// turns up to the first that set it apart. So all that an input could match are found
// by looking up its own prefixes, however many chats start alike.
func (h *History) chooseID(t *tx, in *input) (string, error) {
	search := idSearch{h: h, tx: t, in: in, free: map[string]bool{}}
	contextID := in.contextID()
	fits, err := search.fits(contextID)
	if fits || err != nil {
		return contextID, err
	}
	// An owner's chat always gets a suffix, or the owner could learn how others' chats begin.
	mayTakeContextID := search.free[contextID] && in.Owner == ""
	if mayTakeContextID {
		suffixed, err := t.firstKey(record.Under(record.CatalogKey(contextID + "-")))
		if suffixed == nil {
			return contextID, err
		}
	}
	candidates := in.suffixedIDs(contextID)
	id, err := search.firstThatFits(candidates)
	if id != "" || err != nil {
		return id, err
	}
	if mayTakeContextID {
		return contextID, nil
	}
	for _, pair := range candidates[min(search.shared, len(candidates)-1):] {
		for _, id := range pair {
			if search.free[id] {
				return id, nil
			}
		}
	}
	return "", fmt.Errorf("every id under %s that this input could have is taken, and it %w: give it one", contextID, ErrDiverged)
}

// An idSearch compares an input with the conversations whose ids it could have.
type idSearch struct {
	h      *History
	tx     *tx
	in     *input
	free   map[string]bool // the ids that were looked up, and that no conversation has
	shared int             // the most turns with which the input and one of the conversations begin alike
}

// fits reports whether the conversation with that id holds the input, or is continued by it.
func (search *idSearch) fits(id string) (bool, error) {
	s := &snapshot{tx: search.tx, id: id}
	err := s.readHeader()
	if search.h.isAnothers(s, err) {
		return false, nil // its id follows from its turns, so even an error would confirm a guess at them
	}
	if owner, locked := lockedOwner(err); locked && owner != search.in.Owner {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if s.header == nil {
		search.free[id] = true
		return false, nil
	}
	if s.header.Owner != search.in.Owner {
		return false, nil
	}
	m, err := s.match(search.in)
	if err != nil {
		return false, err
	}
	search.shared = max(search.shared, m.firstNew)
	return !m.diverged, nil
}

// firstThatFits returns "" if no candidate fits.
func (search *idSearch) firstThatFits(candidates [][2]string) (string, error) {
	for _, pair := range candidates {
		for _, id := range pair {
			fits, err := search.fits(id)
			if fits || err != nil {
				return id, err
			}
			if search.free[id] {
				break // the second of a pair is given out only when the first is taken
			}
		}
	}
	return "", nil
}

func (in *input) contextID() string {
	live := in.Live()
	if id := canonical.ContextID(live); id != "" {
		return id
	}
	// There is only a system prompt so far.
	return canonical.ContextID(append(slices.Clip(live), canonical.User("")))
}

// suffixedIDs returns two ids for each prefix of the input: one from what its turns say,
// and one from their raw ids and reasoning too, for chats that differ only in those.
func (in *input) suffixedIDs(contextID string) [][2]string {
	chain := func(sum uint64, d digest) uint64 { return sum64(d.append(record.AppendInt(nil, int(sum)))) }
	suffixed := func(sum uint64) string { return fmt.Sprintf("%s-%012x", contextID, sum>>16) }

	ids := make([][2]string, len(in.prepared))
	loose := sum64([]byte(in.Owner))
	exact := loose + 1
	for i := range ids {
		d := in.digest(i)
		loose = chain(loose, digest{said: d.said})
		exact = chain(exact, d)
		ids[i] = [2]string{suffixed(loose), suffixed(exact)}
	}
	return ids
}
