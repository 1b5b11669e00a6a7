// Package systemtest tests the whole store through package history: with
// processes that are killed, files that are damaged, disks that fill up, and
// databases that are shared with release 1.0.0.
//
// The random tests run a few seeded rounds. $HISTSTORE_TEST_ROUNDS sets how
// many, and -v prints their counts.
package systemtest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt"
	"github.com/histstore/histstore/store/postgres"
)

func TestMain(m *testing.M) {
	if encoded := os.Getenv(jobVariable); encoded != "" {
		if err := runJob(encoded); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	m.Run()
	_ = os.RemoveAll(programsDir)
}

// eachRound runs fn as a subtest for each round. Its random numbers depend
// on the round alone, so that -run can repeat one.
func eachRound(t *testing.T, rounds int, fn func(*testing.T, *rand.Rand)) {
	if setting := os.Getenv("HISTSTORE_TEST_ROUNDS"); setting != "" {
		var err error
		rounds, err = strconv.Atoi(setting)
		must(t, err)
	}
	for round := range rounds {
		t.Run(strconv.Itoa(round), func(t *testing.T) { fn(t, rand.New(rand.NewPCG(1, uint64(round)))) })
	}
}

// underRace says that the race detector is on, which makes megabytes of input slow.
func underRace() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// A tally counts outcomes by name.
type tally map[string]int

// newTally returns one that is logged when the test ends.
func newTally(t *testing.T) tally {
	counts := tally{}
	t.Cleanup(func() { t.Log(counts) })
	return counts
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newPath(t testing.TB) string {
	if strings.Contains(t.Name(), "/"+encryptedName) {
		return filepath.Join(t.TempDir(), "chat."+encryptedName)
	}
	return filepath.Join(t.TempDir(), "chat.db")
}

func isPostgres(db string) bool { return strings.HasPrefix(db, "postgres") }

// openStore opens a bbolt file or a postgres:// URL.
func openStore(ctx context.Context, db string) (store.Store, error) {
	if isPostgres(db) {
		return postgres.Open(ctx, db, postgres.Options{})
	}
	return bolt.Open(db, bolt.Options{})
}

func connect(ctx context.Context, db string) (*history.History, error) {
	s, err := openStore(ctx, db)
	if err != nil {
		return nil, err
	}
	return historyIn(ctx, s, db)
}

func open(t testing.TB, db string) *history.History {
	t.Helper()
	h, err := connect(t.Context(), db)
	must(t, err)
	t.Cleanup(func() { must(t, h.Close()) })
	return h
}

// openSound opens a file, in which Verify may find no fault.
func openSound(t testing.TB, path string) *history.History {
	t.Helper()
	s, err := bolt.Open(path, bolt.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	if faults, err := s.Verify(t.Context()); len(faults) > 0 || err != nil {
		t.Fatalf("Verify: %v, %v", faults, err)
	}
	h, err := historyIn(t.Context(), s, path)
	must(t, err)
	wantVerified(t, h)
	return h
}

func wantVerified(t testing.TB, h *history.History) {
	t.Helper()
	if faults, err := h.Verify(t.Context()); len(faults) > 0 || err != nil {
		t.Fatalf("Verify: %v, %v", faults, err)
	}
}

// dumpAll returns every conversation, by id.
func dumpAll(t testing.TB, h *history.History) map[string]canonical.Conversation {
	t.Helper()
	all := map[string]canonical.Conversation{}
	for id, err := range h.IDs(t.Context(), "") {
		must(t, err)
		all[id], err = h.Conversation(id).Dump(t.Context())
		must(t, err)
	}
	return all
}
