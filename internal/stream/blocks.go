package stream

import (
	"github.com/histstore/histstore/internal/events"
	"github.com/histstore/histstore/internal/jsonx"
)

// Blocks finds the items of a list by the index that a stream gives them.
type Blocks struct {
	List    *Node
	Order   []*Block
	byIndex map[int]*Block
}

// Block is an item of such a list.
type Block struct {
	*Node
	Closed bool          // its last event has come
	Live   *events.Block // nil until its events have begun
}

// Close notes that the block's last event has come.
func (b *Block) Close() {
	b.Closed = true
	b.Live.End()
}

// NewBlocks makes list an empty one, to add blocks to.
func NewBlocks(list *Node) Blocks {
	return Blocks{List: list.Set(EmptyList), byIndex: map[int]*Block{}}
}

// Start adds a block, which takes over the index.
func (b *Blocks) Start(index int, v *jsonx.Value) *Block {
	item := &Block{Node: b.List.Push(v)}
	b.byIndex[index] = item
	b.Order = append(b.Order, item)
	return item
}

// Get returns the block with that index, and starts one if there is none.
func (b *Blocks) Get(index int) *Block {
	if item := b.byIndex[index]; item != nil {
		return item
	}
	return b.Start(index, EmptyObject)
}

// Close notes that the last event of a block has come.
func (b *Blocks) Close(index int) {
	if item := b.byIndex[index]; item != nil {
		item.Close()
	}
}

// CloseAll is for the end of an answer, as some servers close no block.
func (b *Blocks) CloseAll() {
	for _, item := range b.Order {
		item.Closed = true
	}
}

// Finished reports whether the i-th block is complete. Where the answer ran out of
// tokens the last one is not, although providers close it.
func (b *Blocks) Finished(i int, ranOut bool) bool {
	cut := ranOut && i == len(b.Order)-1
	return b.Order[i].Closed && !cut
}
