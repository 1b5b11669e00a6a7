package bolt

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/histstore/histstore/internal/checksum"
	"github.com/histstore/histstore/store"
)

// A walk visits every page that a tree links, going on past damage.
type walk struct {
	tree *tree
	beat func() error
	keep func(key, stored []byte) error // given each sound entry

	reached   []bool // by page
	leafDepth int    // of the last leaf
	faults    []error
	known     map[string]bool // the texts of faults

	brokenLink bool // pages of the tree may not have been reached
	freeLink   bool // a link, or else the list of free pages, is wrong
}

func newWalk(t *tree, beat func() error, keep func(key, stored []byte) error) *walk {
	w := &walk{tree: t, beat: beat, keep: keep, reached: make([]bool, t.pages()), known: map[string]bool{}}
	for _, id := range []uint64{t.meta.top, t.meta.freelist} {
		if b, err := t.extent(id); err == nil {
			w.reach(id, len(b))
		}
	}
	return w
}

// fault records the errors that are new, and not nil.
func (w *walk) fault(errs ...error) {
	for _, err := range errs {
		if err != nil && !w.known[err.Error()] {
			w.known[err.Error()] = true
			w.faults = append(w.faults, err)
		}
	}
}

// reach marks size bytes from the start of page id.
func (w *walk) reach(id uint64, size int) {
	for end := id + (uint64(size)+w.tree.pageSize-1)/w.tree.pageSize; id < end; id++ {
		w.reached[id] = true
	}
}

func (w *walk) run() error {
	root, err := w.tree.rootPage()
	return w.visit(root, err, store.Range{}, 0)
}

// visit takes the result of following a link to the page that holds keys.
func (w *walk) visit(p page, linkErr error, keys store.Range, depth int) error {
	if linkErr == nil && p.id != 0 && (w.reached[p.id] || depth == maxDepth) {
		linkErr = damage("page %d is linked twice", p.id)
	}
	if linkErr != nil {
		w.fault(inRange(linkErr, keys))
		free := errors.Is(linkErr, errFreePage)
		w.brokenLink, w.freeLink = true, w.freeLink || free
		// Even an outdated branch leads to leaves that are current.
		if !free || p.leaf || w.reached[p.id] || depth == maxDepth {
			return nil
		}
	}
	w.reach(p.id, len(p.data))
	if err := w.beat(); err != nil {
		return err
	}
	if p.leaf {
		w.checkDepth(p.id, keys, depth)
		return w.visitLeaf(&p, keys)
	}
	w.fault(inRange(p.checkLayout(), keys))
	for i := range p.count {
		below := store.Range{From: p.key(i), To: keys.To}
		if i+1 < p.count {
			below.To = p.key(i + 1)
		}
		child, err := w.tree.childPage(&p, i)
		if err := w.visit(child, err, below, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// checkDepth notices a link that skips a level, and the keys in it.
func (w *walk) checkDepth(leaf uint64, keys store.Range, depth int) {
	if w.leafDepth != 0 && depth != w.leafDepth {
		w.brokenLink = true
		w.fault(inRange(damage("page %d is not as deep as the leaf before it", leaf), keys))
	}
	w.leafDepth = depth
}

func (w *walk) visitLeaf(p *page, keys store.Range) error {
	before := len(w.faults)
	for i := range p.count {
		if key, stored := p.raw(i); !keyMatches(key, stored) {
			w.fault(inRange(p.badKey(i), neighbours(p, i, keys)))
		} else if _, err := decode(key, stored); err != nil {
			w.fault(err)
		} else if err := w.keep(key, stored); err != nil {
			return err
		}
	}
	if len(w.faults) == before {
		w.fault(inRange(p.checkLayout(), keys))
	}
	return nil
}

// neighbours narrows keys to those around element i.
func neighbours(p *page, i int, keys store.Range) store.Range {
	if i > 0 {
		if key, _, err := p.intact(i - 1); err == nil {
			keys.From = key
		}
	}
	if i+1 < p.count {
		if key, _, err := p.intact(i + 1); err == nil {
			keys.To = key
		}
	}
	return keys
}

// inRange says in err whose keys are affected.
func inRange(err error, keys store.Range) error {
	e, ok := errors.AsType[*store.CorruptError](err)
	if !ok || keys.From == nil && keys.To == nil {
		return err
	}
	first, last := checksum.Conversation(keys.From), checksum.Conversation(keys.To)
	if first == last && keys.To != nil {
		return inConversation(err, first)
	}
	return &store.CorruptError{Err: fmt.Errorf("%w, from %s to %s", e.Err, owner(keys.From, "the start"), owner(keys.To, "the end"))}
}

func owner(key []byte, otherwise string) string {
	switch {
	case key == nil:
		return otherwise
	case bytes.HasPrefix(key, []byte{0}):
		return "the indexes"
	}
	return fmt.Sprintf("conversation %q", checksum.Conversation(key))
}

// unaccounted reports whether the page id is neither reached nor free.
func (w *walk) unaccounted(id uint64) bool { return !w.reached[id] && !w.tree.free.has(id) }

// end is the number of pages that the commit used and the file still has.
func (w *walk) end() uint64 { return min(w.tree.pages(), w.tree.meta.highWater) }

// checkAccounts makes sure that each page is either in use or free.
func (w *walk) checkAccounts() error {
	if w.brokenLink || w.tree.free == nil {
		return nil // reported already
	}
	for id := uint64(2); id < w.end(); id++ {
		if w.unaccounted(id) {
			return damage("page %d is neither linked nor free", id)
		}
		if w.reached[id] {
			if err := w.tree.checkInUse(id); err != nil {
				return err
			}
		}
	}
	return nil
}
