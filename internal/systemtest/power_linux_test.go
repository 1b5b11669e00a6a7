//go:build amd64 || arm64

package systemtest

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/histstore/histstore/store/bolt"
)

// lossesPerRun is at how many moments of one recorded run the power fails.
const lossesPerRun = 10

func neverFails(event) bool { return false }

func TestPowerLoss(t *testing.T) { plainAndEncrypted(t, powerLoss) }

func powerLoss(t *testing.T) {
	counts := newTally(t)
	eachRound(t, 2, func(t *testing.T, r *rand.Rand) {
		cutPower(t, r, recordWorkload(t, neverFails), counts)
	})
}

func TestPowerLossAfterFailedSyncs(t *testing.T) { plainAndEncrypted(t, powerLossAfterFailedSyncs) }

func powerLossAfterFailedSyncs(t *testing.T) {
	counts := newTally(t)
	eachRound(t, 3, func(t *testing.T, r *rand.Rand) {
		cutPower(t, r, recordWorkload(t, func(event) bool { return r.IntN(6) == 0 }), counts)
	})
}

// Appends that follow a creation or a compaction must not depend on its sync of the directory.
func TestPowerLossAfterUnsyncedRename(t *testing.T) {
	counts := newTally(t)
	eachRound(t, 1, func(t *testing.T, r *rand.Rand) {
		tried := map[inode]bool{}
		firstAfterRename := func(e event) bool {
			if e.kind != syncedDirectory || tried[e.named] {
				return false
			}
			tried[e.named] = true
			return true
		}
		cutPower(t, r, recordWorkload(t, firstAfterRename), counts)
	})
}

// The check must notice a disk that ignores the syncs of files, or those of the directory.
func TestPowerLossCheckNeedsSyncs(t *testing.T) {
	events := recordWorkload(t, neverFails)
	for name, ignored := range map[string]eventKind{"file": syncedFile, "directory": syncedDirectory} {
		t.Run(name, func(t *testing.T) {
			changed := slices.Clone(events)
			for i, e := range changed {
				if e.kind == ignored {
					changed[i].kind = ignoredSync
				}
			}
			complaint := complaintOf(t, func(t testing.TB) {
				r := rand.New(rand.NewPCG(1, 1))
				for range 10 {
					cutPower(t, r, changed, tally{})
				}
			})
			if complaint == "" {
				t.Error("the check passed")
			}
			t.Log(complaint)
		})
	}
}

// recordWorkload returns the events of one run, having checked that they account for the whole file.
func recordWorkload(t *testing.T, syncFails func(event) bool) []event {
	path := newPath(t)
	events := recordJob(t, job{Role: "workload", DB: path, Count: 3}, syncFails)
	d := newDisk(rand.New(rand.NewPCG(1, 1)))
	for _, e := range events {
		e.failed = false
		d.apply(e)
	}
	want, err := os.ReadFile(path)
	must(t, err)
	f := d.file(events[len(events)-1].named)
	if !bytes.Equal(d.image(f, int64(len(want)), 1), want) {
		t.Fatal("the file was written by calls that were not recorded")
	}
	return events
}

// cutPower replays a run, and checks what a power loss leaves at random moments and at the end.
func cutPower(t testing.TB, r *rand.Rand, events []event, counts tally) {
	moments := chooseMoments(r, events)
	d := newDisk(r)
	said := map[string][]string{} // by the line's first word
	for i, e := range events {
		d.apply(e)
		if e.kind == printed {
			word, rest, _ := strings.Cut(strings.TrimSpace(string(e.data)), " ")
			said[word] = append(said[word], rest)
		}
		if e.failed {
			counts["failed syncs"]++
		}
		if slices.Contains(moments, i) {
			checkAfterLoss(t, d, said, counts)
		}
	}
	for _, word := range []string{saidAcknowledged, saidRefused, saidInDoubt} {
		counts[word] += len(said[word])
	}
}

// chooseMoments returns the events after which the power fails. Each is the last before
// a sync, when the most is at stake, or the last of all.
func chooseMoments(r *rand.Rand, events []event) []int {
	var moments []int
	for i, next := range events[1:] {
		if next.isSync() {
			moments = append(moments, i)
		}
	}
	r.Shuffle(len(moments), func(i, j int) { moments[i], moments[j] = moments[j], moments[i] })
	return append(moments[:lossesPerRun-1], len(events)-1)
}

// checkAfterLoss wants a sound and writable database, with all that was acknowledged,
// nothing that was refused, and no part of an append without the rest.
func checkAfterLoss(t testing.TB, d *disk, said map[string][]string, counts tally) {
	counts["losses"]++
	path := newPath(t)
	if image, exists := d.afterPowerLoss(); exists {
		must(t, os.WriteFile(path, image, 0o600))
		wantSoundPages(t, path)
		if hasJournal(t, path) {
			counts["losses with a journal"]++
		}
	}
	if len(d.names) > 1 {
		counts["losses with an unsynced rename"]++
	}
	w, err := openWorkload(t.Context(), path)
	must(t, err)
	defer func() { must(t, errors.Join(w.history.Close(), os.Remove(path))) }()

	ack, err := appendExchange(t.Context(), w.history.Conversation("chat-0"), "afterwards")
	must(t, err)
	wantSoundPages(t, path)
	wantVerified(t, w.history)
	wantExchanges(t, w.history, append(slices.Clone(said[saidAcknowledged]), ack))
	for _, c := range dumpAll(t, w.history) {
		for _, turn := range c.Turns {
			if slices.Contains(said[saidRefused], turn.Key) {
				t.Fatalf("%s failed without ErrInDoubt, and is stored", turn.Key)
			}
		}
	}
}

func wantSoundPages(t testing.TB, path string) {
	must(t, asCommand(path, func(s *bolt.Store) error {
		faults, err := s.Verify(t.Context())
		return errors.Join(append(faults, err)...)
	}))
}

// hasJournal reports whether a sound file has a journal, as its bucket's sequence says.
func hasJournal(t testing.TB, path string) (has bool) {
	db, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true})
	must(t, err)
	err = db.View(func(tx *bbolt.Tx) error {
		has = tx.Bucket([]byte("histstore")).Sequence()>>63 == 1
		return nil
	})
	must(t, errors.Join(err, db.Close()))
	return has
}

// A complainer is a test whose fatal failures are panics, so that another test can expect one.
type complainer struct{ testing.TB }

type complaint string

func (complainer) Fatal(args ...any)                 { panic(complaint(fmt.Sprint(args...))) }
func (complainer) Fatalf(format string, args ...any) { panic(complaint(fmt.Sprintf(format, args...))) }

// complaintOf returns the failure that ends check, or "".
func complaintOf(t testing.TB, check func(testing.TB)) (text complaint) {
	defer func() {
		if p := recover(); p != nil {
			text = p.(complaint)
		}
	}()
	check(complainer{t})
	return ""
}
