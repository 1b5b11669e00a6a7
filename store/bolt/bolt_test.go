package bolt

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/histstore/histstore/migrations/schema"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/storetest"
)

func TestStore(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return openAt(t, tempPath(t), Options{}) })
}

func wantMode(t *testing.T, path string, want fs.FileMode) {
	t.Helper()
	if got := must(os.Stat(path)).Mode().Perm(); got != want && runtime.GOOS != "windows" {
		t.Errorf("%s has mode %v, want %v", path, got, want)
	}
}

func wantFiles(t *testing.T, path string, want ...string) {
	t.Helper()
	if got := beside(path); !slices.Equal(got, want) {
		t.Errorf("the directory holds %q, want %q", got, want)
	}
}

func TestCreateAndReopen(t *testing.T) {
	path := tempPath(t)
	s := openAt(t, path, Options{})
	check(t, write(s, set("a", "1")))
	check(t, s.Close())
	wantMode(t, path, 0o600)
	wantFiles(t, path, "test.db", "test.db.lock", "test.db.wait")

	before := must(os.ReadFile(path))
	for _, opts := range []Options{{}, {MustExist: true}, {ReadOnly: true}} {
		s = openAt(t, path, opts)
		wantContents(t, s, contents{versionKey: "2", "a": "1"})
		wantSound(t, s)
	}
	wantError(t, write(s, set("a", "2")), ErrReadOnly)
	_, _, err := s.Compact(t.Context())
	wantError(t, err, ErrReadOnly)
	if !bytes.Equal(before, must(os.ReadFile(path))) {
		t.Error("reading changed the file")
	}
}

func TestMissingFile(t *testing.T) {
	path := tempPath(t)
	for path, opts := range map[string]Options{path: {MustExist: true}, path + "2": {ReadOnly: true}, filepath.Join(path, "x"): {}, "": {}} {
		_, err := Open(path, opts)
		wantError(t, err, fs.ErrNotExist)
		if !strings.Contains(err.Error(), path) {
			t.Errorf("%q does not name the path", err)
		}
	}
	wantFiles(t, path)
}

func TestNotDatabase(t *testing.T) {
	foreign := func(buckets ...string) []byte {
		path := tempPath(t)
		db := must(bbolt.Open(path, 0o600, nil))
		for _, name := range buckets {
			check(t, db.Update(func(tx *bbolt.Tx) error { return must(tx.CreateBucket([]byte(name))).Put([]byte("k"), nil) }))
		}
		check(t, db.Close())
		return must(os.ReadFile(path))
	}
	for name, content := range map[string][]byte{
		"empty": nil, "text": []byte("[]"), "noise": noise(rand.New(rand.NewPCG(1, 1)), 100_000), "zeros": make([]byte, 1<<16),
		"empty bbolt": foreign(), "foreign bbolt": foreign("users"), "two buckets": foreign("a", "b"),
	} {
		t.Run(name, func(t *testing.T) {
			path := tempPath(t)
			check(t, os.WriteFile(path, content, 0o600))
			for _, opts := range []Options{{}, {ReadOnly: true}} {
				_, err := Open(path, opts)
				wantError(t, err, store.ErrNotDatabase)
			}
			_, err := Salvage(t.Context(), path, path+".new", SalvageOptions{})
			wantError(t, err, store.ErrNotDatabase)
			wantFiles(t, path, "test.db")
			if !bytes.Equal(content, must(os.ReadFile(path))) {
				t.Error("the file was changed")
			}
		})
	}
	_, err := Open(t.TempDir(), Options{})
	wantError(t, err, store.ErrNotDatabase)
}

func TestNewerVersion(t *testing.T) {
	path := tempPath(t)
	running, newer := openAt(t, path, Options{}), openAt(t, path, Options{})
	check(t, write(newer, set(versionKey, "3")))
	check(t, newer.Close())
	before := must(os.ReadFile(path))

	_, openErr := Open(path, Options{})
	_, salvageErr := Salvage(t.Context(), path, path+".new", SalvageOptions{})
	for _, err := range []error{openErr, salvageErr, write(running, set("a", "1"))} {
		if _, ok := errors.AsType[*schema.VersionError](err); !ok {
			t.Errorf("got %v, want a VersionError", err)
		}
	}
	if !bytes.Equal(before, must(os.ReadFile(path))) {
		t.Error("the file was changed")
	}
}

func TestScanDoesNotAllocatePerEntry(t *testing.T) {
	s := openAt(t, tempPath(t), Options{})
	must(appendTurns(s, "a", slices.Repeat([][]byte{make([]byte, 500)}, 5000)...))
	allocs := testing.AllocsPerRun(5, func() {
		check(t, s.View(t.Context(), func(r store.Reader) error {
			return r.Scan(conversation("a"), func(_, _ []byte) bool { return true })
		}))
	})
	if allocs > 50 {
		t.Errorf("%v allocations for 5000 entries", allocs)
	}
}
