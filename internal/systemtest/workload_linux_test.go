//go:build amd64 || arm64

package systemtest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt"
)

func init() { roles["workload"] = runWorkload }

// The workload prints a line for each outcome. It begins with one of these words.
const (
	saidAcknowledged = "acknowledged" // an acknowledgement follows
	saidRefused      = "refused"      // a turn key follows, which is never tried again
	saidInDoubt      = "doubt"        // a turn key follows, which is tried until it is acknowledged
)

// A workload is what the tests of power loss record. Its turns are those of [exchange].
type workload struct {
	file    *bolt.Store
	history *history.History
}

// openWorkload opens the database, both for the recorded run and for the checks afterwards.
func openWorkload(ctx context.Context, path string) (*workload, error) {
	s, err := bolt.Open(path, bolt.Options{})
	if err != nil {
		return nil, err
	}
	h, err := historyIn(ctx, s, path)
	return &workload{file: s, history: h}, err
}

// runWorkload creates a database, and opens and closes it j.Count times.
func runWorkload(ctx context.Context, j job) error {
	ctx = context.WithoutCancel(ctx)
	for life := 0; life < j.Count; {
		w, err := openWorkload(ctx, j.DB)
		if isCleanFailure(err) {
			continue
		}
		if err != nil {
			return err
		}
		if err := errors.Join(w.live(ctx, life), w.history.Close()); err != nil {
			return err
		}
		life++
	}
	return nil
}

// isFailedSync goes by the text, as bbolt does not wrap all its errors.
func isFailedSync(err error) bool {
	return err != nil && strings.Contains(err.Error(), syscall.EIO.Error())
}

// isCleanFailure reports whether err is that of a failed sync, and says that nothing was stored.
func isCleanFailure(err error) bool { return isFailedSync(err) && !errors.Is(err, store.ErrInDoubt) }

// live appends alone, which writes the pages, and in a crowd, which writes the journal.
// In every second life it also compacts the file.
func (w *workload) live(ctx context.Context, life int) error {
	for phase, writers := range []int{1, 32, 1, 32} {
		if life%2 == 1 && phase == 2 {
			if _, _, err := w.file.Compact(ctx); err != nil && !isCleanFailure(err) {
				return err
			}
		}
		var group errgroup.Group
		for writer := range writers {
			chat := w.history.Conversation(fmt.Sprint("chat-", writer%24)) // some writers share one
			group.Go(func() error { return appendSome(ctx, chat, fmt.Sprint(life, "-", phase, "-", writer)) })
		}
		if writers > 1 {
			group.Go(func() error { return appendInConflict(ctx, w.history.Conversation("chat-0")) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return nil
}

const appendsInARow = 3

func appendSome(ctx context.Context, chat *history.Conversation, name string) error {
	for i := range appendsInARow {
		if err := appendUntilCertain(ctx, chat, fmt.Sprint(name, "-", i)); err != nil {
			return err
		}
	}
	return nil
}

// appendUntilCertain appends an exchange, and again for as long as it is in doubt.
//
// The system's cache keeps what a failed sync did not write. So until the power fails,
// an append that is rightly in doubt is stored, and the next try finds it. The
// exception is the first, which can share the doubt of an encrypted database's key.
func appendUntilCertain(ctx context.Context, chat *history.Conversation, key string) error {
	for doubted := false; ; {
		done, err := chat.Append(ctx, exchange(key)...)
		switch {
		case err == nil && done.Duplicate && !doubted:
			return fmt.Errorf("%s was stored, and not in doubt", key)
		case err == nil && doubted && !done.Duplicate && done.Turns[0].Seq > 1:
			return fmt.Errorf("%s was in doubt, and not stored", key)
		case err == nil:
			fmt.Println(saidAcknowledged, ackOf(chat.ID(), done.Turns[0]))
			return nil
		case !isFailedSync(err):
			return err
		case errors.Is(err, store.ErrInDoubt):
			fmt.Println(saidInDoubt, key)
			doubted = true
		case !doubted:
			fmt.Println(saidRefused, key)
			return nil
		}
	}
}

// appendInConflict makes appends that fail by themselves, and so are never in doubt.
func appendInConflict(ctx context.Context, chat *history.Conversation) error {
	never := history.AppendOptions{IfHead: &history.Head{Seq: 1 << 30}}
	for range appendsInARow {
		_, err := chat.AppendWith(ctx, never, canonical.User("Too late."))
		if err == nil || errors.Is(err, store.ErrInDoubt) {
			return fmt.Errorf("an append in conflict gave %v", err) //nolint:errorlint // it may be nil
		}
	}
	return nil
}
