package history

import (
	"slices"
	"sync"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/record"
)

// A summary is stored after the turns that it keeps, so an edit of one of those begins a branch without it.
// That branch borrows the summary. This follows from the turns alone, and from no later one than the
// branch's end, so nothing is stored for it, and it holds in a fork, in a dump and in version 1.

// A loan is a summary on another branch.
type loan struct {
	summary  int // its seq, or zero for none
	replaced int // the seq of the last turn that it replaces
}

// A borrower is a branch that looks for a summary.
type borrower struct {
	*snapshot
	shape  tree
	branch []span
	own    int // the seq of its latest summary, or zero
	best   loan
	tried  map[int]bool
}

// borrowSummary returns the newest summary that the branch which ends at seq can borrow. own is its latest, or zero.
func (s *snapshot) borrowSummary(shape tree, seq, own int, known *unsummarized) (loan, error) {
	lastFork := shape.runStart(seq).seq
	searched := max(own, known.before(s.header.Born), 1)
	if lastFork <= searched {
		return loan{}, nil
	}
	l := borrower{snapshot: s, shape: shape, branch: shape.branch(seq), own: own, tried: map[int]bool{}}
	for _, f := range slices.Backward(shape.forks) {
		if f.seq > lastFork || f.seq <= searched {
			continue
		}
		// Each summary is on the branch of some turn that was the newest when a fork was made.
		if err := unlessUnreadable(l.search(f.seq - 1)); err != nil {
			return loan{}, err
		}
	}
	if own == 0 && len(l.tried) == 0 {
		known.note(s.header.Born, lastFork)
	}
	return l.best, nil
}

// search tries the summaries of the branch that ends at seq, as long as they are newer than any so far.
func (l *borrower) search(seq int) error {
	newest := max(l.own, l.best.summary)
	for seq > newest {
		link, err := l.link(seq)
		if err != nil || link.Summary <= newest || l.tried[link.Summary] {
			return err
		}
		l.tried[link.Summary] = true
		replaced, err := l.lastReplaced(link.Summary)
		if err != nil {
			return err
		}
		if replaced > 0 {
			l.best = loan{link.Summary, replaced}
			return nil
		}
		seq = l.shape.parent(link.Summary)
	}
	return nil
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
	edit, err := l.firstAfter(seq)
	if err != nil || edit.Imported {
		return 0, err
	}
	// A call that had no result on the summary's branch may have one on this.
	kept, err := l.firstAfter(replaced)
	isOutput := kept.Role == canonical.RoleTool || hasResult(&kept.Turn)
	if err != nil || isOutput && kept.Seq != summary.KeepFrom {
		return 0, err
	}
	return replaced, nil
}

// firstAfter reads the branch's first turn with a higher seq. There must be one.
func (l *borrower) firstAfter(seq int) (record.Turn, error) {
	i := slices.IndexFunc(l.branch, func(p span) bool { return p.last > seq })
	return l.turnWithoutSetup(max(l.branch[i].first, seq+1))
}

// unsummarized spares a conversation with many edits and no summary a read for each of them at every export.
type unsummarized struct {
	mu     sync.Mutex
	byBorn map[uint64]int // a seq before which the conversation has no summary
}

func (u *unsummarized) before(born uint64) int {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.byBorn[born]
}

func (u *unsummarized) note(born uint64, seq int) {
	const maxHeld = 1 << 14 // all are dropped when there are more
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.byBorn == nil || len(u.byBorn) >= maxHeld {
		u.byBorn = map[uint64]int{}
	}
	u.byBorn[born] = seq
}
