package bolt

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/histstore/histstore/store"
)

const versionKey = "\x00version"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

// wantCorrupt returns the conversation that err names.
func wantCorrupt(t testing.TB, err error) string {
	t.Helper()
	e, ok := errors.AsType[*store.CorruptError](err)
	if !ok {
		t.Fatalf("got %v, want a CorruptError", err)
	}
	return e.Conversation
}

// rounds is usual, unless $HISTSTORE_TEST_ROUNDS asks for more.
func rounds(usual int) int {
	n, _ := strconv.Atoi(os.Getenv("HISTSTORE_TEST_ROUNDS"))
	return max(n, usual)
}

func tempPath(t testing.TB) string { return filepath.Join(t.TempDir(), "test.db") }

func openAt(t testing.TB, path string, opts Options) *Store {
	t.Helper()
	s, err := Open(path, opts)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

// beside returns the names in the directory of path.
func beside(path string) (names []string) {
	for _, e := range must(os.ReadDir(filepath.Dir(path))) {
		names = append(names, e.Name())
	}
	return names
}

func set(key, value string) store.Entry { return store.Entry{Key: []byte(key), Value: []byte(value)} }

func writes(entries ...store.Entry) func(store.Reader) ([]store.Entry, error) {
	return func(store.Reader) ([]store.Entry, error) { return entries, nil }
}

func write(s store.Store, entries ...store.Entry) error {
	return s.Update(context.Background(), store.All, writes(entries...))
}

func conversation(id string) store.Range {
	return store.Range{From: []byte(id + "\x00"), To: []byte(id + "\x01")}
}

// contents are keys and their values.
type contents map[string]string

func read(s store.Store, keys store.Range) (contents, error) {
	c := contents{}
	return c, s.View(context.Background(), func(r store.Reader) error {
		return r.Scan(keys, func(key, value []byte) bool {
			c[string(key)] = string(value)
			return true
		})
	})
}

func (c contents) apply(entries []store.Entry) {
	for _, e := range entries {
		if e.Value == nil {
			delete(c, string(e.Key))
		} else {
			c[string(e.Key)] = string(e.Value)
		}
	}
}

func (c contents) keys() []string { return slices.Sorted(maps.Keys(c)) }

func wantContents(t testing.TB, s store.Store, want contents) {
	t.Helper()
	got, err := read(s, store.Range{})
	if err != nil || !maps.Equal(got, want) {
		t.Fatalf("read %d entries, %v, want %d and the same", len(got), err, len(want))
	}
}

func wantSound(t testing.TB, s *Store) {
	t.Helper()
	if faults, err := s.Verify(t.Context()); len(faults) > 0 || err != nil {
		t.Fatalf("Verify = %v, %v", faults, err)
	}
}

func turnKey(id string, seq uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte(id+"\x00t"), seq)
}

func noise(rng *rand.Rand, n int) []byte {
	b := make([]byte, n+7)
	for i := 0; i < n; i += 8 {
		binary.LittleEndian.PutUint64(b[i:], rng.Uint64())
	}
	return b[:n]
}

// appendTurns adds records to a conversation, and counts them in its header.
func appendTurns(s store.Store, id string, records ...[]byte) (count uint64, err error) {
	err = s.Update(context.Background(), id, func(r store.Reader) ([]store.Entry, error) {
		header, err := r.Get([]byte(id + "\x00z"))
		count, _ = strconv.ParseUint(string(header), 10, 64) // absent is zero
		entries := make([]store.Entry, 0, len(records)+1)
		for _, record := range records {
			count++
			entries = append(entries, store.Entry{Key: turnKey(id, count), Value: record})
		}
		return append(entries, set(id+"\x00z", strconv.FormatUint(count, 10))), err
	})
	return count, err
}

// countTurns returns the number of turns, having checked it against the header.
func countTurns(t testing.TB, s store.Store, id string) int {
	t.Helper()
	c, err := read(s, conversation(id))
	check(t, err)
	n, _ := strconv.Atoi(c[id+"\x00z"])
	if n != max(len(c)-1, 0) {
		t.Fatalf("%s has %d turns, and its header says %d", id, len(c)-1, n)
	}
	return n
}

// exchange returns three records of the sizes that compressed turns have.
func exchange(rng *rand.Rand) [][]byte {
	result := 1250
	if rng.IntN(20) == 0 {
		result = 9000
	}
	var records [][]byte
	for _, size := range []int{300, 650, result} {
		records = append(records, noise(rng, size/2+rng.IntN(size)))
	}
	return records
}
