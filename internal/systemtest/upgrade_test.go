package systemtest

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/pgtest"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt"
)

func onBothBackEnds(t *testing.T, test func(t *testing.T, db string)) {
	t.Run("bolt", func(t *testing.T) { test(t, newPath(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, pgtest.URL(t)) })
}

func entriesOf(t *testing.T, db string) map[string]string {
	s, err := openStore(t.Context(), db)
	must(t, err)
	defer func() { must(t, s.Close()) }()
	entries := map[string]string{}
	must(t, s.View(t.Context(), func(r store.Reader) error {
		return r.Scan(store.Range{}, func(key, value []byte) bool {
			entries[string(key)] = string(value)
			return true
		})
	}))
	return entries
}

// fillVersion1 makes a new database version 1, and stores conversations in it.
func fillVersion1(t *testing.T, db string, conversations int) {
	s, err := openStore(t.Context(), db)
	must(t, err)
	defer func() { must(t, s.Close()) }()
	must(t, s.Update(t.Context(), store.All, func(store.Reader) ([]store.Entry, error) {
		return []store.Entry{record.VersionEntry(record.Version1)}, nil
	}))
	chats := make([]canonical.Conversation, conversations)
	for i := range chats {
		chats[i] = canonical.Conversation{ID: sampleID(i), Turns: exchange(sampleID(i))}
	}
	_, err = history.New(s).ImportAll(t.Context(), chats, history.ImportOptions{})
	must(t, err)
}

// An announcing store acknowledges each commit. Before the last one it waits, so that a
// kill never comes too late.
type announcing struct {
	store.Store
	left int
}

func (s *announcing) Update(ctx context.Context, id string, fn func(store.Reader) ([]store.Entry, error)) error {
	s.left--
	if s.left == 0 {
		<-ctx.Done()
	}
	err := s.Store.Update(ctx, id, fn)
	if err == nil {
		fmt.Println("committed", id)
	}
	return err
}

func upgradeUntilKilled(ctx context.Context, j job) error {
	s, err := openStore(ctx, j.DB)
	if err != nil {
		return err
	}
	_, err = history.New(&announcing{Store: s, left: j.Count}).Upgrade(ctx, history.UpgradeOptions{})
	return err
}

func TestKillDuringUpgrade(t *testing.T) {
	counts := newTally(t)
	eachRound(t, 3, func(t *testing.T, r *rand.Rand) {
		onBothBackEnds(t, func(t *testing.T, db string) { killUpgrade(t, r, db, counts) })
	})
}

func killUpgrade(t *testing.T, r *rand.Rand, db string, counts tally) {
	const conversations = 40
	fillVersion1(t, db, conversations)
	h := open(t, db)
	want := dumpAll(t, h)
	must(t, h.Close())

	c := start(t, job{Role: "upgrade", DB: db, Count: 1 + conversations})
	c.await(r.IntN(conversations))
	if !c.killAfter(upTo(r, 2*time.Millisecond)) {
		t.Fatal("the child ended by itself")
	}
	if isPostgres(db) {
		h = open(t, db)
	} else {
		h = openSound(t, db)
	}
	wantSame(t, want, dumpAll(t, h))
	var acks []string
	for _, id := range []string{sampleID(0), sampleID(conversations - 1), "new"} {
		ack, err := appendExchange(t.Context(), h.Conversation(id), "after the kill, in "+id)
		must(t, err)
		acks = append(acks, ack)
	}
	wantVerified(t, h)

	rest, err := h.Upgrade(t.Context(), history.UpgradeOptions{})
	must(t, err)
	if rest.From == record.Version1 {
		rest.Conversations-- // for the new one
	}
	// The first commit is the version's, and the last conversation may need one more for its attachments.
	acknowledged := max(len(slices.Compact(c.acks))-2, 0)
	if rest.Conversations < 1 || rest.Conversations > conversations-acknowledged {
		t.Errorf("%d conversations were left, after %d of %d were acknowledged", rest.Conversations, acknowledged, conversations)
	}
	counts[progress(conversations-rest.Conversations, conversations)]++
	again, err := h.Upgrade(t.Context(), history.UpgradeOptions{})
	must(t, err)
	wantSame(t, history.Upgraded{From: 2, To: 2}, again)
	wantVerified(t, h)
	wantExchanges(t, h, acks)
}

func TestSalvageOfAFileThatLostItsVersion(t *testing.T) {
	for _, version := range []int{record.Version1, record.Version2} {
		path := newPath(t)
		saved := newPath(t)
		fillVersion1(t, path, 5)
		if version == record.Version2 {
			h := open(t, path)
			_, err := h.Upgrade(t.Context(), history.UpgradeOptions{})
			must(t, err)
			must(t, h.Close())
		}
		spoiled := bytes.ReplaceAll(imageOf(t, path), []byte(record.VersionKey), []byte(strings.ToUpper(record.VersionKey)))
		report, err := bolt.Salvage(t.Context(), writeImage(t, spoiled), saved, bolt.SalvageOptions{})
		must(t, err)
		if len(report.Faults) == 0 {
			t.Fatal("the version was not lost")
		}
		wantSame(t, entriesOf(t, path), entriesOf(t, saved))
	}
}
