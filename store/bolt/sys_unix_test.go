//go:build unix

package bolt

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/histstore/histstore/internal/errkind"
	"github.com/histstore/histstore/store"
)

func init() {
	// guest reads as a user who can write nothing.
	roles["guest"] = func(path string) {
		if os.Geteuid() == 0 {
			if err := syscall.Setuid(65534); err != nil {
				panic(err)
			}
		}
		s := must(Open(path, Options{ReadOnly: true}))
		for {
			fmt.Println(len(must(read(s, conversation("visitor")))))
			time.Sleep(time.Millisecond)
		}
	}
}

func TestReadOnlyDirectory(t *testing.T) {
	path := tempPath(t)
	dir := filepath.Dir(path)
	visit(t, path, false)
	for _, err := range []error{os.Remove(path + ".lock"), os.Remove(path + ".wait"), os.Chmod(path, 0o644), os.Chmod(dir, 0o555), os.Chmod(filepath.Dir(dir), 0o755)} {
		check(t, err)
	}
	guest := start(t, "guest", path).awaitTotal(1)
	wantFiles(t, path, "test.db")

	check(t, os.Chmod(dir, 0o755))
	visit(t, path, false)
	if lines := guest.await(3).kill(); lines[0] != "2" || lines[len(lines)-1] != "3" {
		t.Errorf("the guest read %v entries, want 2 and later 3", lines)
	}
}

func TestLinksShareSideFiles(t *testing.T) {
	path, link := tempPath(t), tempPath(t)
	check(t, os.Symlink(path, link))
	s := openAt(t, link, Options{}) // it dangles as yet
	visit(t, path, false)
	_, _, err := s.Compact(t.Context())
	check(t, err)
	wantFiles(t, link, "test.db")
	if must(os.Readlink(link)) != path || countTurns(t, s, "visitor") != 1 {
		t.Error("the link and its target have come apart")
	}
}

// inChild runs the test in a process of its own, as a limit would hit go test's log.
// It reports whether this is that process.
func inChild(t *testing.T) bool {
	if os.Getenv("HISTSTORE_TEST_ROLE") != "" {
		return true
	}
	cmd := exec.Command(must(os.Executable()), "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "HISTSTORE_TEST_ROLE=limited")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return false
}

func TestJournalIsFlushedInLittleRoom(t *testing.T) {
	if !inChild(t) {
		return
	}
	s := populated(t, 200)
	var limit syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	limit.Cur = uint64(must(os.Stat(s.path)).Size()) + 1500<<10 // less than a page for each conversation
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	for first := 0; first < 200; first += 20 {
		burst(t, s, first)
	}
	wantJournal(t, s, true)
	must(appendTurns(s, numbered(0), []byte("turn")))
	wantJournal(t, s, false)
	if countTurns(t, s, numbered(0)) != 14 || countTurns(t, s, numbered(199)) != 13 {
		t.Error("a turn is lost")
	}
	wantSound(t, s)
}

func TestFileSizeLimit(t *testing.T) {
	if !inChild(t) {
		return
	}
	s := openAt(t, tempPath(t), Options{})
	var old syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &old))
	lift := func() { check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &old)) }
	defer lift()
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 4 << 20, Max: old.Max}))

	var large, small error
	inOneGroup(t, s, func() {},
		func() { _, large = appendTurns(s, "a", make([]byte, 5<<20)) },
		func() { _, small = appendTurns(s, "a", []byte("fits")) })
	if large == nil || small != nil {
		t.Errorf("in one group, the large append gave %v and the small one %v", large, small)
	}
	acknowledged, err := 0, small
	for ; err == nil; acknowledged++ {
		_, err = appendTurns(s, "a", make([]byte, 50_000))
	}
	if text := err.Error(); errkind.IsDamage(err) || !strings.Contains(text, "file too large") || !strings.Contains(text, s.path) {
		t.Errorf("the error is %q", err)
	}

	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: old.Max}))
	if _, _, err := s.Compact(t.Context()); err == nil || s.Backup(t.Context(), s.path+".bak") == nil {
		t.Error("a copy beyond the limit succeeded")
	}
	if write(s, set("b", "pages past the limit cannot be written")) == nil {
		t.Error("a write beyond the limit succeeded")
	}
	wantFiles(t, s.path, "test.db", "test.db.lock", "test.db.wait")

	lift()
	must(appendTurns(s, "a", make([]byte, 1<<20)))
	if n := countTurns(t, s, "a"); n != acknowledged+1 {
		t.Errorf("%d turns are stored, want %d", n, acknowledged+1)
	}
	wantSound(t, s)
}

func TestDamageWhileOpen(t *testing.T) {
	f := newFixture(t)
	for name, harm := range map[string]func(*os.File) error{
		"emptied": func(file *os.File) error { return file.Truncate(0) },
		"cut":     func(file *os.File) error { return file.Truncate(3 * pageSize) },
		"metas":   func(file *os.File) error { return second(file.WriteAt(make([]byte, 2*pageSize), 0)) },
		"newest meta": func(file *os.File) error {
			return second(file.WriteAt(make([]byte, pageSize), int64(f.meta.TxID%2*pageSize)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			path := f.place(t, f.data)
			s := openAt(t, path, Options{})
			file := must(os.OpenFile(path, os.O_WRONLY, 0))
			check(t, harm(file))
			check(t, file.Close())
			for range 2 {
				wantCorrupt(t, second(read(s, store.Range{})))
				wantCorrupt(t, write(s, set("a", "1")))
			}
			if faults, err := s.Verify(t.Context()); len(faults) == 0 || err != nil {
				t.Errorf("Verify = %v, %v", faults, err)
			}
		})
	}
}
