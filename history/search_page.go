package history

import (
	"slices"
	"sync/atomic"

	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/internal/stored"
)

// A turnFilter reports whether a turn with these blocks is a candidate: one that a search must decode.
// Several goroutines call it at once.
type turnFilter func([]stored.Block) bool

// A rawPage is the records that [pager.next] would decode, valid within their transaction.
//
// It only tells whether it is sound, and never why not. One that is not is read again by
// the pager, so a search fails just as any other reading of turns does.
type rawPage struct {
	s       *snapshot
	first   int // the seq of records[0]
	records [][]byte
	size    int
	after   pager // as it is once the page has been read

	filtered   atomic.Bool // filter has set the fields below
	decodes    bool        // every record does, and has the parent that the index gives it
	candidates []int       // by seq
	setups     []uint64    // the refs of those that the turns have
}

// scanRaw returns the next page of a pager that reads forwards, or nil if that is not sound. It leaves p as it is.
func scanRaw(s *snapshot, p *pager) *rawPage {
	page := &rawPage{s: s, after: *p}
	next := &page.after
	next.spans = slices.Clone(p.spans)
	if !next.begun && next.begin(s) != nil {
		return nil
	}
	if next.done() {
		return page
	}
	if next.born != s.header.Born || !page.scan(next.nextSpan()) {
		return nil
	}
	next.advance(len(page.records))
	return page
}

// scan reports whether no turn is missing.
func (page *rawPage) scan(p span) bool {
	page.first = p.first
	page.records = make([][]byte, 0, p.len())
	err := page.s.scanRecords(p, false, func(_ int, data []byte) error {
		page.records = append(page.records, data)
		page.size += len(data)
		return nil
	})
	return err == nil
}

// filter finds the candidates. It does not use the transaction, so any goroutine may call it.
func (page *rawPage) filter(skimmer *record.Skimmer, isCandidate turnFilter) {
	defer page.filtered.Store(true)
	for i, data := range page.records {
		seq := page.first + i
		t, ok := skimmer.Skim(seq, data)
		if !ok || t.Parent != page.after.shape.parent(seq) {
			return
		}
		if t.HasUnknown || isCandidate(t.Blocks) { // decoding tells whether unknown fields are allowed
			page.candidates = append(page.candidates, seq)
		}
		if t.Setup != 0 && !slices.Contains(page.setups, t.Setup) {
			page.setups = append(page.setups, t.Setup)
		}
	}
	page.decodes = true
}

// isSound reports whether a page that has been filtered, and all that it refers to, can be read.
func (page *rawPage) isSound() bool {
	isUnreadable := func(ref uint64) bool {
		_, err := page.s.setup(ref)
		return err != nil
	}
	return page.decodes && !slices.ContainsFunc(page.setups, isUnreadable)
}

// nextCandidates is [pager.next], but may leave out the turns that are no candidates.
func (p *pager) nextCandidates(s *snapshot, isCandidate turnFilter) ([]record.Turn, error) {
	page := scanRaw(s, p)
	if page == nil {
		return p.next(s)
	}
	page.filter(new(record.Skimmer), isCandidate)
	if !page.isSound() {
		return p.next(s)
	}
	turns := make([]record.Turn, len(page.candidates))
	for i, seq := range page.candidates {
		t, err := record.DecodeTurn(seq, page.records[seq-page.first])
		if err != nil || s.checkOptional(&t) != nil {
			return p.next(s)
		}
		turns[i] = t
	}
	*p = page.after
	return turns, nil
}
