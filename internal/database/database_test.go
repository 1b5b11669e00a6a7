package database_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/database"
	"github.com/histstore/histstore/internal/pgtest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFile(t *testing.T) database.Location {
	return database.Location(filepath.Join(t.TempDir(), "history.db"))
}

// onEachBackEnd runs a test on a file and on Postgres, neither of which holds a database yet.
func onEachBackEnd(t *testing.T, test func(*testing.T, database.Location)) {
	t.Run("file", func(t *testing.T) { test(t, newFile(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, database.Location(pgtest.URL(t))) })
}

func open(t *testing.T, l database.Location, access database.Access) *history.History {
	t.Helper()
	s, err := l.Open(t.Context(), access)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return history.New(s)
}

func say(t *testing.T, h *history.History, id string) error {
	_, err := h.Conversation(id).Append(t.Context(), canonical.User("hi"))
	return err
}

func wantMissing(t *testing.T, l database.Location) {
	t.Helper()
	for _, access := range []database.Access{database.Read, database.Write, database.WriteIfPermitted} {
		if s, err := l.Open(t.Context(), access); s != nil || !errors.Is(err, fs.ErrNotExist) {
			t.Fatalf("access %d: got %v, %v; want no database", access, s, err)
		}
	}
}

// wantTurns checks the length of the conversation "a".
func wantTurns(t *testing.T, l database.Location, want int) {
	t.Helper()
	info, err := open(t, l, database.Read).Conversation("a").Info(t.Context())
	if err != nil || info.Turns != want {
		t.Errorf("got %d turns, %v; want %d", info.Turns, err, want)
	}
}

func TestOnlyAWriteCreatesTheDatabase(t *testing.T) {
	onEachBackEnd(t, func(t *testing.T, l database.Location) {
		for _, access := range []database.Access{database.ReadOrEmpty, database.Create} {
			if ids, err := database.IDs(t.Context(), open(t, l, access), "", 0); err != nil || len(ids) > 0 {
				t.Errorf("access %d: got %q, %v; want an empty database", access, ids, err)
			}
		}
		h := open(t, l, database.Create)
		if err := h.Conversation("a").Rewind(t.Context(), 1); !errors.Is(err, history.ErrNotFound) {
			t.Errorf("rewinding gave %v", err)
		}
		_, err := h.ImportAll(t.Context(), nil, history.ImportOptions{})
		check(t, err)
		wantMissing(t, l)

		check(t, say(t, h, "a"))
		wantTurns(t, l, 1)
	})
}

func TestRaceToCreateLosesNothing(t *testing.T) {
	onEachBackEnd(t, func(t *testing.T, l database.Location) {
		first := open(t, l, database.Create)
		second := open(t, l, database.Create)
		var wg sync.WaitGroup
		for _, h := range []*history.History{first, first, second, second} {
			wg.Go(func() {
				if err := say(t, h, "a"); err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
		wantTurns(t, l, 4)
	})
}

func TestFailedCreationIsTriedAgain(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "later")
	l := database.Location(filepath.Join(dir, "history.db"))
	h := open(t, l, database.Create)
	if say(t, h, "a") == nil {
		t.Fatal("a turn was stored in a directory that does not exist")
	}
	check(t, os.Mkdir(dir, 0o700))
	check(t, say(t, h, "a"))
	wantTurns(t, l, 1)
}

func TestReadChangesNoFile(t *testing.T) {
	l := newFile(t)
	check(t, say(t, open(t, l, database.Create), "a"))
	for _, access := range []database.Access{database.Read, database.ReadOrEmpty} {
		if say(t, open(t, l, access), "a") == nil {
			t.Errorf("access %d stored a turn", access)
		}
	}
	check(t, say(t, open(t, l, database.WriteIfPermitted), "a"))
	wantTurns(t, l, 2)
}

func TestWriteIfPermittedReadsAProtectedFile(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may write any file")
	}
	l := newFile(t)
	h, err := history.Open(string(l))
	check(t, err)
	check(t, errors.Join(say(t, h, "a"), h.Close(), os.Chmod(string(l), 0o400)))
	if _, err := l.Open(t.Context(), database.Write); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("opening it to write gave %v", err)
	}
	_, err = open(t, l, database.WriteIfPermitted).Conversation("a").Info(t.Context())
	check(t, err)
}

func TestPasswordsStayOutOfMessages(t *testing.T) {
	for _, l := range []database.Location{"postgress://ann:secret@db.invalid/chats", "host=db.invalid password=secret"} {
		if _, err := l.Open(t.Context(), database.Create); !errors.Is(err, database.ErrBadLocation) {
			t.Errorf("%s: got %v", string(l), err)
		}
	}
	for _, l := range []database.Location{"postgres://ann:secret@db.invalid", "postgresql://ann:secret@db.invalid"} {
		if name := fmt.Sprint(l); strings.Contains(name, "secret") {
			t.Errorf("the database is called %q", name)
		}
	}
}
