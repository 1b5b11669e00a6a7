package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
)

// Mend makes a salvaged database sound again. It rebuilds the headers and indexes of
// the conversations that [History.Verify] faults, from the turns that are left, and puts
// a turn that says so in the place of each lost one. It returns what was lost, each a
// [*store.CorruptError]. Run it on a copy that bolt.Salvage made, never on the only one.
func (h *History) Mend(ctx context.Context) ([]error, error) {
	var losses []error
	err := h.audit(ctx, func(id string, strayKey []byte, fault error) error {
		if id == "" && strayKey == nil {
			return fault
		}
		var lost []error
		err := h.store.Update(ctx, store.All, func(r store.Reader) (_ []store.Entry, err error) {
			t := &tx{Reader: r}
			if strayKey != nil {
				t.remove(strayKey)
			} else {
				lost, err = h.rebuild(&snapshot{tx: t, id: id})
			}
			return t.entries, err
		})
		losses = append(losses, lost...)
		return err
	})
	return losses, err
}

func (h *History) rebuild(s *snapshot) (lost []error, err error) {
	whole := canonical.Conversation{ID: s.id}
	last := 0
	if s.readHeader() == nil && s.header != nil {
		info := s.info()
		whole.Labels, whole.Parent, whole.Created, whole.Updated = info.Labels, info.Parent, info.Created, info.Updated
		whole.Head, last = info.Head.Seq, info.Turns
	} else {
		s.header = nil
		lost = append(lost, s.damaged("the header", errors.New("it is lost, with the owner, the title and the place of the head")))
	}
	turns := record.Under(record.Key(s.id, record.Turns, ""))
	turns.Reverse, turns.Limit = true, 1
	if err := s.Scan(turns, func(key, _ []byte) bool { last = max(last, record.LastInt(key)); return false }); err != nil {
		return nil, err
	}
	var gaps []span
	for seq := 1; seq <= last; seq++ {
		t, _, err := s.turn(seq)
		if t.Seq == 0 {
			t = canonical.User("[This turn was lost to damage.]")
			t.Seq, t.Parent, t.Metadata = seq, seq-1, map[string]string{"lost": "true"}
			if n := len(gaps); n == 0 || gaps[n-1].last != seq-1 {
				gaps = append(gaps, span{seq, seq})
			}
			gaps[len(gaps)-1].last = seq
		} else if err != nil && !slices.ContainsFunc(lost, func(other error) bool { return other.Error() == err.Error() }) {
			lost = append(lost, err)
		}
		for i := range t.Blocks {
			t.Blocks[i].ID = ""
		}
		whole.Turns = append(whole.Turns, t)
	}
	for _, gap := range gaps {
		what := fmt.Sprintf("turns %d to %d", gap.first, gap.last)
		if gap.len() == 1 {
			what = fmt.Sprintf("turn %d", gap.first)
		}
		lost = append(lost, s.damaged(what, errors.New("lost")))
	}
	if err := (&writer{snapshot: s}).delete(); err != nil || last == 0 {
		return lost, err
	}
	in := h.newInput(whole, ImportOptions{})
	return lost, cmp.Or(in.err, h.Conversation(s.id).write(s.tx, func(w *writer) error {
		_, err := w.merge(in, in.unmatched())
		return err
	}))
}
