package stream

import "github.com/histstore/histstore/internal/jsonx"

// blocks finds the items of a list by the index that a stream gives them.
type blocks struct {
	list    *node
	byIndex map[int]*block
	order   []*block
}

type block struct {
	*node
	closed bool // its last event has come
	spoken bool // deltas have come for it
}

func newBlocks(list *node) blocks {
	return blocks{list: list.set(emptyList), byIndex: map[int]*block{}}
}

// start adds a block, which takes over the index.
func (b *blocks) start(index int, v *jsonx.Value) *block {
	item := &block{node: b.list.push(v)}
	b.byIndex[index], b.order = item, append(b.order, item)
	return item
}

func (b *blocks) get(index int) *block {
	if item := b.byIndex[index]; item != nil {
		return item
	}
	return b.start(index, emptyObject)
}

func (b *blocks) close(index int) {
	if item := b.byIndex[index]; item != nil {
		item.closed = true
	}
}

// finished reports whether the i-th block is complete. Providers also close the one that a token limit cut.
func (b *blocks) finished(i int, stopReason string) bool {
	limited := stopReason == "max_tokens" || stopReason == "model_context_window_exceeded"
	return b.order[i].closed && (!limited || i < len(b.order)-1)
}
