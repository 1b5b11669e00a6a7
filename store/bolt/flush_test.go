package bolt

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/histstore/histstore/store"
)

func numbered(i int) string { return fmt.Sprintf("c%04d", i) }

// populated returns a database whose conversations have a few pages each.
func populated(t *testing.T, conversations int) *Store {
	s, rng := openAt(t, tempPath(t), Options{}), rand.New(rand.NewPCG(1, 1))
	var entries []store.Entry
	for i := range conversations {
		for seq := range uint64(12) {
			entries = append(entries, store.Entry{Key: turnKey(numbered(i), seq+1), Value: noise(rng, 3000)})
		}
		entries = append(entries, set(numbered(i)+"\x00z", "12"))
	}
	check(t, write(s, entries...))
	return s
}

// burst appends to 20 conversations in one group, with some more updates.
func burst(t *testing.T, s *Store, first int, more ...[]store.Entry) {
	var calls []func()
	report := func(err error) {
		if err != nil {
			t.Error(err)
		}
	}
	for i := range 20 {
		calls = append(calls, func() { report(second(appendTurns(s, numbered(first+i), []byte("turn")))) })
	}
	for _, entries := range more {
		calls = append(calls, func() { report(write(s, entries...)) })
	}
	inOneGroup(t, s, func() {}, calls...)
}

// crashOf returns a copy of the file as it is now, with the pages zeroed that choose returns.
func crashOf(t *testing.T, s *Store, choose func(*snapshot) []uint64) string {
	path, data := tempPath(t), must(os.ReadFile(s.path))
	check(t, s.file.view(func(last *snapshot) error {
		for _, id := range choose(last) {
			clear(pageOf(data, id))
		}
		return nil
	}))
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

func noPages(*snapshot) []uint64 { return nil }

func TestDamageUnderTheJournalStopsNoOther(t *testing.T) {
	s := populated(t, 100)
	burst(t, s, 40)
	path := crashOf(t, s, func(last *snapshot) []uint64 { return []uint64{leafOf(last, []byte(numbered(45)+"\x00z"))} })
	for round := range 2 {
		s = openAt(t, path, Options{})
		burst(t, s, 70)
		must(appendTurns(s, numbered(90), []byte("turn")))
		wantCorrupt(t, second(appendTurns(s, numbered(45), []byte("turn"))))
		if countTurns(t, s, numbered(90)) != 13+round || countTurns(t, s, numbered(70)) != 13+round || countTurns(t, s, numbered(50)) != 13 {
			t.Error("a turn is lost")
		}
		if n := len(journalOf(t, s).changes); n > 8 {
			t.Errorf("the journal keeps %d changes", n)
		}
		check(t, s.Close())
	}
	must(Salvage(t.Context(), path, path+".new", SalvageOptions{}))
	if saved := must(read(openAt(t, path+".new", Options{}), conversation(numbered(45)))); saved[string(turnKey(numbered(45), 13))] != "turn" {
		t.Error("the turn that could not be flushed is lost")
	}
}

func TestJournalTakesFewChanges(t *testing.T) {
	s := populated(t, 20)
	var entries []store.Entry
	for seq := range uint64(maxJournalChanges) {
		entries = append(entries, store.Entry{Key: turnKey("absent", seq)})
	}
	burst(t, s, 0, entries)
	wantJournal(t, s, false)
}

func TestSalvageWithJournal(t *testing.T) {
	s, secret := populated(t, 60), strings.Repeat("secret", 500)
	var put, forget []store.Entry
	for seq := range uint64(60) {
		key := turnKey(numbered(50), 100+seq)
		put, forget = append(put, set(string(key), secret)), append(forget, store.Entry{Key: key})
	}
	check(t, write(s, put...))
	burst(t, s, 10, forget)
	want := must(read(s, store.Range{}))
	salvage := func(opts SalvageOptions, choose func(*snapshot) []uint64) (string, SalvageReport) {
		path := crashOf(t, s, choose)
		return path + ".new", must(Salvage(t.Context(), path, path+".new", opts))
	}

	for _, choose := range []func(*snapshot) []uint64{
		noPages,
		func(last *snapshot) []uint64 { return []uint64{rootOf(last)} },
		func(last *snapshot) []uint64 { return []uint64{last.Meta.Buckets} },
	} {
		path, report := salvage(SalvageOptions{}, choose)
		wantContents(t, openAt(t, path, Options{}), want)
		if report.Entries != len(want) || bytes.Contains(must(os.ReadFile(path)), []byte(secret)) {
			t.Errorf("of %d entries, %+v, or deleted bytes were copied", len(want), report)
		}
	}
	for _, zeroed := range [][]uint64{{0, 1}, {must(s.file.lastMeta()).Buckets}} {
		_, report := salvage(SalvageOptions{}, func(last *snapshot) []uint64 { return append(zeroed, leafOf(last, journalKey(0))) })
		if !strings.Contains(fmt.Sprint(report.Faults), "journal") {
			t.Errorf("without pages %v, the loss of the journal is not among %v", zeroed, report.Faults)
		}
	}
	path, _ := salvage(SalvageOptions{Scavenge: true}, func(last *snapshot) []uint64 { return []uint64{rootOf(last), last.Meta.Freelist} })
	if saved := must(read(openAt(t, path, Options{}), conversation(numbered(10)))); saved[string(turnKey(numbered(10), 13))] != "turn" {
		t.Error("Scavenge left out the journal")
	}
}
