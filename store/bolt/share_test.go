package bolt

import (
	"context"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/histstore/histstore/store"
)

// visit does what one command would: it opens, reads or appends, and closes.
func visit(t testing.TB, path string, readOnly bool) {
	s, err := Open(path, Options{ReadOnly: readOnly})
	check(t, err)
	if readOnly {
		countTurns(t, s, "visitor")
	} else {
		must(appendTurns(s, "visitor", []byte("hello")))
	}
	check(t, s.Close())
}

func TestVisitsBesideBusyWriter(t *testing.T) {
	path := tempPath(t)
	writer := start(t, "writer", path)
	for i := range 20 {
		writer.await(1)
		visit(t, path, i%2 == 0)
	}
	s := openAt(t, path, Options{})
	wantAcknowledged(t, s, writer.await(1).kill())
	if n := countTurns(t, s, "visitor"); n != 10 {
		t.Errorf("%d of 10 visitors' turns are stored", n)
	}
}

func TestProcessesLoseNothing(t *testing.T) {
	for name, roles := range map[string][]string{
		"appending":  {"writer", "writer", "writer", "writer"},
		"compacting": {"writer", "writer", "compactor", "compactor"},
	} {
		t.Run(name, func(t *testing.T) {
			path := tempPath(t) // they also race to create it
			var children []*child
			for _, role := range roles {
				children = append(children, start(t, role, path))
			}
			for range 4 {
				for _, c := range children {
					c.await(2)
				}
			}
			var lines []string
			for _, c := range children {
				lines = append(lines, c.kill()...)
			}
			wantAcknowledged(t, openAt(t, path, Options{}), lines)
		})
	}
}

func TestCompactBesideGoroutines(t *testing.T) {
	s := openAt(t, tempPath(t), Options{})
	stopA, stopB := keepAppending(t, s, "a"), keepAppending(t, s, "a")
	for range 10 {
		_, _, err := s.Compact(t.Context())
		check(t, err)
		countTurns(t, s, "a")
	}
	if want, got := stopA()+stopB(), countTurns(t, s, "a"); got != want || got == 0 {
		t.Errorf("%d turns of %d are stored", got, want)
	}
}

func TestIdleHolderYields(t *testing.T) {
	path := tempPath(t)
	start(t, "idler", path).awaitTotal(1)
	visit(t, path, false)
}

func TestIdleReaderLetsGo(t *testing.T) {
	path := tempPath(t)
	visit(t, path, false)
	reader := openAt(t, path, Options{ReadOnly: true})
	// Another bbolt program asks nobody to yield.
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: 10 * time.Second})
	check(t, err)
	check(t, db.Close())
	if n := countTurns(t, reader, "visitor"); n != 1 {
		t.Errorf("the reader came back to %d turns", n)
	}
}

func TestKilledHolderAndWaiterBlockNobody(t *testing.T) {
	path := tempPath(t)
	hog := start(t, "hog", path).awaitTotal(1)
	waiter := start(t, "idler", path)
	eventually(t, newLock(path, Options{}).awaited)
	waiter.kill()
	hog.kill()
	visit(t, path, false)
}

func TestStuckWaiterBlocksNobody(t *testing.T) {
	path := tempPath(t)
	stuck := newLock(path, Options{}).waiting
	check(t, stuck.Lock())
	visit(t, path, false)
	check(t, stuck.Unlock())
}

func TestHolderThatNeverYields(t *testing.T) {
	path, opts := tempPath(t), Options{LockTimeout: 100 * time.Millisecond}
	s := openAt(t, path, opts)
	hog := start(t, "hog", path).awaitTotal(1)

	_, err := Open(path, opts)
	wantError(t, err, ErrLockTimeout)
	// Were they to time out in turn, the last would meet this deadline.
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
	defer cancel()
	var wg sync.WaitGroup
	errs := make([]error, 100)
	for i := range errs {
		wg.Go(func() { errs[i] = s.Update(ctx, "a", writes()) })
	}
	wg.Wait()
	for _, err := range errs {
		wantError(t, err, ErrLockTimeout)
	}
	hog.kill()
	check(t, write(s, set("a", "1")))
}

func TestWaitEndsWithContextOrClose(t *testing.T) {
	path := tempPath(t)
	s := openAt(t, path, Options{LockTimeout: time.Hour})
	start(t, "hog", path).awaitTotal(1)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	wantError(t, s.Update(ctx, "a", writes()), context.DeadlineExceeded)
	time.AfterFunc(20*time.Millisecond, func() { _ = s.Close() })
	wantError(t, write(s), store.ErrClosed)
}

func TestLongTransactionStallsOthersOnlyWhileSomeoneWaits(t *testing.T) {
	path := tempPath(t)
	s := openAt(t, path, Options{})
	check(t, s.View(t.Context(), func(store.Reader) error {
		_, err := Open(path, Options{LockTimeout: 30 * time.Millisecond})
		wantError(t, err, ErrLockTimeout)
		done := make(chan error)
		go func() { done <- s.View(t.Context(), func(store.Reader) error { return nil }) }()
		return <-done
	}))
}

func TestUpdatesGoOnWhileWaiterAwaitsLongRead(t *testing.T) {
	path := tempPath(t)
	s := openAt(t, path, Options{})
	var waiter sync.WaitGroup
	defer waiter.Wait()
	check(t, s.View(t.Context(), func(store.Reader) error {
		waiter.Go(func() { _ = must(Open(path, Options{ReadOnly: true, LockTimeout: time.Hour})).Close() })
		eventually(t, newLock(path, Options{}).awaited)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		for range 10 {
			time.Sleep(probeInterval) // so that the holder sees the waiter
			if err := s.Update(ctx, "a", writes(set("a", "1"))); err != nil {
				return err
			}
		}
		return nil
	}))
}

func TestHeartbeatExtendsTimeout(t *testing.T) {
	const timeout = 2 * time.Second // longer than a busy machine holds up a heartbeat
	path := tempPath(t)
	s := openAt(t, path, Options{})
	must(s.enter(t.Context()))
	go func() {
		defer s.leave()
		beat := s.lock.heartbeat(t.Context())
		for end := time.Now().Add(timeout + timeout/2); time.Now().Before(end) && beat() == nil; {
			time.Sleep(time.Millisecond)
		}
	}()
	openAt(t, path, Options{LockTimeout: timeout})
}

func TestOtherBoltProgramGivesTimeout(t *testing.T) {
	path := tempPath(t)
	visit(t, path, false)
	db := must(bbolt.Open(path, 0, nil))
	_, err := Open(path, Options{LockTimeout: 20 * time.Millisecond})
	wantError(t, err, ErrLockTimeout)
	check(t, db.Close())
	visit(t, path, false)
}

func TestReopeningNeverCreates(t *testing.T) {
	path := tempPath(t)
	s := openAt(t, path, Options{})
	visit(t, path, true)
	check(t, os.Remove(path))
	wantError(t, write(s, set("a", "1")), os.ErrNotExist)
	wantFiles(t, path, "test.db.lock", "test.db.wait")
}

func TestKill(t *testing.T) {
	for _, role := range []string{"crowd", "compactor"} {
		t.Run(role, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(1, 1))
			var path string
			var lines []string
			for round := range rounds(6) {
				if round%6 == 0 {
					_ = os.Remove(path)
					path, lines = tempPath(t), nil
				}
				c := start(t, role, path)
				if round%6 > 0 { // else it may die while it creates the file
					c.awaitTotal(1)
				}
				time.Sleep(time.Duration(rng.IntN(20_000)) * time.Microsecond)
				lines = append(lines, c.kill()...)

				s := openAt(t, path, Options{})
				wantAcknowledged(t, s, lines)
				wantFiles(t, path, "test.db", "test.db.lock", "test.db.wait")
				check(t, s.Close())
			}
		})
	}
}

// BenchmarkVisit times a command beside a process that appends without pause.
func BenchmarkVisit(b *testing.B) {
	for name, readOnly := range map[string]bool{"read": true, "append": false} {
		b.Run(name, func(b *testing.B) {
			path := tempPath(b)
			writer := start(b, "writer", path)
			var times []float64
			for b.Loop() {
				writer.await(1)
				began := time.Now()
				visit(b, path, readOnly)
				times = append(times, time.Since(began).Seconds()*1000)
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2], "median-ms")
			b.ReportMetric(times[len(times)-1], "worst-ms")
		})
	}
}

// unshared goes straight to a file, with no gate and nobody watching.
type unshared struct {
	store.Store
	file *file
}

func (s unshared) Update(ctx context.Context, _ string, fn func(store.Reader) ([]store.Entry, error)) error {
	return s.file.update(ctx, store.All, fn)
}

// BenchmarkCostOfSharing has one process alone append with and without the
// protocol.
func BenchmarkCostOfSharing(b *testing.B) {
	path := tempPath(b)
	check(b, createFile(path))
	f := must(openFile(path, false))
	defer func() { check(b, f.close()) }()
	race(b, 1, storeAppender(openAt(b, tempPath(b), Options{})), storeAppender(unshared{file: f}))
}

// BenchmarkProbe is the work that a holder does each probeInterval, which
// slows both sides of BenchmarkCostOfSharing alike.
func BenchmarkProbe(b *testing.B) {
	l := newLock(tempPath(b), Options{})
	for b.Loop() {
		l.awaited()
	}
	b.ReportMetric(100*float64(b.Elapsed())/float64(b.N)/float64(probeInterval), "%-of-a-core")
}
