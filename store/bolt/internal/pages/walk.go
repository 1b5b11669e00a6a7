package pages

import (
	"errors"

	"github.com/histstore/histstore/store"
)

// Verify examines every page and every checksum, and returns the faults. It calls
// heartbeat at each page, and stops if that fails.
func (s *Snapshot) Verify(heartbeat func() error) (faults []error, err error) {
	w := newWalk(s, heartbeat, discard)
	w.addFaults(s.RequireFreelist(), s.free.checkOrder(s.Meta.HighWater))
	err = w.run()
	return w.faults, err
}

// Verify is [Snapshot.Verify] for an inspected file. The faults begin with those of the inspection.
func (in *Inspection) Verify(heartbeat func() error) (faults []error, err error) {
	w, err := in.walk(heartbeat, discard)
	return w.faults, err
}

func (in *Inspection) walk(heartbeat func() error, keep Keeper) (*walk, error) {
	w := newWalk(&in.LastCommit, heartbeat, keep)
	w.addFaults(in.Faults...)
	w.addFaults(in.Fatal)
	return w, w.run()
}

// A Keeper is given an entry whose key and value are verified. Its error ends the work.
type Keeper func(key, stored []byte) error

func discard(_, _ []byte) error { return nil }

// A walk visits every page that a snapshot links, going on past damage.
type walk struct {
	snapshot  *Snapshot
	heartbeat func() error
	keep      Keeper

	reached   []bool // by page
	leafDepth int    // of the last leaf
	faults    []error
	reported  map[string]bool // the texts of faults

	brokenLink bool // some pages in use may not have been reached
	freeLink   bool // a free page is linked, so the link or the list of free pages is wrong
}

func newWalk(s *Snapshot, heartbeat func() error, keep Keeper) *walk {
	w := &walk{
		snapshot:  s,
		heartbeat: heartbeat,
		keep:      keep,
		reached:   make([]bool, s.pageCount()),
		reported:  map[string]bool{},
	}
	for _, id := range []uint64{s.Meta.Buckets, s.Meta.Freelist} {
		if b, err := s.extent(id); err == nil {
			w.markReached(id, len(b))
		}
	}
	return w
}

// addFaults records the errors that are new, and not nil.
func (w *walk) addFaults(errs ...error) {
	for _, err := range errs {
		if err != nil && !w.reported[err.Error()] {
			w.reported[err.Error()] = true
			w.faults = append(w.faults, err)
		}
	}
}

// markReached marks the pages that hold size bytes from the start of page id.
func (w *walk) markReached(id uint64, size int) {
	pageSize := w.snapshot.pageSize
	for i := range (uint64(size) + pageSize - 1) / pageSize {
		w.reached[id+i] = true
	}
}

func (w *walk) run() error {
	root, linkErr := w.snapshot.rootPage()
	if err := w.visit(root, linkErr, store.Range{}, 0); err != nil {
		return err
	}
	w.addFaults(w.checkAllPages())
	return nil
}

// visit takes the result of following a link to the page that should hold keys.
func (w *walk) visit(p page, linkErr error, keys store.Range, depth int) error {
	seenBefore := p.id != 0 && (w.reached[p.id] || depth == maxDepth)
	if linkErr == nil && seenBefore {
		linkErr = Damage("page %d is linked twice", p.id)
	}
	if linkErr != nil {
		w.addFaults(inRange(linkErr, keys))
		w.brokenLink = true
		if !errors.Is(linkErr, errFreePage) {
			return nil
		}
		w.freeLink = true
		// A free leaf may be outdated, but even an outdated branch leads to leaves that are current.
		if p.leaf || seenBefore {
			return nil
		}
	}
	w.markReached(p.id, len(p.data))
	if err := w.heartbeat(); err != nil {
		return err
	}
	if p.leaf {
		w.checkDepth(p.id, keys, depth)
		return w.visitLeaf(&p, keys)
	}
	return w.visitBranch(&p, keys, depth)
}

func (w *walk) visitBranch(p *page, keys store.Range, depth int) error {
	w.addFaults(inRange(p.checkLayout(), keys))
	for i := range p.count {
		childKeys := store.Range{From: p.key(i), To: keys.To}
		if i+1 < p.count {
			childKeys.To = p.key(i + 1)
		}
		child, linkErr := w.snapshot.childPage(p, i)
		if err := w.visit(child, linkErr, childKeys, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// checkDepth notices a link that skips a level, and the keys in it.
func (w *walk) checkDepth(leaf uint64, keys store.Range, depth int) {
	if w.leafDepth != 0 && depth != w.leafDepth {
		w.brokenLink = true
		w.addFaults(inRange(Damage("page %d is not as deep as the leaf before it", leaf), keys))
	}
	w.leafDepth = depth
}

func (w *walk) visitLeaf(p *page, keys store.Range) error {
	faultsBefore := len(w.faults)
	for i := range p.count {
		key, stored := p.raw(i)
		if !KeyMatches(key, stored) {
			w.addFaults(inRange(p.badKey(i), keysAround(p, i, keys)))
			continue
		}
		if _, err := Decode(key, stored); err != nil {
			w.addFaults(err)
			continue
		}
		if err := w.keep(key, stored); err != nil {
			return err
		}
	}
	if len(w.faults) == faultsBefore {
		w.addFaults(inRange(p.checkLayout(), keys))
	}
	return nil
}

// keysAround narrows keys to those on either side of element i.
func keysAround(p *page, i int, keys store.Range) store.Range {
	if i > 0 {
		if key, _, err := p.entry(i - 1); err == nil {
			keys.From = key
		}
	}
	if i+1 < p.count {
		if key, _, err := p.entry(i + 1); err == nil {
			keys.To = key
		}
	}
	return keys
}

// unlinked reports whether the page id is neither reached nor free.
func (w *walk) unlinked(id uint64) bool { return !w.reached[id] && !w.snapshot.free.has(id) }

// end is the number of pages that the commit used and the file still has.
func (w *walk) end() uint64 { return min(w.snapshot.pageCount(), w.snapshot.Meta.HighWater) }

// checkAllPages makes sure that each page is either in use or free.
func (w *walk) checkAllPages() error {
	if w.brokenLink || w.snapshot.free == nil {
		return nil // the cause is reported already
	}
	for id := uint64(firstDataPage); id < w.end(); id++ {
		if w.unlinked(id) {
			return Damage("page %d is neither linked nor free", id)
		}
		if w.reached[id] {
			if err := w.snapshot.checkInUse(id); err != nil {
				return err
			}
		}
	}
	return nil
}
