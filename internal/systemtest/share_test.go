package systemtest

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/pgtest"
)

const (
	processes = 4
	sharedID  = "shared"
)

func onEachBackEnd(t *testing.T, test func(t *testing.T, db string)) {
	t.Run("bbolt", func(t *testing.T) { test(t, newPath(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, pgtest.URL(t)) })
}

// startFour runs a job in four processes at once.
func startFour(t *testing.T, j job) []*child {
	jobs := make([]job, processes)
	for i := range jobs {
		j.Name = fmt.Sprint("process", i)
		jobs[i] = j
	}
	return startAll(t, jobs...)
}

// repeat calls step on the shared conversation, j.Count times, or with
// a count of zero until ctx ends. Each call has a turn key of its own.
func repeat(ctx context.Context, j job, step func(chat *history.Conversation, key string) error) error {
	h, err := connect(ctx, j.DB)
	for i := 0; err == nil && ctx.Err() == nil && (i < j.Count || j.Count == 0); i++ {
		err = step(h.Conversation(sharedID), fmt.Sprint(j.Name, "-", i))
	}
	if err != nil {
		return err
	}
	return h.Close()
}

func appendShared(ctx context.Context, j job) error {
	return repeat(ctx, j, func(chat *history.Conversation, key string) error {
		ack, err := appendExchange(context.WithoutCancel(ctx), chat, key)
		if err == nil {
			fmt.Println(ack)
		}
		return err
	})
}

// awaitEach returns once every child has got further.
func awaitEach(children []*child, acks int) {
	for _, c := range children {
		c.await(len(c.lines) + acks)
	}
}

// wantAllAcknowledged stops the children. Exactly what they acknowledged must be stored.
func wantAllAcknowledged(t *testing.T, db string, children []*child) {
	var acks []string
	for _, c := range children {
		acks = append(acks, c.stop()...)
	}
	h := open(t, db)
	wantVerified(t, h)
	if stored := wantExchanges(t, h, acks); stored != len(acks) {
		t.Errorf("%d exchanges are stored, and %d were acknowledged", stored, len(acks))
	}
	t.Logf("%d exchanges", len(acks))
}

func TestFourProcessesAppend(t *testing.T) {
	onEachBackEnd(t, func(t *testing.T, db string) {
		children := startFour(t, job{Role: "share", DB: db})
		// None stops by itself, so each gets this far only if the others let it.
		awaitEach(children, 25)
		wantAllAcknowledged(t, db, children)
	})
}

// countUp appends the number after the last one, and prints each conflict.
func countUp(ctx context.Context, j job) error {
	return repeat(ctx, j, func(chat *history.Conversation, _ string) error {
		for {
			info, err := chat.Info(ctx)
			if err != nil {
				return err
			}
			time.Sleep(5 * time.Millisecond) // as if waiting for a model
			next := canonical.User(strconv.Itoa(info.Head.Seq + 1))
			_, err = chat.AppendWith(ctx, history.AppendOptions{IfHead: &info.Head}, next)
			if _, conflict := errors.AsType[*history.ConflictError](err); !conflict {
				return err
			}
			fmt.Println("conflict")
		}
	})
}

func TestIfHeadAcrossProcesses(t *testing.T) {
	const each = 15
	onEachBackEnd(t, func(t *testing.T, db string) {
		chat := open(t, db).Conversation(sharedID)
		_, err := chat.Append(t.Context(), canonical.User("1"))
		must(t, err)
		conflicts := 0
		for _, c := range startFour(t, job{Role: "count", DB: db, Count: each}) {
			conflicts += len(c.wait())
		}
		whole, err := chat.Dump(t.Context())
		must(t, err)
		if len(whole.Turns) != 1+processes*each || conflicts == 0 {
			t.Errorf("got %d turns after %d conflicts, want %d after some", len(whole.Turns), conflicts, 1+processes*each)
		}
		for i, turn := range whole.Turns {
			if turn.Text() != strconv.Itoa(i+1) {
				t.Fatalf("turn %d was written for place %s", i+1, turn.Text())
			}
		}
		t.Logf("%d conflicts", conflicts)
	})
}

// appendWithRetries tries each exchange until it is acknowledged.
func appendWithRetries(ctx context.Context, j job) error {
	return repeat(ctx, j, func(chat *history.Conversation, key string) (err error) {
		patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		for mark := ""; patience.Err() == nil; mark = retried {
			var ack string
			ack, err = appendExchange(patience, chat, key)
			if err == nil {
				fmt.Println(ack + mark)
				break
			}
			time.Sleep(20 * time.Millisecond)
		}
		return err
	})
}

const retried = " retried"

func TestPostgresRestart(t *testing.T) {
	server := pgtest.NewServer(t)
	children := startFour(t, job{Role: "retry", DB: server.URL})
	for range 2 {
		awaitEach(children, 10)
		server.Restart(t)
	}
	awaitEach(children, 10)
	for _, c := range children {
		retries := 0
		for i, ack := range c.acks {
			c.acks[i] = strings.TrimSuffix(ack, retried)
			if c.acks[i] != ack {
				retries++
			}
		}
		if retries == 0 {
			t.Error("a process never noticed the restarts")
		}
	}
	wantAllAcknowledged(t, server.URL, children)

	// A restart only sometimes falls between a commit and its answer, so act that case out too.
	chat := open(t, server.URL).Conversation(sharedID)
	if done, err := chat.Append(t.Context(), exchange("process0-0")...); !done.Duplicate {
		t.Errorf("an append from before the restarts is no duplicate: %v", err)
	}
}
