package history

import (
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/pairing"
	"github.com/histstore/histstore/internal/record"
)

// A backReader finds the unanswered calls of a branch, reading its turns from the last one back.
type backReader struct {
	s        *snapshot
	next     int             // the seq to read next
	toFind   int             // how many of the calls are yet to be found
	found    []*pairing.Call // newest first
	answered map[string]bool // the ids of the results that were read, and whose calls were not
}

func (s *snapshot) readBackFrom(seq int, link record.Link) *backReader {
	return &backReader{s: s, next: seq, toFind: link.Open, answered: map[string]bool{}}
}

func (r *backReader) done() bool { return r.next == 0 || r.toFind <= 0 }

// step reads one turn.
func (r *backReader) step() error {
	t, err := r.s.turnWithoutSetup(r.next)
	if err != nil {
		return err
	}
	number := t.Link.Calls
	for _, b := range slices.Backward(t.Blocks) {
		if b.Kind == canonical.KindResult && b.ID != "" {
			r.answered[b.ID] = true
		}
		if b.Kind != canonical.KindCall {
			continue
		}
		number--
		if !r.answered[b.ID] {
			r.found = append(r.found, &pairing.Call{ID: b.ID, RawID: b.RawID, Name: b.Name, Seq: t.Seq, Number: number})
			r.toFind--
		}
		delete(r.answered, b.ID)
	}
	r.next = t.Parent
	return nil
}

// readTo reads on until all calls are found, or turn seq has been read.
func (r *backReader) readTo(seq int) error {
	for !r.done() && r.next >= seq {
		if err := r.step(); err != nil {
			return err
		}
	}
	return nil
}

func (r *backReader) oldestFirst() []*pairing.Call {
	calls := slices.Clone(r.found)
	slices.Reverse(calls)
	return calls
}
