package server

import (
	"maps"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
)

func (c *apiCall) deleteItem() error { return c.changeItems(c.branchWithoutItem) }

// branchWithoutItem begins a branch at the item's turn, with copies of all that stays. A stored turn never changes.
func (c *apiCall) branchWithoutItem(chat *history.Conversation, at tip) error {
	it, err := c.liveItem(chat, at, c.r.PathValue("item"))
	if err != nil {
		return err
	}
	later, err := collect(chat.Turns(c.ctx, history.TurnsOptions{After: it.turn.Seq, Before: at.last.Seq + 1}))
	if err != nil {
		return err
	}
	info, err := chat.Info(c.ctx)
	if err != nil {
		return err
	}
	if rest, hasItems := it.turnWithout(); hasItems {
		later = slices.Insert(later, 0, rest)
	}
	copies := copiesOf(later, it.turn.Seq, info.Turns+1)
	if len(copies) == 0 {
		copies = []canonical.Turn{emptyTurn()}
	}
	if _, err := chat.AppendWith(c.ctx, history.AppendOptions{Replace: it.turn.Seq, IfHead: &at.head}, copies...); err != nil {
		return err
	}
	return c.replyConversation(chat)
}

// emptyTurn ends a branch from which the last turn was deleted, until the next write takes its place.
// A rewind would not do: it cannot go before the first turn, or notice another replica's write.
func emptyTurn() canonical.Turn {
	t := canonical.Turn{Role: canonical.RoleTool}
	setMark(&t, inputKey, inputMark{Turns: 1})
	return t
}

// turnWithout returns the item's turn less the item, and whether that has any left.
func (it item) turnWithout() (_ canonical.Turn, hasItems bool) {
	t := *it.turn
	t.Blocks = nil
	movedTo := map[int]int{}
	for i, b := range it.turn.Blocks {
		if it.isCarrier() {
			b.Signature = ""
		}
		if !slices.Contains(it.Blocks, i) {
			movedTo[i] = len(t.Blocks)
			t.Blocks = append(t.Blocks, b)
		}
	}
	mark := copyMark{Key: identityOf(&t).Key}
	for _, other := range itemsOf("", it.turn) {
		if other.itemName == it.itemName {
			continue
		}
		for i, place := range other.Blocks {
			other.Blocks[i] = movedTo[place]
		}
		mark.Items = append(mark.Items, other.itemPlace)
	}
	setMark(&t, copyKey, mark)
	return t, len(mark.Items) > 0
}

// copiesOf returns stored turns, from the seq from on, as they can be stored again from the seq to on.
func copiesOf(turns []canonical.Turn, from, to int) []canonical.Turn {
	copies := make([]canonical.Turn, len(turns))
	for i := range turns {
		copies[i] = copyOf(turns[i])
		if keep := turns[i].KeepFrom; keep >= from {
			kept := slices.IndexFunc(turns, func(t canonical.Turn) bool { return t.Seq >= keep })
			copies[i].KeepFrom = 0
			if kept < i {
				copies[i].KeepFrom = to + kept
			}
		}
	}
	return copies
}

// copyOf returns a turn whose items and calls have the ids that clients know, and whose cost is not counted again.
func copyOf(original canonical.Turn) canonical.Turn {
	t := original
	t.Key = ""
	t.Seq = 0
	t.Parent = 0
	t.Usage = canonical.Usage{}
	t.Billing = canonical.Billing{}
	t.Imported = true
	t.Blocks = slices.Clone(t.Blocks)
	for i := range t.Blocks {
		b := &t.Blocks[i]
		if b.Kind == canonical.KindCall || b.Kind == canonical.KindResult {
			b.RawID = callID(&original, b)
			b.ID = ""
		}
	}
	setMark(&t, copyKey, identityOf(&original))
	maps.DeleteFunc(t.Metadata, func(key, _ string) bool { return key == inputKey || key == responseKey })
	return t
}
