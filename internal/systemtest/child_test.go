package systemtest

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

const jobVariable = "HISTSTORE_TEST_JOB"

// A job is what a child process does. The child is this test program again.
type job struct {
	Role  string // a key of roles
	DB    string
	Name  string // sets this child's turn keys apart from the others'
	Input string
	Count int
}

var roles = map[string]func(context.Context, job) error{
	"append":  appendForever,
	"compact": compactForever,
	"migrate": migrateInput,
	"redact":  redactEach,
	"upgrade": upgradeUntilKilled,
	"rekey":   rekeyUntilKilled,
	"share":   appendShared,
	"count":   countUp,
	"retry":   appendWithRetries,
	"busy":    appendWithoutPause,
}

func runJob(encoded string) error {
	var j job
	if err := json.Unmarshal([]byte(encoded), &j); err != nil {
		return err
	}
	// A job starts at the parent's word, and its context ends with its input,
	// so no child outlives its parent.
	fmt.Println("ready")
	if _, err := os.Stdin.Read(make([]byte, 1)); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, os.Stdin)
	}()
	return roles[j.Role](ctx, j)
}

// A child is a running job. Each line that it prints acknowledges something.
type child struct {
	t      testing.TB
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stderr bytes.Buffer
	lines  chan string
	acks   []string
}

// start runs a job in a new process.
func start(t testing.TB, j job) *child { return startAll(t, j)[0] }

// startAll runs jobs in new processes, which begin at the same moment.
func startAll(t testing.TB, jobs ...job) []*child {
	var children []*child
	for _, j := range jobs {
		children = append(children, spawn(t, j))
	}
	for _, c := range children {
		_, err := io.WriteString(c.stdin, "\n")
		must(t, err)
	}
	return children
}

func spawn(t testing.TB, j job) *child {
	encoded, err := json.Marshal(j)
	must(t, err)
	// The channel is long enough that printing never holds a child back.
	c := &child{t: t, cmd: exec.CommandContext(t.Context(), os.Args[0]), lines: make(chan string, 1<<14)}
	c.cmd.Env = append(os.Environ(), jobVariable+"="+string(encoded), "GORACE=atexit_sleep_ms=0")
	c.cmd.Stderr = &c.stderr
	c.stdin, err = c.cmd.StdinPipe()
	must(t, err)
	stdout, err := c.cmd.StdoutPipe()
	must(t, err)
	must(t, c.cmd.Start())
	go func() {
		defer close(c.lines)
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			c.lines <- lines.Text()
		}
	}()
	t.Cleanup(func() { _ = c.drain() }) // the end of t.Context has killed it
	c.await(1)
	c.acks = nil
	return c
}

// await waits for n more acknowledgements.
func (c *child) await(n int) {
	c.t.Helper()
	for range n {
		line, ok := <-c.lines
		if !ok {
			c.t.Fatalf("the child ended early: %v\n%s", c.drain(), &c.stderr)
		}
		c.acks = append(c.acks, line)
	}
}

func (c *child) drain() error {
	for line := range c.lines {
		c.acks = append(c.acks, line)
	}
	return c.cmd.Wait()
}

// wait returns all acknowledgements of a child that must end well.
func (c *child) wait() []string {
	c.t.Helper()
	if err := c.drain(); err != nil {
		c.t.Fatalf("child: %v\n%s", err, &c.stderr)
	}
	return c.acks
}

// stop ends the job's context, and waits.
func (c *child) stop() []string {
	c.t.Helper()
	must(c.t, c.stdin.Close())
	return c.wait()
}

// killAfter sends SIGKILL, and says whether the job was still running.
func (c *child) killAfter(delay time.Duration) bool {
	c.t.Helper()
	time.Sleep(delay)
	must(c.t, c.cmd.Process.Kill())
	err := c.drain()
	if c.stderr.Len() > 0 {
		c.t.Fatalf("child: %v\n%s", err, &c.stderr)
	}
	return err != nil
}
