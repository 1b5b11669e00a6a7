package bolt

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/histstore/histstore/store"
)

// keepAppending appends to id until the returned function is called, which
// returns the number of turns acknowledged.
func keepAppending(t testing.TB, s store.Store, id string) (stop func() int) {
	ctx, cancel := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	n := 0
	wg.Go(func() {
		for ; ctx.Err() == nil; n++ {
			if _, err := appendTurns(s, id, make([]byte, 700)); err != nil {
				t.Error(err)
				return
			}
		}
	})
	return func() int {
		cancel()
		wg.Wait()
		return n
	}
}

func TestBackupOfLiveDatabase(t *testing.T) {
	s := openAt(t, tempPath(t), Options{})
	defer keepAppending(t, s, "a")()
	for range 5 {
		path, acknowledged := tempPath(t), countTurns(t, s, "a")
		check(t, s.Backup(t.Context(), path))
		wantFiles(t, path, "test.db")
		wantMode(t, path, 0o600)
		backup := openAt(t, path, Options{})
		wantSound(t, backup)
		if n := countTurns(t, backup, "a"); n < acknowledged {
			t.Errorf("the backup has %d turns of %d", n, acknowledged)
		}
	}
}

func TestBackupNeverOverwrites(t *testing.T) {
	s, path := openAt(t, tempPath(t), Options{}), tempPath(t)
	check(t, os.WriteFile(path, []byte("precious"), 0o600))
	wantError(t, s.Backup(t.Context(), path), fs.ErrExist)
	_, err := Salvage(t.Context(), s.path, path, SalvageOptions{})
	wantError(t, err, fs.ErrExist)

	late := path + "2"
	wantError(t, buildNew(late, func(*builder) error { return os.Rename(path, late) }), fs.ErrExist)
	wantFiles(t, path, "test.db2")
	if got := must(os.ReadFile(late)); string(got) != "precious" {
		t.Errorf("the file holds %.20q", got)
	}
}

func TestCompact(t *testing.T) {
	path := tempPath(t)
	s, secret := openAt(t, path, Options{}), strings.Repeat("secret", 200_000)
	check(t, os.Chmod(path, 0o640))
	check(t, write(s, set("secret\x00", secret), set("redacted\x00", secret), set("kept\x00", "kept")))
	check(t, write(s, store.Entry{Key: []byte("secret\x00")}, set("redacted\x00", "***")))
	size := must(os.Stat(path)).Size()

	before, after, err := s.Compact(t.Context())
	check(t, err)
	file := must(os.ReadFile(path))
	if before != size || after != int64(len(file)) || after > before/4 {
		t.Errorf("Compact = %d, %d; the file went from %d to %d", before, after, size, len(file))
	}
	if bytes.Contains(file, []byte("secret")) {
		t.Error("removed bytes are still in the file")
	}
	wantMode(t, path, 0o640)
	wantFiles(t, path, "test.db", "test.db.lock", "test.db.wait")
	check(t, write(s, set("new\x00", "new")))
	wantContents(t, s, contents{versionKey: "2", "redacted\x00": "***", "kept\x00": "kept", "new\x00": "new"})
	wantSound(t, s)
}

func TestMaintenanceIsRefused(t *testing.T) {
	s := openAt(t, tempPath(t), Options{})
	wantAll := func(ctx context.Context, want error) {
		_, _, compactErr := s.Compact(ctx)
		_, checkErr := s.Verify(ctx)
		for _, err := range []error{compactErr, checkErr, s.Backup(ctx, s.path+".bak")} {
			wantError(t, err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	wantAll(ctx, context.Canceled)
	check(t, s.Close())
	wantAll(t.Context(), store.ErrClosed)
}
