package history

import (
	"context"
	"iter"
	"runtime"
	"slices"

	"github.com/histstore/histstore/internal/errkind"
	"github.com/histstore/histstore/internal/parallel"
	"github.com/histstore/histstore/internal/record"
)

// A skip ends after this much, so that its transaction is short and holds little memory.
const (
	maxSkipBytes = 16 << 20
	maxSkipPages = 256
)

// A skip passes over pages that have nothing for a search, in one transaction. One goroutine
// reads them, and all cores filter them. It stops before the first page that has a candidate
// or a fault, and forgets what it read beyond: the caller's loop may change that.
type skip struct {
	*searcher
	pending []skippedPage // read, and not yet passed over
	waiting chan *rawPage // for a worker
}

type skippedPage struct {
	*rawPage
	of *bookmark
}

// skip moves bookmarks on, in their order, past pages that have no candidate. It may stop at any page.
func (s *searcher) skip(ctx context.Context, marks []*bookmark) error {
	if s.hadCandidates {
		return nil // where they are on every page, a skip would only read each twice
	}
	workers := runtime.GOMAXPROCS(0)
	k := &skip{searcher: s, waiting: make(chan *rawPage, 4*(workers-1))}
	err := s.h.read(ctx, func(t *tx) error {
		parallel.Do(workers, func(worker int) {
			var skimmer record.Skimmer
			if worker == 0 {
				k.read(ctx, t, marks, &skimmer)
			}
			for page := range k.waiting {
				page.filter(&skimmer, k.isCandidate)
			}
		})
		k.moveBookmarks()
		return nil
	})
	if errkind.IsUnreadable(err) {
		return nil // it is reported by the conversation that it concerns
	}
	return err
}

// read hands out pages. When the other workers have enough, it filters one itself.
func (k *skip) read(ctx context.Context, t *tx, marks []*bookmark, skimmer *record.Skimmer) {
	defer close(k.waiting)
	var pages, size int
	for page := range k.rawPages(t, marks) {
		k.pending = append(k.pending, page)
		pages++
		size += page.size
		select {
		case k.waiting <- page.rawPage:
		default:
			page.filter(skimmer, k.isCandidate)
		}
		isFull := size >= maxSkipBytes || pages == maxSkipPages
		if isFull || ctx.Err() != nil || !k.moveBookmarks() {
			return
		}
	}
}

// rawPages yields the pages after the bookmarks, up to a fault or a title that is a candidate.
func (k *skip) rawPages(t *tx, marks []*bookmark) iter.Seq[skippedPage] {
	return func(yield func(skippedPage) bool) {
		for _, mark := range marks {
			s, err := mark.c.openExisting(t)
			if err != nil || mark.c.check() != nil {
				return
			}
			if !mark.begun && k.isCandidateTitle(s.header.Title) {
				return
			}
			for p := &mark.pager; !p.done(); {
				page := scanRaw(s, p)
				if page == nil || !yield(skippedPage{page, mark}) {
					return
				}
				p = &page.after
			}
		}
	}
}

// moveBookmarks passes over the leading pages that have been filtered, and reports whether the skip can go on.
func (k *skip) moveBookmarks() bool {
	for len(k.pending) > 0 && k.pending[0].filtered.Load() {
		page := k.pending[0]
		if len(page.candidates) > 0 || !page.isSound() {
			return false
		}
		page.of.pager = page.after
		k.pending = slices.Delete(k.pending, 0, 1)
	}
	return true
}
