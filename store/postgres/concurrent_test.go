package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/histstore/histstore/internal/pgtest"
	"github.com/histstore/histstore/store"
)

// appendTurn appends as package history does: once for each key, at the seq
// after the one in the header.
func appendTurn(id, key string) func(store.Reader) ([]store.Entry, error) {
	return func(r store.Reader) ([]store.Entry, error) {
		header, err := r.Get([]byte(id + "\x00z"))
		if err != nil {
			return nil, err
		}
		if stored, err := r.Get([]byte(id + "\x00k" + key)); err != nil || stored != nil {
			return nil, err
		}
		last, _ := strconv.Atoi(string(header)) // absent is zero
		seq := fmt.Sprintf("%06d", last+1)
		return []store.Entry{set(id+"\x00t"+seq, key), set(id+"\x00k"+key, seq), set(id+"\x00z", seq)}, nil
	}
}

// wantTurns checks for n turns with n keys, and no gap.
func wantTurns(t *testing.T, s store.Store, id string, n int) {
	t.Helper()
	turns := values(t, s, store.Range{From: []byte(id + "\x00t"), To: []byte(id + "\x00u")})
	header := values(t, s, store.Range{From: []byte(id + "\x00z"), To: []byte(id + "\x01")})
	distinct := len(slices.Compact(slices.Sorted(slices.Values(turns))))
	if len(turns) != n || distinct != n || !slices.Equal(header, []string{fmt.Sprintf("%06d", n)}) {
		t.Errorf("%s has %d turns with %d keys and the header %q, want %d", id, len(turns), distinct, header, n)
	}
}

func TestProcessesShareAConversation(t *testing.T) {
	const processes, writers, appends = 4, 4, 30
	if url := os.Getenv("CHILD_URL"); url != "" {
		s := open(t, url)
		var wg sync.WaitGroup
		for w := range writers {
			wg.Go(func() {
				for i := range appends {
					scope := "c"
					if w == 0 && i%5 == 0 {
						scope = store.All
					}
					if err := s.Update(t.Context(), scope, appendTurn("c", fmt.Sprint(os.Getpid(), w, i))); err != nil {
						t.Error(err)
					}
				}
			})
		}
		wg.Wait()
		return
	}
	url := pgtest.URL(t)
	var wg sync.WaitGroup
	for range processes {
		wg.Go(func() {
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
			child.Env = append(os.Environ(), "CHILD_URL="+url)
			if out, err := child.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	wg.Wait()
	wantTurns(t, open(t, url), "c", processes*writers*appends)
}

// hold keeps an update of conversation under way until release is called.
func hold(t *testing.T, s store.Store, conversation string) (release func()) {
	t.Helper()
	entered, leave := make(chan struct{}), make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		err := s.Update(context.Background(), conversation, func(store.Reader) ([]store.Entry, error) {
			close(entered)
			<-leave
			return nil, nil
		})
		if err != nil {
			t.Error(err)
		}
	})
	<-entered
	release = sync.OnceFunc(func() {
		close(leave)
		wg.Wait()
	})
	t.Cleanup(release)
	return release
}

func wantBlocked(t *testing.T, s store.Store, conversation string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if err := s.Update(ctx, conversation, appendTurn("c", "too early")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("update of %q: got %v, want it to wait", conversation, err)
	}
}

func TestLocks(t *testing.T) {
	url := pgtest.URL(t)
	holder, s := open(t, url), open(t, url)

	release := hold(t, holder, "c")
	waiter := make(chan error, 1)
	go func() { waiter <- s.Update(t.Context(), "c", appendTurn("c", "patient")) }()
	wantBlocked(t, s, "c")
	check(t, s.Update(t.Context(), "other", appendTurn("other", "not held up")))
	release()
	check(t, <-waiter)

	release = hold(t, holder, "c")
	wantBlocked(t, s, store.All)
	release()

	release = hold(t, holder, store.All)
	wantBlocked(t, s, "c")
	wantTurns(t, s, "c", 1) // reading goes on
	release()
	check(t, s.Update(t.Context(), "c", appendTurn("c", "after")))
	wantTurns(t, s, "c", 2)
}

func TestOneFailureSparesItsGroup(t *testing.T) {
	url := pgtest.URL(t)
	s := open(t, url)
	pgtest.Exec(t, url, "ALTER TABLE histstore ADD CHECK (key <> 'refused')")
	for name, fails := range map[string]func() bool{
		"refused by the server": func() bool {
			return s.Update(t.Context(), "c", writes(set("bad\x00", "trace"), set("refused", "v"))) != nil
		},
		"cancelled in a read": func() bool {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			return errors.Is(s.Update(ctx, "c", func(r store.Reader) ([]store.Entry, error) {
				cancel()
				return appendTurn("bad", "trace")(r)
			}), context.Canceled)
		},
		"panics in a scan": func() (recovered bool) {
			defer func() { recovered = recover() == "bug" }()
			_ = s.Update(t.Context(), "c", func(r store.Reader) ([]store.Entry, error) {
				return nil, r.Scan(store.Range{}, func(_, _ []byte) bool { panic("bug") })
			})
			return false
		},
	} {
		release := hold(t, s, "c")
		var wg sync.WaitGroup
		for i := range 8 {
			wg.Go(func() {
				if i%2 == 0 && !fails() {
					t.Errorf("%s: the update did not fail as it should", name)
				} else if err := s.Update(t.Context(), "c", appendTurn("c", fmt.Sprint(name, i))); err != nil {
					t.Errorf("%s: another update failed: %v", name, err)
				}
			})
		}
		time.Sleep(50 * time.Millisecond) // for them to queue up as one group
		release()
		wg.Wait()
	}
	wantTurns(t, s, "c", 3*8)
	if traces := values(t, s, keysOf("bad")); traces != nil {
		t.Errorf("failed updates left %q", traces)
	}
}

func TestManyConversationsAtOnce(t *testing.T) {
	const conversations, writers, appends = 40, 3, 5
	s := open(t, pgtest.URL(t))
	var wg sync.WaitGroup
	for w := range conversations * writers {
		wg.Go(func() {
			id := fmt.Sprint(w % conversations)
			for i := range 2 * appends { // each key twice
				if err := s.Update(t.Context(), id, appendTurn(id, fmt.Sprint(w, i%appends))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	for id := range conversations {
		wantTurns(t, s, fmt.Sprint(id), writers*appends)
	}
}

// awaitWrite returns once some transaction is writing to the table.
const awaitWrite = `SET statement_timeout = '1min'; DO $$ BEGIN
	WHILE NOT EXISTS (SELECT FROM pg_locks WHERE relation = 'histstore'::regclass AND mode = 'RowExclusiveLock') LOOP
		PERFORM pg_sleep(0.01);
	END LOOP;
END $$`

func TestContextEndsTheWaitForAHungCommit(t *testing.T) {
	url := pgtest.URL(t)
	s := open(t, url)
	pgtest.Exec(t, url, `CREATE FUNCTION hang() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(600); RETURN NEW; END';
		CREATE TRIGGER hang BEFORE INSERT ON histstore FOR EACH ROW WHEN (NEW.key = 'hang') EXECUTE FUNCTION hang()`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	updated := make(chan error, 1)
	go func() {
		updated <- s.Update(ctx, "c", func(store.Reader) ([]store.Entry, error) { return []store.Entry{set("hang", "v")}, nil })
	}()
	pgtest.Exec(t, url, awaitWrite)
	cancel()
	if err := <-updated; !errors.Is(err, context.Canceled) || !errors.Is(err, store.ErrInDoubt) {
		t.Errorf("got %v", err)
	}
	check(t, s.Update(t.Context(), "c", appendTurn("c", "next")))
}

func TestRestart(t *testing.T) {
	server := pgtest.NewServer(t)
	s := open(t, server.URL+"&synchronous_commit=off") // which must not cost an acknowledged append

	t.Run("in mid-run", func(t *testing.T) {
		var stop atomic.Bool
		var acknowledged, failed atomic.Int64
		var wg sync.WaitGroup
		defer wg.Wait()
		defer stop.Store(true)
		for w := range 8 {
			wg.Go(func() {
				for i := 0; !stop.Load(); i++ {
					failed.Add(appendUntilDone(t, s, fmt.Sprint(w, i)))
					acknowledged.Add(1)
				}
			})
		}
		progress := func() {
			for goal := acknowledged.Load() + 100; acknowledged.Load() < goal; {
				time.Sleep(time.Millisecond)
			}
		}
		for range 2 {
			progress()
			server.Restart(t)
		}
		progress()
		stop.Store(true)
		wg.Wait()
		if failed.Load() == 0 {
			t.Error("no append met a restart")
		}
		wantTurns(t, s, "c", int(acknowledged.Load()))
	})

	t.Run("between calls", func(t *testing.T) {
		check(t, s.Update(t.Context(), "idle", appendTurn("idle", "1")))
		server.Restart(t)
		wantTurns(t, s, "idle", 1)
		server.Restart(t)
		check(t, s.Update(t.Context(), "idle", appendTurn("idle", "2")))
	})
}

// appendUntilDone retries with one key, and checks that a failure left no trace unless it said so.
func appendUntilDone(t *testing.T, s store.Store, key string) (failures int64) {
	inDoubt := false
	for ; failures < 5000; failures++ {
		err := s.Update(t.Context(), "c", func(r store.Reader) ([]store.Entry, error) {
			entries, err := appendTurn("c", key)(r)
			if err == nil && entries == nil && !inDoubt {
				t.Errorf("append %s failed for certain, yet is stored", key)
			}
			return entries, err
		})
		if err == nil {
			return failures
		}
		inDoubt = inDoubt || errors.Is(err, store.ErrInDoubt)
		time.Sleep(10 * time.Millisecond)
	}
	t.Errorf("append %s never succeeded", key)
	return failures
}
