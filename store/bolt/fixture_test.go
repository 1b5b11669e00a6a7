package bolt

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/histstore/histstore/internal/checksum"
	"github.com/histstore/histstore/internal/errkind"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt/internal/pages"
)

// A fixture is a database three levels deep, whose free pages hold outdated
// and deleted entries.
type fixture struct {
	data     []byte // the file's pages
	meta     pages.Meta
	free     []uint64
	want     contents
	chats    map[string]contents
	branches []rawPage // the root is first
	leaves   []rawPage
	path     string
}

// Long ids make for a deep B+tree in a small file.
func chatID(i int) string { return fmt.Sprintf("chat%02d%s", i, strings.Repeat(".", 400)) }

func newFixture(t *testing.T) *fixture {
	f := &fixture{path: tempPath(t), want: contents{versionKey: "1"}, chats: map[string]contents{}}
	s, rng := openAt(t, f.path, Options{}), rand.New(rand.NewPCG(1, 1))
	commit := func(entries []store.Entry) {
		check(t, write(s, entries...))
		f.want.apply(entries)
	}
	commit([]store.Entry{set(versionKey, "1")}) // as its conversations have no version marks
	for round := range uint64(6) {
		var entries []store.Entry
		for i := range 20 {
			for j, record := range exchange(rng) {
				entries = append(entries, store.Entry{Key: turnKey(chatID(i), round*3+uint64(j)), Value: record})
			}
			entries = append(entries, set(chatID(i)+"\x00z", fmt.Sprint(round)))
		}
		commit(entries)
	}
	commit([]store.Entry{{Key: turnKey(chatID(3), 50), Value: noise(rng, 50_000)}})
	var forget []store.Entry
	for _, key := range f.want.keys() {
		switch checksum.Conversation([]byte(key)) {
		case chatID(7):
			forget = append(forget, store.Entry{Key: []byte(key)})
		case chatID(12):
			forget = append(forget, set(key, strings.Repeat("*", 900)))
		}
	}
	commit(forget)
	check(t, s.Close())

	for i := range 20 {
		f.chats[chatID(i)] = maps.Clone(f.want)
		maps.DeleteFunc(f.chats[chatID(i)], func(key, _ string) bool { return !strings.HasPrefix(key, chatID(i)) })
	}
	data := must(os.ReadFile(f.path))
	last := &snapshot{Snapshot: must(pages.Inspect(data)).LastCommit}
	f.meta = last.Meta
	f.data = data[:f.meta.Size()]
	f.free = rawPageAt(f.data, f.meta.Freelist).freeIDs()
	f.collect(rootOf(last))
	if len(f.branches) < 3 {
		t.Fatal("the fixture is too shallow")
	}
	return f
}

func (f *fixture) collect(id uint64) {
	p := rawPageAt(f.data, id)
	if p.isLeaf() {
		f.leaves = append(f.leaves, p)
		return
	}
	f.branches = append(f.branches, p)
	for i := range p.count {
		f.collect(p.child(i))
	}
}

// copy returns the file's bytes, as closed or else as left by a crash.
func (f *fixture) copy(crashed bool) []byte {
	data := bytes.Clone(f.data)
	if crashed {
		olderMeta := pageOf(data, (f.meta.TxID+1)%2)
		clear(olderMeta[512:]) // the close mark
	}
	return data
}

func (f *fixture) place(t *testing.T, data []byte) string {
	check(t, os.WriteFile(f.path, data, 0o600))
	return f.path
}

func second[T any](_ T, err error) error { return err }

// An outcome is what became of a damaged file.
type outcome struct {
	refused    bool // by Open
	faults     []error
	unreadable []string // conversations
	lost       int      // entries that Salvage did not copy
	report     SalvageReport
}

// try puts a damaged file through everything. It fails the test on wrong data,
// an untyped error, damage that Verify misses, or a write that does harm.
func (f *fixture) try(t *testing.T, data []byte) (o outcome) {
	t.Helper()
	path := f.place(t, data)
	s, err := Open(path, Options{})
	if errors.Is(err, store.ErrNotDatabase) {
		return outcome{refused: true, lost: len(f.want)}
	}
	var saved contents
	o.refused = err != nil
	if o.refused {
		wantCorrupt(t, err)
		saved, o.report = f.salvage(t, path)
	} else {
		defer func() { check(t, s.Close()) }()
		o.unreadable = f.readAll(t, s)
		o.faults = must(s.Verify(t.Context()))
		for _, fault := range o.faults {
			wantCorrupt(t, fault)
		}
		saved, o.report = f.salvage(t, path)
		f.writeAll(t, s, o)
	}
	o.lost = len(f.want) - len(saved)
	harmed := len(o.unreadable) > 0 || o.lost > 0
	missedByVerify := harmed && !o.refused && len(o.faults) == 0
	missedBySalvage := o.lost > 0 && len(o.report.Faults) == 0
	if missedByVerify || missedBySalvage {
		t.Fatalf("damage went unreported: %+v", o)
	}
	return o
}

// readAll returns the conversations that give an error.
func (f *fixture) readAll(t *testing.T, s *Store) (unreadable []string) {
	t.Helper()
	for id, want := range f.chats {
		keys := conversation(id)
		for _, keys.Reverse = range []bool{true, false} {
			got, err := read(s, keys)
			if err == nil && !maps.Equal(got, want) {
				t.Fatalf("%.6s was read wrong: %d entries for %d", id, len(got), len(want))
			}
			if err != nil && wantCorrupt(t, err) != id {
				t.Fatalf("%v does not name %.6s", err, id)
			}
			if err != nil && !keys.Reverse {
				unreadable = append(unreadable, id)
			}
		}
	}
	check(t, s.View(t.Context(), func(r store.Reader) error {
		for key, want := range f.want {
			if got, err := r.Get([]byte(key)); !errkind.IsDamage(err) && string(got) != want {
				return fmt.Errorf("Get(%.6q) = %.20q, %w", key, got, err)
			}
		}
		return nil
	}))
	return unreadable
}

func (f *fixture) salvage(t *testing.T, path string) (contents, SalvageReport) {
	t.Helper()
	into := path + ".salvaged"
	report := must(Salvage(t.Context(), path, into, SalvageOptions{}))
	s := must(Open(into, Options{ReadOnly: true}))
	defer func() { check(t, errors.Join(s.Close(), os.Remove(into))) }()
	wantSound(t, s)
	saved := must(read(s, store.Range{}))
	for key, value := range saved {
		if want, ok := f.want[key]; !ok || value != want {
			t.Fatalf("Salvage brought back an old entry of %.6q", key)
		}
	}
	return saved, report
}

// writeAll adds to each conversation and deletes from it, and checks that all
// that was readable still is.
func (f *fixture) writeAll(t *testing.T, s *Store, before outcome) {
	t.Helper()
	chats := maps.Clone(f.chats)
	for i := range 20 {
		id := chatID(i)
		entries := []store.Entry{{Key: turnKey(id, 99), Value: make([]byte, 3000)}}
		for seq := range uint64(i % 2 * 15) {
			entries = append(entries, store.Entry{Key: turnKey(id, seq)})
		}
		if err := write(s, entries...); err != nil {
			wantCorrupt(t, err)
			continue
		}
		chats[id] = maps.Clone(chats[id])
		chats[id].apply(entries)
	}
	if after := (&fixture{chats: chats}).readAll(t, s); len(after) > len(before.unreadable) {
		t.Fatalf("writing raised the unreadable conversations from %d to %d", len(before.unreadable), len(after))
	}
}
