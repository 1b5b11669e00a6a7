package history

import (
	"fmt"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/record"
)

// A match says which turns of an input are stored.
type match struct {
	turns    []canonical.Turn // as stored, for each of the input's; zero for a new one
	firstNew int              // len(turns) if there is none
	diverged bool             // the new turns do not simply continue the live branch
}

// seq returns the stored seq of the input's.
func (m *match) seq(inputSeq int) int {
	if inputSeq == 0 {
		return 0
	}
	return m.turns[inputSeq-1].Seq
}

func (in *input) unmatched() *match { return &match{turns: make([]canonical.Turn, len(in.drafts))} }

func (s *snapshot) match(in *input) (*match, error) {
	m := in.unmatched()
	if s.header == nil {
		return m, nil
	}
	shape, err := s.tree()
	if err != nil {
		return nil, err
	}
	stored, claimed := turnCache{snapshot: s}, map[int]bool{}
	for i := range in.drafts {
		d := &in.drafts[i]
		if d.Parent != 0 && m.seq(d.Parent) == 0 {
			continue
		}
		for _, seq := range shape.children(m.seq(d.Parent)) {
			t, err := stored.get(seq)
			if err != nil {
				return nil, err
			}
			// Of two alike, the live one is meant.
			if !claimed[seq] && sameKey(d.Key, t.Key) && in.digest(i).matches(&t) && (m.turns[i].Seq == 0 || d.Key == "" && in.Turns[0].Seq == 0 && shape.leadsTo(seq, s.header.Head)) {
				m.turns[i] = t
			}
		}
		claimed[m.turns[i].Seq] = true
	}
	if m.firstNew = slices.IndexFunc(m.turns, func(t canonical.Turn) bool { return t.Seq == 0 }); m.firstNew < 0 {
		m.firstNew = len(m.turns)
		return m, nil
	}
	m.diverged = !slices.ContainsFunc(m.turns, func(t canonical.Turn) bool { return t.Seq == s.header.Head })
	return m, nil
}

// A turnCache reads ahead, as a match mostly walks forward, and each read may be a round trip.
type turnCache struct {
	*snapshot
	turns []canonical.Turn
}

func (c *turnCache) get(seq int) (t canonical.Turn, err error) {
	if len(c.turns) == 0 || seq < c.turns[0].Seq || seq > c.turns[len(c.turns)-1].Seq {
		if c.turns, err = c.storedOrPending(span{seq, min(seq+2*len(c.turns)+3, c.header.Last)}); err != nil {
			return t, err
		}
	}
	return c.turns[seq-c.turns[0].Seq], nil
}

// sameKey allows for the suffix that merge gives a turn that changed under its key.
func sameKey(given, stored string) bool {
	return given == "" || given == stored || len(stored) > len(given) && stored[:len(given)+1] == given+"~"
}

// chooseID finds the conversation that an input without an id belongs to, or a free id.
//
// The first chat with a context id has it. Each other has a suffix: the digest of its
// turns up to the first that set it apart. So all that an input could match are found
// by looking up its own prefixes, however many chats start alike.
func (h *History) chooseID(t *tx, in *input) (string, error) {
	family := canonical.ContextID(in.Live())
	if family == "" {
		family = canonical.ContextID(append(slices.Clip(in.Live()), canonical.User(""))) // only a system prompt so far
	}
	longest, free := 0, map[string]bool{}
	fits := func(id string) (bool, error) {
		s := &snapshot{tx: t, id: id}
		if err := s.readHeader(); err != nil || s.header == nil {
			free[id] = err == nil
			return false, err
		}
		if s.header.Owner != in.Owner {
			return false, nil
		}
		m, err := s.match(in)
		if err != nil {
			return false, err
		}
		longest = max(longest, m.firstNew)
		return !m.diverged, nil
	}
	if ok, err := fits(family); ok || err != nil {
		return family, err
	}
	free[family] = free[family] && in.Owner == "" // or an owner could learn how others' chats begin
	others := record.Under(record.CatalogKey(family + "-"))
	others.Limit = 1
	if free[family] {
		if n, err := t.count(others); n == 0 || err != nil {
			return family, err
		}
	}
	names := in.suffixed(family)
	for _, pair := range names {
		for _, id := range pair {
			if ok, err := fits(id); ok || err != nil {
				return id, err
			} else if free[id] {
				break
			}
		}
	}
	if free[family] {
		return family, nil
	}
	for _, pair := range names[min(longest, len(names)-1):] {
		if i := slices.IndexFunc(pair[:], func(id string) bool { return free[id] }); i >= 0 {
			return pair[i], nil
		}
	}
	return "", fmt.Errorf("every id under %s that this input could have is taken, and it %w: give it one", family, ErrDiverged)
}

// suffixed returns two ids for each prefix of the input: one from what its turns say,
// and one from their raw ids and reasoning too, for chats that differ only in those.
func (in *input) suffixed(family string) [][2]string {
	names := make([][2]string, len(in.drafts))
	loose := sum64([]byte(in.Owner))
	exact := loose + 1
	for i := range names {
		d := in.digest(i)
		loose = sum64(digest{said: d.said}.append(record.AppendInt(nil, int(loose))))
		exact = sum64(d.append(record.AppendInt(nil, int(exact))))
		names[i] = [2]string{fmt.Sprintf("%s-%012x", family, loose>>16), fmt.Sprintf("%s-%012x", family, exact>>16)}
	}
	return names
}
