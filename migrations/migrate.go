package migrations

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"time"

	"github.com/histstore/histstore/history"
)

// Options control a migration. The functions may be nil. They are called one at
// a time, on the caller's goroutine, in the order of the input.
type Options struct {
	// From is one of [Sources]. If it is empty, each file's format is detected.
	From string
	// Columns names the columns of a table, where their own names are not the usual ones.
	Columns Columns
	// DryRun reads and checks everything, and stores nothing. It compares each
	// conversation with what is stored, and with the few megabytes of input around it.
	// So it can miss a conflict between two that lie further apart, or the suffix that
	// one of them would get.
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
	// Message is in any wire format, or in that of a library among the [Sources].
	Message json.RawMessage `json:"message"`
}

// Migrate stores the conversations in the given files, directories and zips. The path
// "-" is standard input. In a dry run h may be nil.
//
// Bad input does not stop the rest: the error then wraps [ErrIncomplete] and the
// first [*Problem]. With any error, the summary counts what was stored.
func Migrate(ctx context.Context, h *history.History, paths []string, opts Options) (Summary, error) {
	m, err := newMigration(h, opts)
	if err != nil {
		return Summary{}, err
	}
	files := listFiles(paths)
	m.bytesTotal = totalSize(files)
	return m.run(ctx, func(ctx context.Context, emit func(event) bool) {
		r := reading{ctx: ctx, from: opts.From, columns: opts.Columns, emit: emit, done: &m.bytesRead, history: m.history}
		r.files(files)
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
		n++
		if err == nil {
			err = errors.Join(ctx.Err(), groups.addRow(n, row))
		}
		if err != nil {
			return Summary{}, &Problem{Line: n, Err: err}
		}
	}
	return m.run(ctx, func(ctx context.Context, emit func(event) bool) {
		in := input{reading: &reading{ctx: ctx, from: opts.From, emit: emit}}
		in.emitGroups(&groups)
	})
}
