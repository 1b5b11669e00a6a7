package history

import "slices"

// A summary is stored after the turns that it keeps, so an edit of one of those begins a branch without it.
// That branch borrows the summary. This follows from the turns alone, and from no later one than the
// branch's end, so nothing is stored for it, and it holds in a fork, in a dump and in version 1.

// A loan is a summary on another branch.
type loan struct {
	summary  int // its seq, or zero for none
	replaced int // the seq of the last turn that it replaces
}

// borrowSummary returns the newest summary that the branch which ends at seq can borrow. own is its latest, or zero.
func (s *snapshot) borrowSummary(seq, own int) (best loan, err error) {
	shape, err := s.tree()
	if err != nil {
		return best, err
	}
	l := borrower{snapshot: s, shape: shape, branch: shape.branch(seq), own: own}
	if len(l.branch) == 0 {
		return best, nil
	}
	lastFork := l.branch[len(l.branch)-1].first
	tried := map[int]bool{}
	// Each summary is on the branch of some turn that was the newest when a fork was made.
	for _, f := range slices.Backward(shape.forks) {
		if f.seq > lastFork {
			continue
		}
		for at := f.seq - 1; at > max(own, best.summary); {
			link, err := s.link(at)
			if err != nil {
				return best, err
			}
			if link.Summary <= max(own, best.summary) || tried[link.Summary] {
				break
			}
			tried[link.Summary] = true
			replaced, err := l.lastReplaced(link.Summary)
			if err != nil {
				return best, err
			}
			if replaced > 0 {
				best = loan{link.Summary, replaced}
			}
			at = shape.parent(link.Summary)
		}
	}
	return best, nil
}

// A borrower is a branch that looks for a summary.
type borrower struct {
	*snapshot
	shape  tree
	branch []span
	own    int
}

// lastReplaced returns the seq of the last turn that a summary replaces, or zero if the branch cannot borrow it.
func (l *borrower) lastReplaced(seq int) (int, error) {
	summary, err := l.turnWithoutSetup(seq)
	if err != nil {
		return 0, err
	}
	theirs := l.shape.branch(seq)
	replaced := 0
	for _, p := range theirs {
		if p.first < summary.KeepFrom {
			replaced = min(p.last, summary.KeepFrom-1)
		}
	}
	isRival := l.own > 0 && !onBranch(theirs, l.own)
	if isRival || !onBranch(l.branch, replaced) {
		return 0, nil
	}
	// A branch that another program made is sent as that program sent it.
	since := slices.IndexFunc(l.branch, func(p span) bool { return p.first > seq })
	edit, err := l.turnWithoutSetup(l.branch[since].first)
	if err != nil || edit.Imported {
		return 0, err
	}
	return replaced, nil
}
