package bolt

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/histstore/histstore/store"
)

// roles are what the test binary can do as a child process.
var roles = map[string]func(path string){
	// writer appends to one conversation without pause, and prints each count.
	"writer": func(path string) { appendForever(must(Open(path, Options{})), "shared") },

	// crowd appends from many goroutines.
	"crowd": func(path string) {
		s := must(Open(path, Options{}))
		var wg sync.WaitGroup
		for i := range 16 {
			wg.Go(func() { appendForever(s, fmt.Sprint("chat", i%8)) })
		}
		wg.Wait()
	},

	"compactor": func(path string) {
		s := must(Open(path, Options{}))
		for {
			appendOnce(s, "shared")
			if _, _, err := s.Compact(context.Background()); err != nil {
				panic(err)
			}
		}
	},

	// hog stays in one transaction.
	"hog": func(path string) {
		_ = must(Open(path, Options{})).View(context.Background(), func(store.Reader) error {
			fmt.Println("holding")
			select {}
		})
	},

	"idler": func(path string) {
		must(Open(path, Options{}))
		fmt.Println("holding")
		select {}
	},
}

func appendOnce(s *Store, id string) {
	fmt.Println(id, must(appendTurns(s, id, make([]byte, 300), make([]byte, 2000))))
}

func appendForever(s *Store, id string) {
	for {
		appendOnce(s, id)
	}
}

func TestMain(m *testing.M) {
	role := roles[os.Getenv("HISTSTORE_TEST_ROLE")]
	if role == nil {
		os.Exit(m.Run())
	}
	go func() { // never outlive the parent
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	role(os.Args[1])
}

// A child is another process that uses a database.
type child struct {
	t     testing.TB
	cmd   *exec.Cmd
	ended chan struct{}

	mu    sync.Mutex
	lines []string
}

func start(t testing.TB, role, path string) *child {
	c := &child{t: t, cmd: exec.Command(must(os.Executable()), path), ended: make(chan struct{})}
	c.cmd.Env = append(os.Environ(), "HISTSTORE_TEST_ROLE="+role)
	c.cmd.Stderr = os.Stderr
	must(c.cmd.StdinPipe())
	out := bufio.NewScanner(must(c.cmd.StdoutPipe()))
	check(t, c.cmd.Start())
	go func() {
		defer close(c.ended)
		for out.Scan() {
			c.mu.Lock()
			c.lines = append(c.lines, out.Text())
			c.mu.Unlock()
		}
	}()
	t.Cleanup(func() { c.kill() })
	return c
}

func (c *child) printed() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.lines)
}

// await waits until the child has printed n more lines.
func (c *child) await(n int) *child {
	c.t.Helper()
	return c.awaitTotal(c.printed() + n)
}

func (c *child) awaitTotal(n int) *child {
	c.t.Helper()
	eventually(c.t, func() bool { return c.printed() >= n })
	return c
}

// kill ends the child with SIGKILL, and returns what it printed. A child that
// had ended by itself has met an error.
func (c *child) kill() []string {
	if c.cmd.ProcessState == nil {
		select {
		case <-c.ended:
			c.t.Error("the child process failed")
		default:
		}
		_ = c.cmd.Process.Kill()
		<-c.ended
		_ = c.cmd.Wait()
	}
	return c.lines
}

func eventually(t testing.TB, cond func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !cond(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out")
		}
	}
}

// wantAcknowledged checks the lines "id count" of appending children: no count
// was given out twice, each is stored, and no append of two turns is half there.
func wantAcknowledged(t *testing.T, s *Store, lines []string) {
	t.Helper()
	seen, stored := map[string]bool{}, map[string]int{}
	for _, line := range lines {
		var id string
		var count int
		must(fmt.Sscan(line, &id, &count))
		if stored[id] == 0 {
			stored[id] = countTurns(t, s, id)
		}
		if seen[line] || count > stored[id] || stored[id]%2 != 0 {
			t.Fatalf("acknowledged %q (twice: %t), and %d turns are stored", line, seen[line], stored[id])
		}
		seen[line] = true
	}
	wantSound(t, s)
}
