package bolt

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"testing"

	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt/internal/pages"
)

// A busyStore makes groups of updates that are large enough for the journal.
type busyStore struct {
	*Store
	rng  *rand.Rand
	want contents
}

func newBusyStore(t *testing.T) *busyStore {
	return &busyStore{openAt(t, tempPath(t), Options{}), rand.New(rand.NewPCG(4, 4)), contents{versionKey: "2"}}
}

// commit adds, replaces and deletes keys of some conversations, with values of about size bytes.
func (c *busyStore) commit(t *testing.T, updates, size int) {
	var calls []func()
	for i := range updates {
		id := fmt.Sprint("chat", i)
		entries := []store.Entry{
			{Key: turnKey(id, c.rng.Uint64N(8))},
			{Key: turnKey(id, c.rng.Uint64N(8)), Value: noise(c.rng, c.rng.IntN(2*size))},
			set(id+"\x00z", fmt.Sprint(c.rng.Int())),
		}
		c.want.apply(entries)
		calls = append(calls, func() {
			if err := c.Update(t.Context(), id, writes(entries...)); err != nil {
				t.Error(err)
			}
		})
	}
	inOneGroup(t, c.Store, func() {}, calls...)
}

func journalOf(t *testing.T, s *Store) (j journal) {
	check(t, s.View(t.Context(), func(r store.Reader) error { j = r.(*reader).snapshot.journal; return nil }))
	return j
}

func wantJournal(t *testing.T, s *Store, want bool) {
	t.Helper()
	if n := journalOf(t, s).entries; n > 0 != want {
		t.Fatalf("the journal has %d entries", n)
	}
}

func TestJournalIsOnlyForHeavyLoad(t *testing.T) {
	c := newBusyStore(t)
	c.commit(t, minJournalGroup-1, 100)
	wantJournal(t, c.Store, false)
	c.commit(t, minJournalGroup, 100)
	c.commit(t, 2, 100)
	wantJournal(t, c.Store, true)
	wantContents(t, c.Store, c.want)

	check(t, write(c, set("alone", "1")))
	c.want["alone"] = "1"
	wantJournal(t, c.Store, false)

	c.commit(t, minJournalGroup, 100)
	check(t, c.Close())
	s := openAt(t, c.path, Options{})
	wantJournal(t, s, false)
	wantContents(t, s, c.want)
	wantSound(t, s)
}

func TestJournalIsFlushedWhenFull(t *testing.T) {
	c, flushed := newBusyStore(t), 0
	for range 20 {
		c.commit(t, 20, 20_000)
		if size := journalOf(t, c.Store).size; size == 0 {
			flushed++
		} else if size > maxJournalBytes*21/20 {
			t.Fatalf("the journal has %d bytes", size)
		}
		wantContents(t, c.Store, c.want)
	}
	wantSound(t, c.Store)
	if flushed < 2 || flushed > 5 {
		t.Errorf("it was flushed %d times", flushed)
	}
}

func TestReaderKeepsItsJournal(t *testing.T) {
	c := newBusyStore(t)
	c.commit(t, 20, 1000)
	then := maps.Clone(c.want)
	check(t, c.View(t.Context(), func(r store.Reader) error {
		for range 3 {
			c.commit(t, 20, 1000)
		}
		check(t, write(c, set("alone", "1")))
		got := contents{}
		err := r.Scan(store.Range{Reverse: true}, func(key, value []byte) bool { got[string(key)] = string(value); return true })
		if !maps.Equal(got, then) {
			t.Error("the snapshot has changed")
		}
		return err
	}))
}

func TestJournalSurvivesCrash(t *testing.T) {
	c := newBusyStore(t)
	c.commit(t, 10, 1000)
	for range 5 {
		c.commit(t, 20, 1000)
	}
	for name, recoverFrom := range map[string]func(path string) *Store{
		"read": func(path string) *Store {
			s := openAt(t, path, Options{ReadOnly: true})
			wantJournal(t, s, true)
			return s
		},
		"write": func(path string) *Store {
			s := openAt(t, path, Options{})
			check(t, write(s, set(versionKey, "2")))
			wantJournal(t, s, false)
			return s
		},
		"compact": func(path string) *Store {
			s := openAt(t, path, Options{})
			_, _, err := s.Compact(t.Context())
			check(t, err)
			wantJournal(t, s, false)
			return s
		},
		"backup": func(path string) *Store {
			check(t, openAt(t, path, Options{}).Backup(t.Context(), path+".bak"))
			return openAt(t, path+".bak", Options{})
		},
		"salvage": func(path string) *Store {
			if report := must(Salvage(t.Context(), path, path+".new", SalvageOptions{})); len(report.Faults) > 0 {
				t.Errorf("Salvage = %+v", report)
			}
			return openAt(t, path+".new", Options{})
		},
	} {
		t.Log(name)
		s := recoverFrom(crashOf(t, c.Store, noPages))
		wantContents(t, s, c.want)
		wantSound(t, s)
	}
}

// Without all of the journal, no conversation is known to be current.
func TestDamagedJournal(t *testing.T) {
	c := newBusyStore(t)
	c.commit(t, 10, 1000)
	for range 3 {
		c.commit(t, 20, 1000)
	}
	check(t, c.View(t.Context(), func(r store.Reader) error {
		last := r.(*reader).snapshot
		for _, n := range []int{0, last.journal.entries / 2, last.journal.entries - 1} {
			leaf := locate(last, journalKey(n)).Leaf()
			_, start := rawPageAt(must(os.ReadFile(c.path)), leaf.ID()).keySpan(leaf.Index())
			for _, harm := range []func([]byte){func(p []byte) { clear(p) }, func(p []byte) { p[start+9]++ }} {
				path := crashOf(t, c.Store, noPages)
				data := must(os.ReadFile(path))
				harm(data[leaf.ID()*pageSize:][:leaf.Size()])
				check(t, os.WriteFile(path, data, 0o600))
				wantCorrupt(t, second(Open(path, Options{})))

				report := must(Salvage(t.Context(), path, path+".new", SalvageOptions{}))
				saved := must(read(openAt(t, path+".new", Options{}), store.Range{}))
				maps.DeleteFunc(saved, func(key, value string) bool { return c.want[key] != value })
				if !bytes.Contains(fmt.Append(nil, report.Faults), []byte("journal")) || len(saved) < len(c.want)/2 {
					t.Errorf("entry %d: %d of %d are current, after %v", n, len(saved), len(c.want), report.Faults)
				}
			}
		}
		return nil
	}))
}

func TestJournalKeysAreNotTheCallers(t *testing.T) {
	c := newBusyStore(t)
	c.commit(t, 20, 100)
	if err := write(c, store.Entry{Key: journalKey(0)}); err == nil {
		t.Error("an entry of the journal was deleted")
	}
	check(t, c.View(t.Context(), func(r store.Reader) error {
		if must(r.Get(journalKey(0))) != nil {
			t.Error("an entry of the journal was read")
		}
		return nil
	}))
}

// FuzzJournal reads back what was written, and survives any other value that has its checksum.
func FuzzJournal(f *testing.F) {
	f.Add([]byte(""), []byte("\x01a"))
	f.Add([]byte("value"), []byte("\x01a\x01x"))
	f.Add(make([]byte, 2*journalEntrySize), []byte("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"))
	f.Fuzz(func(t *testing.T, value, junk []byte) {
		first, entries := journal{}.with(must(newChanges([]store.Entry{{Key: []byte("a"), Value: value}, set("b", "old"), set("c", "old")})))
		want, more := first.with(must(newChanges([]store.Entry{{Key: []byte("b")}, {Key: []byte("c"), Value: junk}})))
		if got, err := parseJournal(append(entries, more...)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("read %+v, %v, want %+v", got, err, want)
		}
		if _, err := parseJournal(changes{{key: journalKey(0), stored: pages.Encode(journalKey(0), junk)}}); err != nil {
			wantCorrupt(t, err)
		}
	})
}
