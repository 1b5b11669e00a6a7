package pages

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/histstore/histstore/store"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantDamage fails unless err is damage whose message has the given text.
func wantDamage(t testing.TB, err error, text string) {
	t.Helper()
	_, damaged := errors.AsType[*store.CorruptError](err)
	if !damaged || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want damage with %q", err, text)
	}
}

func noHeartbeat() error { return nil }

// deepCount is enough entries for a B+tree of three levels.
const deepCount = 400

// keyOf returns a long key, which makes a B+tree deep in a small file.
func keyOf(i int) []byte   { return fmt.Appendf(nil, "chat%03d\x00%300s", i, "") }
func valueOf(i int) []byte { return fmt.Appendf(nil, "value %d", i) }

// A sample is a file that bbolt wrote, and its undamaged last commit.
type sample struct {
	Snapshot
	keys [][]byte
}

// newSample has bbolt write count entries, first with outdated values and then
// with those of valueOf. The file has no close mark.
func newSample(t testing.TB, count int) *sample {
	path := filepath.Join(t.TempDir(), "test.db")
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{PageSize: minPageSize, NoSync: true})
	check(t, err)
	s := new(sample)
	for i := range count {
		s.keys = append(s.keys, keyOf(i))
	}
	outdated := func(int) []byte { return []byte("outdated") }
	for _, value := range []func(int) []byte{outdated, valueOf} {
		check(t, db.Update(func(tx *bbolt.Tx) error {
			bucket, err := tx.CreateBucketIfNotExists([]byte(BucketName))
			check(t, err)
			for i, key := range s.keys {
				check(t, bucket.Put(key, Encode(key, value(i))))
			}
			return bucket.SetSequence(Sequence(uint64(tx.ID()), false))
		}))
	}
	check(t, db.Close())
	data, err := os.ReadFile(path)
	check(t, err)
	s.Snapshot = inspect(t, data).LastCommit
	return s
}

func inspect(t testing.TB, data []byte) *Inspection {
	t.Helper()
	in, err := Inspect(data)
	check(t, err)
	return &in
}

// path returns the steps to entry i.
func (s *sample) path(t testing.TB, i int) []Step {
	at := s.Cursor()
	_, err := at.Locate(keyOf(i))
	check(t, err)
	return at.Path()
}

// A fileCopy is the bytes of a sample, for a test to damage.
type fileCopy []byte

func (s *sample) copy() fileCopy { return slices.Clone(s.data) }

func (f fileCopy) page(id uint64) []byte { return f[id*minPageSize:][:minPageSize] }

func (f fileCopy) WriteAt(b []byte, offset int64) (int, error) { return copy(f[offset:], b), nil }

// relink points the element at a step to another child.
func (f fileCopy) relink(branch Step, child uint64) {
	binary.NativeEndian.PutUint64(f.page(branch.id)[headerSize+branch.index*elementSize+8:], child)
}

// scan returns the keys in a range.
func scan(s *Snapshot, keys store.Range) (seen [][]byte, err error) {
	err = s.Scan(keys, func(key, _ []byte) bool {
		seen = append(seen, key)
		return true
	})
	return seen, err
}

func sameKeys(a, b [][]byte) bool { return slices.EqualFunc(a, b, bytes.Equal) }
