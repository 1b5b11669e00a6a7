package systemtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/migrations"
	"github.com/histstore/histstore/store/bolt"
)

func upTo(r *rand.Rand, most time.Duration) time.Duration {
	return time.Duration(r.Int64N(int64(most)))
}

// startWriters has goroutines append to three conversations until ctx ends.
func startWriters(ctx context.Context, group *errgroup.Group, h *history.History, j job) {
	for writer := range j.Count {
		group.Go(func() error {
			for i := 0; ; i++ {
				chat := h.Conversation(fmt.Sprint("chat-", (writer+i)%3))
				ack, err := appendExchange(ctx, chat, fmt.Sprintf("%s-%d-%d", j.Name, writer, i))
				if err != nil {
					return err
				}
				fmt.Println(ack)
			}
		})
	}
}

func appendForever(ctx context.Context, j job) error {
	h, err := connect(ctx, j.DB)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	startWriters(ctx, group, h, j)
	return group.Wait()
}

// killWriters kills two writers of one file in a row. The first may die while it
// creates the file, and the second starts on whatever the first has left.
func killWriters(t *testing.T, r *rand.Rand, j job, counts tally) {
	var acks []string
	for life, least := range []int{0, 1} {
		j.Name = fmt.Sprint("life", life)
		c := start(t, j)
		c.await(least + r.IntN(2)*r.IntN(30))
		if !c.killAfter(upTo(r, 10*time.Millisecond)) {
			t.Fatal("the child ended by itself")
		}
		counts["kills"]++
		counts["kills that left a half-made file"] += len(strayFiles(t, j.DB))
		acks = append(acks, c.acks...)
	}
	stored := wantExchanges(t, openSound(t, j.DB), acks)
	// A half-made copy would keep text that is redacted later.
	if stray := strayFiles(t, j.DB); len(stray) > 0 {
		t.Errorf("opening the file did not remove %v", stray)
	}
	counts["acknowledged"] += len(acks)
	counts["stored but not yet acknowledged"] += stored - len(acks)
}

// manyOrFew returns a number of writers. Many make groups that go through the journal.
func manyOrFew(r *rand.Rand) int { return []int{8, 48}[r.IntN(2)] }

func TestKillDuringAppend(t *testing.T) { plainAndEncrypted(t, killDuringAppend) }

func killDuringAppend(t *testing.T) {
	counts := newTally(t)
	eachRound(t, 5, func(t *testing.T, r *rand.Rand) {
		killWriters(t, r, job{Role: "append", DB: newPath(t), Count: manyOrFew(r)}, counts)
	})
}

func compactForever(ctx context.Context, j job) error {
	s, err := bolt.Open(j.DB, bolt.Options{})
	if err != nil {
		return err
	}
	h, err := historyIn(ctx, s, j.DB)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	startWriters(ctx, group, h, j)
	group.Go(func() error {
		for {
			if _, _, err := s.Compact(ctx); err != nil {
				return err
			}
			time.Sleep(time.Millisecond) // let the writers in
		}
	})
	return group.Wait()
}

func TestKillDuringCompact(t *testing.T) { plainAndEncrypted(t, killDuringCompact) }

func killDuringCompact(t *testing.T) {
	counts := newTally(t)
	eachRound(t, 4, func(t *testing.T, r *rand.Rand) {
		killWriters(t, r, job{Role: "compact", DB: newPath(t), Count: manyOrFew(r)}, counts)
	})
}

// strayFiles lists what lies beside a database and its two side files.
func strayFiles(t *testing.T, path string) []string {
	files, err := filepath.Glob(filepath.Join(filepath.Dir(path), "*"))
	must(t, err)
	return slices.DeleteFunc(files, func(f string) bool { return f == path || f == path+".lock" || f == path+".wait" })
}

func migrateInput(ctx context.Context, j job) error {
	h, err := connect(ctx, j.DB)
	if err != nil {
		return err
	}
	_, err = migrations.Migrate(ctx, h, []string{j.Input}, migrations.Options{
		Stored: func(s migrations.Stored) { fmt.Println(s.ID) },
	})
	return errors.Join(err, h.Close())
}

// writeTable writes a team's own table as JSON lines, and returns its path.
func writeTable(t *testing.T, conversations int) string {
	var lines []byte
	for i := range conversations {
		for _, message := range []string{
			fmt.Sprintf(`{"role":"user","content":"Where is order %d?"}`, i),
			`{"role":"assistant","tool_calls":[{"id":"call_1","type":"function","function":{"name":"track","arguments":"{}"}}]}`,
			`{"role":"tool","tool_call_id":"call_1","content":"` + strings.Repeat("in Oslo, ", 10_000) + `"}`,
		} {
			line, err := json.Marshal(migrations.Row{
				ConversationID: fmt.Sprint("order-", i), Owner: fmt.Sprint("user-", i%7),
				Time: time.Unix(1e9+int64(len(lines)), 0), Message: json.RawMessage(message),
			})
			must(t, err)
			lines = append(append(lines, line...), '\n')
		}
	}
	path := filepath.Join(t.TempDir(), "table.jsonl")
	must(t, os.WriteFile(path, lines, 0o600))
	return path
}

func TestKillDuringMigrate(t *testing.T) { plainAndEncrypted(t, killDuringMigrate) }

func killDuringMigrate(t *testing.T) {
	conversations := 100 // 9 MB, which takes several commits
	if underRace() {
		conversations = 5
	}
	j := job{Role: "migrate", DB: newPath(t), Input: writeTable(t, conversations)}
	c := start(t, j)
	began := time.Now()
	c.await(1)
	firstCommit := time.Since(began)
	c.wait()
	rest := time.Since(began) - firstCommit
	want := dumpAll(t, openSound(t, j.DB))
	if len(want) != conversations {
		t.Fatalf("an undisturbed run stored %d conversations", len(want))
	}

	counts := newTally(t)
	eachRound(t, 2, func(t *testing.T, r *rand.Rand) {
		j.DB = newPath(t)
		c := start(t, j)
		span := firstCommit
		if r.IntN(3) > 0 { // reading takes most of the time, but commits matter more
			c.await(1)
			span = rest
		}
		if c.killAfter(upTo(r, span)) {
			counts["kills"]++
		}
		h := openSound(t, j.DB)
		got := dumpAll(t, h)
		for _, id := range slices.AppendSeq(c.acks, maps.Keys(got)) {
			wantSame(t, want[id], got[id])
		}
		counts[progress(len(got), conversations)]++

		_, err := migrations.Migrate(t.Context(), h, []string{j.Input}, migrations.Options{})
		must(t, err)
		wantVerified(t, h)
		wantSame(t, want, dumpAll(t, h))
	})
}

func progress(done, all int) string {
	switch done {
	case 0:
		return "none done"
	case all:
		return "all done"
	}
	return "partly done"
}

// wantSame compares two values by their JSON, which is quick.
func wantSame[T any](t testing.TB, want, got T) {
	t.Helper()
	if asJSON(t, want) != asJSON(t, got) {
		t.Fatalf("(-want +got):\n%s", cmp.Diff(want, got))
	}
}

func asJSON(t testing.TB, v any) string {
	data, err := json.Marshal(v)
	must(t, err)
	return string(data)
}

func redactEach(ctx context.Context, j job) error {
	h, err := connect(ctx, j.DB)
	if err != nil {
		return err
	}
	for id, err := range h.IDs(ctx, "") {
		if err == nil {
			_, err = h.Conversation(id).Redact(ctx, history.RedactOptions{Text: j.Input})
		}
		if err != nil {
			return err
		}
		fmt.Println(id)
	}
	return h.Close()
}

func TestKillDuringRedact(t *testing.T) { plainAndEncrypted(t, killDuringRedact) }

func killDuringRedact(t *testing.T) {
	image := sampleImage(t)
	j := job{Role: "redact", DB: writeImage(t, image), Input: secret}
	before := dumpAll(t, open(t, writeImage(t, image)))
	start(t, j).wait()
	after := dumpAll(t, openSound(t, j.DB))
	if !strings.Contains(asJSON(t, before), secret) || strings.Contains(asJSON(t, after), secret) {
		t.Fatal("an undisturbed run did not remove the secret")
	}

	counts := newTally(t)
	eachRound(t, 4, func(t *testing.T, r *rand.Rand) {
		j.DB = writeImage(t, image)
		c := start(t, j)
		c.await(r.IntN(len(before) - 1))
		if c.killAfter(upTo(r, 2*time.Millisecond)) {
			counts["kills"]++
		}
		h := openSound(t, j.DB)
		got := dumpAll(t, h)
		redacted := 0
		for id, want := range before {
			if slices.Contains(c.acks, id) || !strings.Contains(asJSON(t, got[id]), secret) {
				want = after[id]
				redacted++
			}
			wantSame(t, want, got[id])
		}
		counts[progress(redacted, len(before))]++

		_, err := h.Redact(t.Context(), history.RedactOptions{Text: secret})
		must(t, err)
		wantSame(t, after, dumpAll(t, h))
	})
}
