package migrations

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"sync/atomic"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/store/memory"
)

// Options control a migration. The functions may be nil. They are called one at
// a time, on the caller's goroutine, in the order of the input.
type Options struct {
	// From is one of [Sources]. If it is empty, each file's format is detected.
	From string
	// DryRun reads and checks everything, and stores nothing. It sees what is
	// stored, but not what it would have stored some megabytes of input earlier: so it
	// can miss a conflict with that, or the suffix that keeps a chat apart from it.
	DryRun bool

	// Progress gets the bytes read so far, of the files as they are on disk.
	// total is zero if it is unknown.
	Progress func(done, total int64)
	// Stored gets each conversation once it is committed.
	Stored func(Stored)
	// Map gets each call of a stored conversation. An error ends the migration.
	Map func(Mapping) error
	// Warn gets what was left out or looks wrong in input that was migrated.
	Warn func(*Problem)
	// Fail gets each file, line or conversation that could not be migrated.
	Fail func(*Problem)
}

// Stored is a conversation that was migrated, or in a dry run would be.
type Stored struct {
	ID     string `json:"id"`
	File   string `json:"file,omitzero"`
	Parent string `json:"parent,omitzero"`
	// SubAgent tells a sub-agent's side chain from a main conversation.
	SubAgent bool `json:"sub_agent,omitzero"`
	Turns    int  `json:"turns"`
	Added    int  `json:"added"` // the turns that were not stored before
}

// Mapping says which id a call had, and which it has now.
type Mapping struct {
	Conversation string `json:"conversation"`
	Seq          int    `json:"turn"`
	Tool         string `json:"tool"`
	OldID        string `json:"old_id"` // empty if it had none
	NewID        string `json:"new_id"`
}

// Row is one message in a team's own table. All but ConversationID and Message may be zero.
type Row struct {
	ConversationID string    `json:"conversation_id"`
	Owner          string    `json:"owner,omitzero"`
	Title          string    `json:"title,omitzero"`
	Key            string    `json:"key,omitzero"` // unique in the conversation
	Time           time.Time `json:"time,omitzero"`
	// Message is in any wire format, or LangChain's or llxprt's.
	Message json.RawMessage `json:"message"`
}

// Migrate stores the conversations in the given files and directories. The path
// "-" is standard input. In a dry run h may be nil.
//
// Bad input does not stop the rest: the error then wraps [ErrIncomplete] and the
// first [*Problem]. With any error, the summary counts what was stored.
func Migrate(ctx context.Context, h *history.History, paths []string, opts Options) (Summary, error) {
	m, err := newMigration(h, opts)
	if err != nil {
		return Summary{}, err
	}
	files := list(paths)
	m.total = totalSize(files)
	return m.run(ctx, func(ctx context.Context, emit func(event) bool) {
		for _, f := range files {
			if !f.read(ctx, opts.From, &m.done, emit) {
				return
			}
		}
	})
}

// MigrateRows is [Migrate] for a table. Conversations may be interleaved; the
// rows of each must be in order. As any of them may go on in the last row, rows
// wait in a temporary file, and an error from rows means that nothing is stored.
func MigrateRows(ctx context.Context, h *history.History, rows iter.Seq2[Row, error], opts Options) (Summary, error) {
	m, err := newMigration(h, opts)
	if err != nil {
		return Summary{}, err
	}
	var groups grouping
	defer groups.close()
	n := 0
	for row, err := range rows {
		if n++; err == nil {
			err = errors.Join(ctx.Err(), groups.addRow(n, row))
		}
		if err != nil {
			return Summary{}, &Problem{Line: n, Err: err}
		}
	}
	return m.run(ctx, func(_ context.Context, emit func(event) bool) {
		in := input{from: opts.From, emit: emit}
		in.emitGroups(&groups)
	})
}

// batchSize is how much input goes into one commit.
const batchSize = 4 << 20

type migration struct {
	Options
	history *history.History
	summary Summary
	first   *Problem // failure
	done    atomic.Int64
	total   int64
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

// run reads the next batch while it commits one.
func (m *migration) run(ctx context.Context, read func(context.Context, func(event) bool)) (Summary, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	batches := make(chan []event)
	go func() {
		defer close(batches)
		b := batcher{out: batches, stop: ctx.Done()}
		read(ctx, b.add)
		b.flush()
	}()

	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()
	for more := true; more && ctx.Err() == nil; {
		var batch []event
		select {
		case batch, more = <-batches:
		case <-tick.C:
		case <-ctx.Done():
		}
		if err := m.commit(ctx, batch); err != nil {
			return m.summary, err
		}
		if m.Progress != nil {
			m.Progress(m.done.Load(), m.total)
		}
	}
	if ctx.Err() == nil && m.first != nil {
		return m.summary, fmt.Errorf("%w: %w", ErrIncomplete, m.first)
	}
	return m.summary, ctx.Err()
}

// A batcher gathers events into batches whose conversations are imported alike.
type batcher struct {
	out    chan<- []event
	stop   <-chan struct{}
	events []event
	size   int
	branch bool
}

func (b *batcher) add(e event) bool {
	if e.found != nil && e.found.branch != b.branch {
		if b.branch = e.found.branch; !b.flush() {
			return false
		}
	}
	const overhead = 256 // so that a batch of tiny events is bounded too
	b.events, b.size = append(b.events, e), b.size+overhead
	if e.found != nil {
		b.size += e.found.size + overhead*len(e.found.Turns)
	}
	return b.size < batchSize || b.flush()
}

func (b *batcher) flush() bool {
	select {
	case b.out <- b.events:
		b.events, b.size = nil, 0
		return true
	case <-b.stop:
		return false
	}
}

func (m *migration) commit(ctx context.Context, batch []event) error {
	results, err := m.store(ctx, batch)
	if err != nil {
		return err
	}
	for _, e := range batch {
		switch {
		case e.found != nil:
			if err := m.stored(e.found, results[0]); err != nil {
				return err
			}
			results = results[1:]
		case e.failure != nil:
			m.fail(e.failure)
		case e.warning != nil && m.Warn != nil:
			m.Warn(e.warning)
		case e.end != nil:
			m.summary.countFile(e.end.skipped)
		}
	}
	return nil
}

func (m *migration) store(ctx context.Context, batch []event) ([]history.Imported, error) {
	var conversations []canonical.Conversation
	opts := history.ImportOptions{DryRun: m.DryRun}
	for _, e := range batch {
		if e.found != nil {
			conversations, opts.Branch = append(conversations, e.found.Conversation), e.found.branch
		}
	}
	if len(conversations) == 0 {
		return nil, nil
	}
	return m.history.ImportAll(ctx, conversations, opts)
}

func (m *migration) stored(c *found, result history.Imported) error {
	if result.Err != nil {
		m.fail(&Problem{c.file, c.line, result.Err})
		return nil
	}
	m.summary.countConversation(result.Turns)
	if m.Stored != nil {
		m.Stored(Stored{ID: result.ID, File: c.file, Parent: c.Parent, SubAgent: c.subAgent, Turns: len(result.Turns), Added: result.Added})
	}
	if m.Map == nil {
		return nil
	}
	for _, t := range result.Turns {
		for _, call := range t.Calls() {
			if err := m.Map(Mapping{result.ID, t.Seq, call.Name, call.RawID, call.ID}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *migration) fail(p *Problem) {
	if m.summary.Failed++; m.first == nil {
		m.first = p
	}
	if m.Fail != nil {
		m.Fail(p)
	}
}
