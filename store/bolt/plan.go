package bolt

import (
	"github.com/histstore/histstore/internal/checksum"
	"github.com/histstore/histstore/store/bolt/internal/pages"
)

// A planner turns changes into a batch. It looks up the place of each change once,
// and shows it to the check for damage and to the hints for filling pages.
type planner struct {
	snapshot *snapshot
	checker  pages.Checker
	splits   splitForecast
}

func newPlanner(s *snapshot) *planner {
	return &planner{snapshot: s, splits: newSplitForecast(int(s.Meta.PageSize))}
}

// plan returns the batch that writes cs, and leaves the journal after.
func (s *snapshot) plan(cs changes, after journal) (batch, error) {
	p := newPlanner(s)
	if err := p.add(cs); err != nil {
		return batch{}, err
	}
	return p.finish(cs, after)
}

// add checks the pages that cs will rewrite, and sets the changes' deleteFirst.
// Its error names the conversation of the change that met damage.
func (p *planner) add(cs changes) error {
	at := p.snapshot.Cursor()
	afterNewKey := false // the change before this one is of a key that the pages lack
	for i := range cs {
		c := &cs[i]
		if afterNewKey && at.IsAbove(c.key) {
			// It goes between the same two keys, whose pages are checked already.
			p.splits.add(at, c)
			continue
		}
		found, err := at.Locate(c.key)
		if err != nil {
			return damageAt(c.key, err)
		}
		c.deleteFirst = afterNewKey && found && isStranded(at, c.key)
		afterNewKey = !found
		if !found {
			p.splits.add(at, c)
		}
		if found && (c.deletes() || c.deleteFirst) {
			err = p.checker.CheckDelete(at)
		} else {
			err = p.checker.CheckPut(at)
		}
		if err != nil {
			return damageAt(c.key, err)
		}
	}
	return nil
}

// finish returns the batch that writes cs, all of which have been given to add.
func (p *planner) finish(cs changes, after journal) (batch, error) {
	b := batch{changes: cs, fillPercent: p.splits.fillPercent(), journal: after}
	return b, p.checker.CheckLinks()
}

func damageAt(key []byte, err error) error {
	return pages.InConversation(err, checksum.Conversation(key))
}
