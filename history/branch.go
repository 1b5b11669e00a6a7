package history

import (
	"cmp"
	"slices"
	"sync"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/parallel"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/store"
)

// A branch reads the turns of an export from its end backwards, so that a window
// reads only what it needs. Its memory is reused, and its text stays escaped.
type branch struct {
	arenas [parallel.MaxWorkers]record.Arena
	shape  tree
	end    record.Link
	front  []stored.Turn    // the leading system turns and the summary, which are always sent
	turns  []stored.Turn    // newest first
	links  []record.Link    // of turns
	cached stored.Stretches // which loadAll passes over
	next   int              // the seq to read next
	floor  int              // the lowest seq that is neither in front nor replaced by the summary

	// question is the seq of a user's message that the summary replaced while the work on it went on,
	// until it has been read. It is the oldest of the turns.
	question int
	first    int  // the lowest seq that turns can have
	borrowed bool // the summary is on another branch
}

var branches = sync.Pool{New: func() any { return new(branch) }}

func (b *branch) release() {
	for i := range b.arenas {
		b.arenas[i].Reset()
	}
	b.shape = tree{}
	b.front = nil
	b.cached = nil
	b.turns = b.turns[:0]
	b.links = b.links[:0]
	branches.Put(b)
}

// begin starts at the turn with that seq and link, and reads the front. borrowed may be zero.
func (b *branch) begin(s *snapshot, at int, link record.Link, borrowed loan) error {
	b.borrowed = borrowed.summary > 0
	b.end = link
	b.end.Summary = cmp.Or(borrowed.summary, link.Summary)
	b.next = at
	b.floor = link.Lead + 1
	b.first = b.floor
	b.question = 0
	b.front = nil
	for seq := link.Lead; seq > 0; seq = b.front[len(b.front)-1].Parent {
		t, err := b.readOne(s, seq)
		if err != nil {
			return err
		}
		b.front = append(b.front, t)
	}
	slices.Reverse(b.front)
	if b.end.Summary == 0 {
		return nil
	}
	summary, err := b.readOne(s, b.end.Summary)
	if err != nil {
		return err
	}
	b.front = append(b.front, summary)
	if b.borrowed {
		b.floor = max(b.floor, borrowed.replaced+1)
	} else {
		b.floor = max(b.floor, cmp.Or(summary.KeepFrom, summary.Seq))
	}
	if asksForSummary(summary.Request) {
		kept, err := s.link(summary.KeepFrom)
		if err != nil {
			return err
		}
		if kept.Ask < b.floor {
			b.question = kept.Ask
		}
	}
	b.first = cmp.Or(b.question, b.floor)
	return nil
}

// summary returns the one in front, or nil.
func (b *branch) summary() *stored.Turn {
	if b.end.Summary == 0 {
		return nil
	}
	return &b.front[len(b.front)-1]
}

// leaveOutBefore must be called before any turn is read.
func (b *branch) leaveOutBefore(seq int) {
	b.floor = max(b.floor, seq)
	if b.question < seq {
		b.question = 0
	}
}

func (b *branch) readOne(s *snapshot, seq int) (t stored.Turn, err error) {
	data, err := s.record(seq)
	if err != nil {
		return t, err
	}
	err = b.arenas[0].DecodeForExport(&t, new(record.Link), seq, data)
	return t, s.damagedTurn(seq, err)
}

// handOver returns turns with what is known of all that was read.
func (b *branch) handOver(turns []stored.Turn) *stored.Branch {
	out := &stored.Branch{Turns: turns, ValidUnicode: true, ObjectArguments: true, NoOpaque: true}
	for i := range b.arenas {
		if b.arenas[i].HasOpaque {
			out.NoOpaque = false
		}
		if b.arenas[i].InvalidUnicode {
			out.ValidUnicode = false
		}
		if b.arenas[i].InvalidUnicode || b.arenas[i].Unchecked {
			out.ObjectArguments = false // so that they are looked at
		}
	}
	return out
}

func (b *branch) atFloor() bool { return b.next < b.floor }

func (b *branch) exhausted() bool { return b.atFloor() && b.question == 0 }

// skipLimit is how many abandoned turns are passed over before a new scan is cheaper.
const skipLimit = 16

// load reads until b has n turns or there are no more.
func (b *branch) load(s *snapshot, n int) error {
	for len(b.turns) < n && !b.atFloor() {
		from := b.next
		r := store.Range{From: record.TurnKey(s.id, b.floor), To: record.TurnKey(s.id, from+1), Reverse: true, Limit: n - len(b.turns)}
		var failed error
		err := s.Scan(r, func(key, data []byte) bool {
			if seq := record.LastInt(key); seq != b.next {
				return seq > b.next && seq-b.next < skipLimit
			}
			failed = b.decode(data)
			return failed == nil && !b.atFloor()
		})
		if failed == nil && b.next == from {
			failed = errMissing
		}
		if err := cmp.Or(err, s.damagedTurn(b.next, failed)); err != nil {
			return err
		}
	}
	return b.loadQuestion(s)
}

// loadQuestion reads the question, once all the turns after it have been read.
func (b *branch) loadQuestion(s *snapshot) error {
	seq := b.question
	if seq == 0 || !b.atFloor() {
		return nil
	}
	data, err := s.record(seq)
	if err != nil {
		return err
	}
	b.next = seq
	b.question = 0
	return s.damagedTurn(seq, b.decode(data))
}

func (b *branch) decode(data []byte) error {
	n := len(b.turns)
	b.resize(n + 1)
	t := &b.turns[n]
	if err := b.arenas[0].DecodeForExport(t, &b.links[n], b.next, data); err != nil {
		return err
	}
	b.next = t.Parent
	if t.Summary { // the latest is in front, and stands in for any other
		b.resize(n)
	}
	return nil
}

// resize makes b hold n turns. Those that it gains are for the caller to set.
func (b *branch) resize(n int) {
	b.turns = slices.Grow(b.turns, max(n-len(b.turns), 0))[:n]
	b.links = slices.Grow(b.links, max(n-len(b.links), 0))[:n]
}

// inOrder returns the front, then the newest n turns, with the setups that an export consults.
func (b *branch) inOrder(s *snapshot, n int, pinned []stored.Turn) (_ []stored.Turn, err error) {
	for i := range b.arenas {
		if seq := b.arenas[i].OptionalAt; seq != 0 {
			if err := s.allowOptional(); err != nil {
				return nil, s.damagedTurn(seq, err)
			}
		}
	}
	for i := range b.turns[:n] {
		// An answer that has its request says itself which model made it, and what it followed.
		if t := &b.turns[i]; t.Role == canonical.RoleAssistant && t.Request == nil || t.Role == canonical.RoleSystem {
			t.Setup, err = s.setup(b.links[i].Setup)
			if err != nil {
				return nil, err
			}
		}
	}
	clear(b.turns[n:])
	b.turns = append(b.turns[:n], pinned...)
	for _, t := range slices.Backward(b.front) {
		b.turns = append(b.turns, t)
	}
	slices.Reverse(b.turns)
	return b.turns, nil
}
