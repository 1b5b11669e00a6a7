// Package importer stores many conversations in few commits and bounded memory.
// Importing a file, migrating and rebuilding all go through it.
package importer

import (
	"context"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
)

const (
	// batchBytes is how much input goes into one commit.
	batchBytes = 4 << 20
	// overhead is added for each item, turn and block, so that a batch of tiny ones is bounded too.
	overhead = 256
)

// An Item is a conversation to store, and what to do once it is committed.
type Item struct {
	// Conversation is nil for an item that stores nothing, such as a warning that
	// must be given in its place among the conversations.
	Conversation *canonical.Conversation
	// Branch is [history.ImportOptions.Branch].
	Branch bool
	// Size is roughly how many bytes the conversation holds. Zero means an estimate from its turns.
	Size int
	// Done gets the outcome, whose Err says if the conversation was refused. An error from it ends the batch.
	Done func(history.Imported) error
}

// A Batch is items that share a commit. Its conversations agree in Branch.
type Batch []Item

// Commit stores the conversations, and then calls each item's Done in order.
func (b Batch) Commit(ctx context.Context, h *history.History, dryRun bool) error {
	results, err := b.importAll(ctx, h, dryRun)
	if err != nil {
		return err
	}
	for _, item := range b {
		var result history.Imported
		if item.Conversation != nil {
			result, results = results[0], results[1:]
		}
		if err := item.Done(result); err != nil {
			return err
		}
	}
	return nil
}

func (b Batch) importAll(ctx context.Context, h *history.History, dryRun bool) ([]history.Imported, error) {
	var conversations []canonical.Conversation
	opts := history.ImportOptions{DryRun: dryRun}
	for _, item := range b {
		if item.Conversation != nil {
			conversations = append(conversations, *item.Conversation)
			opts.Branch = item.Branch
		}
	}
	if len(conversations) == 0 {
		return nil, nil
	}
	return h.ImportAll(ctx, conversations, opts)
}

// A Batcher gathers items into batches of a few megabytes.
type Batcher struct {
	// Send gets each batch, and may keep it. Its error comes back from Add or Flush.
	Send func(Batch) error

	batch  Batch
	size   int
	branch bool // of the conversations in batch
}

// Add adds an item, and sends the batch if it is full.
func (b *Batcher) Add(item Item) error {
	if item.Conversation != nil && item.Branch != b.branch {
		if err := b.Flush(); err != nil {
			return err
		}
		b.branch = item.Branch
	}
	b.batch = append(b.batch, item)
	b.size += item.size()
	if b.size < batchBytes {
		return nil
	}
	return b.Flush()
}

// Flush sends the items that are waiting, if there are any.
func (b *Batcher) Flush() error {
	batch := b.batch
	if len(batch) == 0 {
		return nil
	}
	b.batch = nil
	b.size = 0
	return b.Send(batch)
}

func (item Item) size() int {
	if item.Conversation == nil {
		return overhead
	}
	turns := item.Conversation.Turns
	content := item.Size
	if content == 0 {
		content = turnsSize(turns)
	}
	return content + overhead*(1+len(turns))
}

func turnsSize(turns []canonical.Turn) int {
	size := 0
	var counted *canonical.Setup // Turns share their setup until it changes.
	for i := range turns {
		t := &turns[i]
		size += len(t.Wire) + blocksSize(t.Blocks)
		if t.Setup != nil && t.Setup != counted {
			size += setupSize(t.Setup)
			counted = t.Setup
		}
	}
	return size
}

func blocksSize(blocks []canonical.Block) int {
	size := 0
	for i := range blocks {
		b := &blocks[i]
		size += overhead + len(b.Text) + len(b.Arguments) + len(b.Signature) + len(b.Wire.Form) + blocksSize(b.Content)
		if b.Media != nil {
			size += len(b.Media.Data) + len(b.Media.URL)
		}
	}
	return size
}

func setupSize(s *canonical.Setup) int {
	size := len(s.System) + len(s.Settings)
	for _, tool := range s.Tools {
		size += len(tool.Description) + len(tool.Parameters) + len(tool.Wire.Form)
	}
	return size
}
