package migrations

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/importer"
	"github.com/histstore/histstore/store/memory"
)

// progressInterval is how often progress is reported while a batch is being read.
const progressInterval = 100 * time.Millisecond

// A migration stores what is read, keeps the summary, and calls the caller's functions.
type migration struct {
	Options
	history      *history.History
	summary      Summary
	firstFailure *Problem
	bytesRead    atomic.Int64 // The reading goroutine adds to it.
	bytesTotal   int64
}

func newMigration(h *history.History, opts Options) (*migration, error) {
	if h == nil && !opts.DryRun {
		return nil, errors.New("there is no history to migrate to")
	}
	if h == nil {
		h = history.New(memory.New())
	}
	return &migration{Options: opts, history: h}, checkSource(opts.From)
}

// A readFunc reads all the input, and emits its events until emit returns false.
type readFunc func(ctx context.Context, emit func(event) bool)

// run commits one batch while the next is read. It does not wait for the reader to
// end, as that may be blocked on standard input.
func (m *migration) run(ctx context.Context, read readFunc) (Summary, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	batches := make(chan importer.Batch)
	go m.readBatches(ctx, read, batches)

	tick := time.NewTicker(progressInterval)
	defer tick.Stop()
	for more := true; more && ctx.Err() == nil; {
		var batch importer.Batch
		select {
		case batch, more = <-batches:
		case <-tick.C:
		case <-ctx.Done():
		}
		if err := batch.Commit(ctx, m.history, m.DryRun); err != nil {
			return m.summary, err
		}
		if m.Progress != nil {
			m.Progress(m.bytesRead.Load(), m.bytesTotal)
		}
	}
	if ctx.Err() == nil && m.firstFailure != nil {
		return m.summary, fmt.Errorf("%w: %w", ErrIncomplete, m.firstFailure)
	}
	return m.summary, ctx.Err()
}

// readBatches sends the input to out, and closes it.
func (m *migration) readBatches(ctx context.Context, read readFunc, out chan<- importer.Batch) {
	defer close(out)
	batcher := importer.Batcher{Send: func(b importer.Batch) error {
		select {
		case out <- b:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}}
	read(ctx, func(e event) bool { return batcher.Add(m.item(ctx, e)) == nil })
	_ = batcher.Flush() // It fails only if ctx has ended, which run sees for itself.
}

// item puts any event in a batch, so that all are reported in the order of the input.
func (m *migration) item(ctx context.Context, e event) importer.Item {
	item := importer.Item{Done: func(result history.Imported) error { return m.report(ctx, e, result) }}
	if e.found != nil {
		item.Conversation = &e.found.Conversation
		item.Branch = e.found.branch
		item.Size = e.found.size
	}
	return item
}

// report handles an event whose batch is committed.
func (m *migration) report(ctx context.Context, e event, result history.Imported) error {
	switch {
	case e.found != nil:
		return m.reportConversation(ctx, e.found, result)
	case e.failure != nil:
		m.fail(e.failure)
	case e.warning != nil && m.Warn != nil:
		m.Warn(e.warning)
	case e.end != nil:
		m.summary.countFile(e.end.skipped)
	}
	return nil
}

func (m *migration) reportConversation(ctx context.Context, c *found, result history.Imported) error {
	if result.Err != nil {
		m.fail(&Problem{File: c.file, Line: c.line, Err: result.Err})
		return nil
	}
	if err := m.addLabels(ctx, c, result); err != nil {
		m.fail(&Problem{File: c.file, Line: c.line, Err: err})
	}
	m.summary.countConversation(result.Turns)
	if m.Stored != nil {
		m.Stored(Stored{ID: result.ID, File: c.file, Parent: c.Parent, SubAgent: c.SubAgent, Turns: len(result.Turns), Added: result.Added})
	}
	if m.Map == nil {
		return nil
	}
	for _, t := range result.Turns {
		for _, call := range t.Calls() {
			mapping := Mapping{Conversation: result.ID, Seq: t.Seq, Tool: call.Name, OldID: call.RawID, NewID: call.ID}
			if err := m.Map(mapping); err != nil {
				return err
			}
		}
	}
	return nil
}

// addLabels gives a log's conversation the title and the metadata that an earlier release did not read.
// It does so once, so that a title which the user clears stays clear.
func (m *migration) addLabels(ctx context.Context, c *found, result history.Imported) error {
	if m.DryRun || result.Created || !c.branch || c.Metadata[toolKey] == "" {
		return nil
	}
	conversation := m.history.Conversation(result.ID)
	stored, err := conversation.Info(ctx)
	if err != nil || stored.Metadata[toolKey] != "" {
		return err
	}
	change := history.LabelChange{Title: new(cmp.Or(stored.Title, c.Title))}
	setMetadata(&change.Metadata, toolKey, c.Metadata[toolKey])
	setMetadata(&change.Metadata, directoryKey, cmp.Or(stored.Metadata[directoryKey], c.Metadata[directoryKey]))
	return conversation.Label(ctx, change)
}

func (m *migration) fail(p *Problem) {
	m.summary.Failed++
	if m.firstFailure == nil {
		m.firstFailure = p
	}
	if m.Fail != nil {
		m.Fail(p)
	}
}
