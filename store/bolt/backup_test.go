package bolt

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/histstore/histstore/store"
)

// A hookedContext calls a function whenever long work asks whether to go on.
type hookedContext struct {
	context.Context
	hook func()
}

func (c hookedContext) Err() error {
	c.hook()
	return c.Context.Err()
}

// duringBuild returns a context that calls fn once, while a backup is being built at path.
func duringBuild(ctx context.Context, path string, fn func()) context.Context {
	var once sync.Once
	return hookedContext{ctx, func() {
		if len(must(filepath.Glob(path+".partial-[0-9]*"))) > 0 {
			once.Do(fn)
		}
	}}
}

func TestNobodyWaitsWhileBackupIsBuilt(t *testing.T) {
	for name, opts := range map[string]Options{"by a command": {ReadOnly: true}, "by the app": {}} {
		t.Run(name, func(t *testing.T) {
			app, path := openAt(t, tempPath(t), Options{}), tempPath(t)
			must(appendTurns(app, "a", []byte("before")))
			source := app
			if opts.ReadOnly {
				source = openAt(t, app.path, opts)
			}
			check(t, source.Backup(duringBuild(t.Context(), path, func() {
				visit(t, app.path, true)
				must(appendTurns(app, "a", []byte("during")))
			}), path))
			wantFiles(t, path, "test.db")
			if live, saved := countTurns(t, app, "a"), countTurns(t, openAt(t, path, Options{}), "a"); live != 2 || saved != 1 {
				t.Errorf("the database has %d turns and the backup %d, want 2 and 1", live, saved)
			}
		})
	}
}

func TestCloseWaitsForABackup(t *testing.T) {
	s, path := openAt(t, tempPath(t), Options{}), tempPath(t)
	must(appendTurns(s, "a", []byte("kept")))
	closed := make(chan error, 1)
	closeOnce := sync.OnceFunc(func() {
		go func() { closed <- s.Close() }()
		time.Sleep(20 * time.Millisecond)
	})
	check(t, s.Backup(hookedContext{t.Context(), closeOnce}, path))
	check(t, <-closed)
}

func TestCancelledBackupLeavesNothing(t *testing.T) {
	s, path := openAt(t, tempPath(t), Options{}), tempPath(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	wantError(t, s.Backup(duringBuild(ctx, path, cancel), path), context.Canceled)
	wantFiles(t, path)
}

func TestBackupHasNoDeletedBytes(t *testing.T) {
	s, path := openAt(t, tempPath(t), Options{}), tempPath(t)
	check(t, write(s, set("a\x00", strings.Repeat("secret", 200_000))))
	check(t, write(s, store.Entry{Key: []byte("a\x00")}))
	check(t, s.Backup(t.Context(), path))
	if bytes.Contains(must(os.ReadFile(path)), []byte("secret")) {
		t.Error("deleted bytes are in the backup")
	}
}

// A hookedWriter calls a function after each write.
type hookedWriter struct {
	io.Writer
	hook func()
}

func (w hookedWriter) Write(p []byte) (int, error) {
	defer w.hook()
	return w.Writer.Write(p)
}

func TestRawCopyCatchesUp(t *testing.T) {
	for name, change := range map[string]func(*testing.T, *busyStore){
		"growth":     func(t *testing.T, app *busyStore) { app.commit(t, 4, partSize/4) },
		"journal":    func(t *testing.T, app *busyStore) { app.commit(t, minJournalGroup, 100) },
		"compaction": func(t *testing.T, app *busyStore) { _, _, err := app.Compact(t.Context()); check(t, err) },
	} {
		for by, opts := range map[string]Options{"command": {ReadOnly: true}, "app": {}} {
			t.Run(name+"/by="+by, func(t *testing.T) {
				app := newBusyStore(t)
				app.commit(t, 8, partSize/4)
				source := app.Store
				if opts.ReadOnly {
					source = openAt(t, app.path, opts)
				}
				raw := must(newRawCopy(tempPath(t)))
				defer func() { check(t, raw.close()) }()
				changes := 0
				check(t, source.readInParts(t.Context(), hookedWriter{raw.file, func() { change(t, app); changes++ }}))
				copied := must(raw.catchUp(t.Context(), source))
				check(t, errors.Join(source.Close(), app.Close()))

				got := contents{}
				check(t, (&reader{snapshot: copied}).Scan(store.Range{}, func(key, value []byte) bool {
					got[string(key)] = string(value)
					return true
				}))
				if faults := must(copied.Verify(t.Context().Err)); len(faults) > 0 || !maps.Equal(got, app.want) || changes < 2 {
					t.Errorf("after %d changes the copy has %d entries of %d, and the faults %v", changes, len(got), len(app.want), faults)
				}
			})
		}
	}
}
