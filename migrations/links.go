package migrations

import (
	"errors"
	"fmt"
	"slices"
)

// A link is a line of a log that names the line it follows.
type link struct {
	number       int // of the line
	id, parentID string
	parent       int // an index among the links, or noParent
	// fallback, if not nil, is what it follows if its parent is missing.
	fallback *link
}

const noParent = -1

// mayFollowLostLine reports whether the parent of l may be a line that was lost. It then
// needs a fallback, or one torn line would take all earlier turns out of the export.
func (in *input) mayFollowLostLine(l *link, index map[string]int) bool {
	_, hasParent := index[l.parentID]
	return in.hasLostLine && l.parentID != "" && !hasParent
}

// resolveLinks sets each link's parent, by an index of their ids. It returns the
// indexes in file order, but with each parent before its children. A link whose
// parent is missing and has no fallback, or that closes a cycle, begins a new branch.
func (in *input) resolveLinks(links []*link, index map[string]int) []int {
	for _, l := range links {
		if parent, ok := index[l.parentID]; ok {
			l.parent = parent
			continue
		}
		l.parent = noParent
		switch {
		case l.parentID == "":
		case l.fallback != nil:
			l.parent = index[l.fallback.id]
			in.warn(l.number, fmt.Errorf("its parent %.80q is missing, so it follows line %d", l.parentID, l.fallback.number))
		default:
			in.warn(l.number, fmt.Errorf("its parent %.80q is missing, so its branch begins here", l.parentID))
		}
	}
	return in.parentsFirst(links)
}

// parentsFirst walks up from each link until it meets one that is in the order
// already. A walk that meets itself has found a cycle, and cuts it.
func (in *input) parentsFirst(links []*link) []int {
	order := make([]int, 0, len(links))
	reachedBy := make([]int, len(links)) // the number of a walk, or zero
	for first := range links {
		walk := first + 1
		start := len(order)
		for i := first; i != noParent && reachedBy[i] == 0; i = links[i].parent {
			reachedBy[i] = walk
			order = append(order, i)
			if l := links[i]; l.parent != noParent && reachedBy[l.parent] == walk {
				in.warn(l.number, errors.New("its parents form a cycle, so its branch begins here"))
				l.parent = noParent
			}
		}
		slices.Reverse(order[start:])
	}
	return order
}
