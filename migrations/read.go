package migrations

import (
	"context"
	"io"
	"iter"
	"sync/atomic"

	"github.com/histstore/histstore/canonical"
)

// ReadOptions control [Read].
type ReadOptions struct {
	// From is one of [Sources]. If it is empty, the format is detected.
	From string
	// Columns names the columns of a table, where their own names are not the usual ones.
	Columns Columns
	// Warn, if not nil, gets what was left out or looks wrong.
	Warn func(*Problem)
}

// Read yields the conversations of a file in any of the [Sources], and stores
// nothing. A log's main conversation comes before those of its sub-agents, which
// name it as their Parent. name is the file's, for messages. A zip can be read only
// if r is also an [io.ReaderAt] and an [io.Seeker], as an open file is.
//
// Each error is a [*Problem], and more conversations may follow it. A file with
// no conversation gives an error; one whose format cannot be told, an error that
// wraps provider.ErrUndetected.
func Read(r io.Reader, name string, opts ReadOptions) iter.Seq2[canonical.Conversation, error] {
	return func(yield func(canonical.Conversation, error) bool) {
		emit := func(e event) bool {
			switch {
			case e.found != nil:
				return yield(e.found.Conversation, nil)
			case e.failure != nil:
				return yield(canonical.Conversation{}, e.failure)
			case e.warning != nil && opts.Warn != nil:
				opts.Warn(e.warning)
			}
			return true
		}
		whole := reading{ctx: context.Background(), from: opts.From, columns: opts.Columns, emit: emit, done: new(atomic.Int64)}
		in := input{reading: &whole, name: name}
		err := checkSource(opts.From)
		if err == nil {
			err = in.read(r)
		}
		if err != nil {
			in.fail(0, err)
		}
	}
}
