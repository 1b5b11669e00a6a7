package bolt

import "github.com/histstore/histstore/store/bolt/internal/pages"

// This file has the two hints by which a commit keeps pages well filled. Neither
// changes what is stored.

// isStranded reports whether the key at the cursor, which follows new keys, is a
// conversation's and begins a page.
//
// An append adds turns and rewrites the header, which is the key after them. Once a
// page has split just before the header, every later append would write two pages.
// A deletion makes bbolt merge a small page into its neighbour, so a stranded key
// is deleted before it is put.
func isStranded(at *pages.Cursor, key []byte) bool {
	isIndex := key[0] == 0
	return at.Leaf().Index() == 0 && !isIndex
}

// A splitForecast foresees which pages a commit will split, to choose how full
// bbolt leaves them.
//
// Most keys go after their conversation's last, so a leaf is best left full. But bbolt
// has one setting for all pages, and a branch is shared by many conversations. If it is
// left full, each later split makes a tiny page, and each commit has more pages to write.
type splitForecast struct {
	pageSize  int
	added     map[uint64]int // bytes, by page
	newLeaves int
	fanOut    int // of the largest branch that splits
}

func newSplitForecast(pageSize int) splitForecast {
	return splitForecast{pageSize: pageSize, added: map[uint64]int{}}
}

// add notes a change of a new key, whose place the cursor is at.
func (f *splitForecast) add(at *pages.Cursor, c *change) {
	if c.deletes() {
		return
	}
	size := pages.EntrySize(c.key, c.stored)
	path := at.Path()
	leafLevel := len(path) - 1
	for level := leafLevel; level >= 0; level-- {
		page := &path[level]
		before := page.Size() + f.added[page.ID()]
		f.added[page.ID()] += size
		splits := (before+size)/f.pageSize - before/f.pageSize
		if splits == 0 {
			return
		}
		if level == leafLevel {
			f.newLeaves += splits
		} else {
			f.fanOut = max(f.fanOut, page.Count())
		}
		size = splits * pages.EntrySize(c.key, nil) // each new page adds a key to its parent
	}
}

// The values of bbolt's FillPercent.
const (
	fillFull = 1
	// With more than half, the second page is so small that a deletion merges it into a neighbour.
	fillHalf = 0.5
)

// fillPercent returns the setting for the commit. Halving a branch also halves the
// new leaves, which pays only if they are few beside the tiny pages that it avoids.
func (f *splitForecast) fillPercent() float64 {
	if f.newLeaves < f.fanOut/8 {
		return fillHalf
	}
	return fillFull
}
