package history

import (
	"errors"
	"fmt"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/pairing"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
)

// A snapshot reads one conversation within a transaction.
type snapshot struct {
	*tx
	id     string
	header *record.Header // nil if the conversation does not exist
	setups map[uint64]*canonical.Setup
}

func (c *Conversation) open(t *tx) (*snapshot, error) {
	s := &snapshot{tx: t, id: c.id}
	if err := s.readHeader(); err != nil {
		return nil, err
	}
	if s.header != nil && !c.h.sees(s.header.Owner) {
		return nil, s.notFound()
	}
	return s, nil
}

func (s *snapshot) readHeader() error {
	data, err := s.Get(record.HeaderKey(s.id))
	if err != nil {
		return err
	}
	if data != nil {
		s.header, err = record.DecodeHeader(data)
		return s.damaged("the header", err)
	}
	// A lost header must not pass for a new conversation, whose turns would overwrite the old.
	listed, err := s.Get(record.CatalogKey(s.id))
	if listed != nil {
		return s.damaged("the header", errMissing)
	}
	return err
}

var errMissing = errors.New("it is missing")

func (s *snapshot) notFound() error { return fmt.Errorf("conversation %q: %w", s.id, ErrNotFound) }

// damaged returns nil if err is.
func (s *snapshot) damaged(what string, err error) error {
	if err == nil {
		return nil
	}
	return &store.CorruptError{Conversation: s.id, Err: fmt.Errorf("%s: %w", what, err)}
}

func (s *snapshot) damagedTurn(seq int, err error) error {
	if err == nil {
		return nil
	}
	return s.damaged(fmt.Sprintf("turn %d", seq), err)
}

func (s *snapshot) head() Head {
	if s.header == nil {
		return Head{}
	}
	return Head{s.header.Head, s.header.Epoch}
}

// has checks a seq that a caller gave.
func (s *snapshot) has(seq int) error {
	if s.header == nil || seq < 1 || seq > s.header.Last {
		return fmt.Errorf("conversation %q: turn %d: %w", s.id, seq, ErrNotFound)
	}
	return nil
}

func (s *snapshot) record(seq int) ([]byte, error) {
	data, err := s.Get(record.TurnKey(s.id, seq))
	if data == nil && err == nil {
		err = s.damagedTurn(seq, errMissing)
	}
	return data, err
}

// turn reads a turn with its setup.
func (s *snapshot) turn(seq int) (canonical.Turn, record.Link, error) {
	data, err := s.record(seq)
	if err != nil {
		return canonical.Turn{}, record.Link{}, err
	}
	t, link, err := record.DecodeTurn(seq, data)
	if err != nil {
		return t, link, s.damagedTurn(seq, err)
	}
	t.Setup, err = s.setup(link.Setup)
	return t, link, err
}

// link reads a turn's link. That of seq zero is the start's.
func (s *snapshot) link(seq int) (record.Link, error) {
	if seq == 0 {
		return record.Link{}, nil
	}
	if seq == s.header.Head {
		return s.header.Tip, nil
	}
	data, err := s.record(seq)
	if err != nil {
		return record.Link{}, err
	}
	_, link, err := record.DecodeLink(seq, data)
	return link, s.damagedTurn(seq, err)
}

// A span is the seqs from first to last.
type span struct{ first, last int }

func (p span) len() int { return p.last - p.first + 1 }

// pageBytes is about how much of the store one page of turns holds.
const pageBytes = 4 << 20

// page reads the turns of a span from one of its ends: all of them, or at least
// one and about pageBytes.
func (s *snapshot) page(p span, reverse bool) (turns []canonical.Turn, links []record.Link, err error) {
	seq, step, size := p.first, 1, 0
	if reverse {
		seq, step = p.last, -1
	}
	var failed error
	r := store.Range{From: record.TurnKey(s.id, p.first), To: record.TurnKey(s.id, p.last+1), Reverse: reverse, Limit: p.len()}
	err = s.Scan(r, func(key, data []byte) bool {
		if record.LastInt(key) != seq {
			return false
		}
		var t canonical.Turn
		var link record.Link
		if t, link, failed = record.DecodeTurn(seq, data); failed != nil {
			return false
		}
		turns, links, seq, size = append(turns, t), append(links, link), seq+step, size+len(data)
		return size < pageBytes
	})
	if failed == nil && len(turns) < p.len() && size < pageBytes {
		failed = errMissing
	}
	if err == nil {
		err = s.damagedTurn(seq, failed)
	}
	for i := 0; i < len(turns) && err == nil; i++ {
		turns[i].Setup, err = s.setup(links[i].Setup)
	}
	return turns, links, err
}

// upTo reads every turn up to a seq.
func (s *snapshot) upTo(last int) (turns []canonical.Turn, links []record.Link, err error) {
	for len(turns) < last {
		moreTurns, moreLinks, err := s.page(span{len(turns) + 1, last}, false)
		if err != nil {
			return nil, nil, err
		}
		turns, links = append(turns, moreTurns...), append(links, moreLinks...)
	}
	return turns, links, nil
}

// setup reads a setup, or one of its parts. It is nil for ref zero.
func (s *snapshot) setup(ref uint64) (*canonical.Setup, error) {
	if setup, ok := s.setups[ref]; ok || ref == 0 {
		return setup, nil
	}
	data, err := s.Get(record.BlobKey(s.id, ref))
	if err != nil {
		return nil, err
	}
	b, err := record.DecodeBlob(data)
	if data == nil {
		err = errMissing
	}
	if err != nil {
		return nil, s.damaged("a stored system prompt or tool set", err)
	}
	setup := &canonical.Setup{
		System: b.System, Tools: b.CanonicalTools(), Models: b.Models, MaxTokens: b.MaxTokens, Format: b.Format, Settings: b.Settings,
	}
	if s.setups == nil {
		s.setups = map[uint64]*canonical.Setup{}
	}
	s.setups[ref] = setup
	for _, partRef := range []uint64{b.SystemRef, b.ToolsRef} {
		part, err := s.setup(partRef)
		switch {
		case err != nil:
			delete(s.setups, ref)
			return nil, err
		case part == nil:
		case partRef == b.SystemRef:
			setup.System = part.System
		default:
			setup.Tools = part.Tools
		}
	}
	return setup, nil
}

// openCalls visits the unanswered calls of the branch that ends at seq, newest
// first. It reads back only as far as the oldest.
func (s *snapshot) openCalls(seq, count int, visit func(*canonical.Turn, canonical.Block, pairing.Call)) error {
	answered := map[string]bool{}
	for count > 0 && seq > 0 {
		t, link, err := s.turn(seq)
		if err != nil {
			return err
		}
		number := link.Calls
		for i := len(t.Blocks) - 1; i >= 0; i-- {
			switch b := t.Blocks[i]; b.Kind {
			case canonical.KindResult:
				answered[b.ID] = true
			case canonical.KindCall:
				if number--; !answered[b.ID] {
					visit(&t, b, pairing.Call{ID: b.ID, RawID: b.RawID, Name: b.Name, Seq: seq, Number: number})
					count--
				}
			default:
			}
		}
		seq = t.Parent
	}
	return nil
}
