package history

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/errkind"
	"github.com/histstore/histstore/internal/record"
)

// A sub-agent is found by its id, which is its parent's, "/agent-" and a name.
// One that a log has named otherwise gets an entry in an index.

const subAgentInfix = "/agent-"

func subAgentPrefix(parent string) string { return parent + subAgentInfix }

// SubAgents returns the conversations that work for this one, at any depth: oldest first, and each
// before its own. It reads no turns. Those that cannot be read are named in the error, and the rest returned.
func (c *Conversation) SubAgents(ctx context.Context) ([]Info, error) {
	var family []subAgent
	err := c.view(ctx, func(s *snapshot) (err error) {
		family, err = c.h.subAgents(s.tx, c.id)
		return err
	})
	if err != nil {
		return nil, err
	}
	return readable(family)
}

// A subAgent is a member of a family.
type subAgent struct {
	info Info  // with an error, only its ID
	err  error // of reading its header
}

// readable returns the members that could be read, and the errors of the others.
func readable(family []subAgent) (infos []Info, err error) {
	for _, sub := range family {
		if sub.err == nil {
			infos = append(infos, sub.info)
		}
		err = errors.Join(err, sub.err)
	}
	return infos, err
}

func idsOf(family []subAgent) (ids []string) {
	for _, sub := range family {
		ids = append(ids, sub.info.ID)
	}
	return ids
}

// subAgents returns those of a conversation that the handle sees, in the order of [Conversation.SubAgents].
func (h *History) subAgents(t *tx, id string) (family []subAgent, err error) {
	seen := map[string]bool{id: true} // imported parents can form a loop
	var addChildren func(parent string) error
	addChildren = func(parent string) error {
		children, err := h.children(t, parent)
		for _, child := range children {
			if seen[child.info.ID] {
				continue
			}
			seen[child.info.ID] = true
			family = append(family, child)
			if err := addChildren(child.info.ID); err != nil {
				return err
			}
		}
		return err
	}
	err = addChildren(id)
	return family, err
}

// children returns the sub-agents whose nearest ancestor has that id. One that cannot be read counts by its id alone.
func (h *History) children(t *tx, parent string) ([]subAgent, error) {
	ids, err := t.possibleChildren(parent)
	if err != nil {
		return nil, err
	}
	var children []subAgent
	for _, id := range ids {
		s, err := h.Conversation(id).openExisting(t)
		var ancestor *snapshot
		if err == nil {
			ancestor, err = h.nearestAncestor(s)
		}
		switch {
		case errors.Is(err, ErrNotFound): // it is another owner's
		case errkind.IsUnreadable(err):
			children = append(children, subAgent{info: Info{ID: id}, err: t.classify(err)})
		case err != nil:
			return nil, err
		case ancestor != nil && ancestor.id == parent:
			children = append(children, subAgent{info: s.info()})
		}
	}
	slices.SortStableFunc(children, func(a, b subAgent) int { return a.info.Created.Compare(b.info.Created) })
	return children, nil
}

// nearestAncestor returns a sub-agent's parent, or if that is gone, the next above it that its id names.
// It is nil if the handle sees none, and has no header if it cannot be read.
func (h *History) nearestAncestor(s *snapshot) (*snapshot, error) {
	if !s.lineage().SubAgent {
		return nil, nil
	}
	for id := s.header.Parent; checkName("parent", id) == nil; id = id[:max(strings.LastIndex(id, subAgentInfix), 0)] {
		ancestor, err := h.Conversation(id).openExisting(s.tx)
		switch {
		case errors.Is(err, ErrNotFound):
		case errkind.IsUnreadable(err):
			return &snapshot{tx: s.tx, id: id}, nil
		case err != nil:
			return nil, err
		case !s.outlived(ancestor):
			return ancestor, nil
		}
	}
	return nil, nil
}

// outlived reports whether a sub-agent was started by a deleted conversation, whose id another has taken.
func (s *snapshot) outlived(other *snapshot) bool {
	return s.header.Lineage.Call != "" && s.header.Created.Before(other.header.Created)
}

func (t *tx) possibleChildren(parent string) (ids []string, err error) {
	named := record.Under(record.CatalogKey(subAgentPrefix(parent)))
	err = t.each(named, func(key, _ []byte) { ids = append(ids, record.IndexedID(key)) })
	if err != nil {
		return nil, err
	}
	indexed := record.SubAgents(parent)
	err = t.each(indexed, func(key, _ []byte) { ids = append(ids, string(key[len(indexed.From):])) })
	return ids, err
}

// lineage also knows a sub-agent by its id, as earlier releases did not mark one, and version 1 cannot.
func (s *snapshot) lineage() canonical.Lineage {
	lineage := s.header.Lineage
	isFork := lineage.Copied > 0
	if !isFork && s.isNamedAsSubAgent() {
		lineage.SubAgent = true
	}
	return lineage
}

func (s *snapshot) isNamedAsSubAgent() bool {
	return s.header.Parent != "" && strings.HasPrefix(s.id, subAgentPrefix(s.header.Parent))
}

// subAgentKey returns the conversation's key in the index of sub-agents, or nil if it needs none.
func (s *snapshot) subAgentKey() []byte {
	canHaveParent := checkName("parent", s.header.Parent) == nil
	if !s.header.Lineage.SubAgent || !canHaveParent || s.isNamedAsSubAgent() {
		return nil
	}
	return record.SubAgentKey(s.header.Parent, s.id)
}

// addLineage gives the conversation what it lacks of a lineage. Version 1 has no room for one.
func (w *writer) addLineage(given canonical.Lineage) error {
	old := w.header.Lineage
	lineage := canonical.Lineage{
		SubAgent: old.SubAgent || given.SubAgent,
		Call:     cmp.Or(old.Call, given.Call),
		Copied:   cmp.Or(old.Copied, given.Copied),
		Source:   cmp.Or(old.Source, given.Source),
	}
	if lineage == old {
		return nil
	}
	version, err := w.version()
	if err != nil || version == record.Version1 {
		return err
	}
	w.header.Lineage = lineage
	w.dirty = true
	if key := w.subAgentKey(); key != nil {
		w.putEmpty(key)
		w.putEmpty(record.ClaimKey(w.id, key))
	}
	return nil
}
