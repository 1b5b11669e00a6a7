//go:build amd64 || arm64

package systemtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// syncTime is how long a sync takes. Updates queue meanwhile, as they do for a real disk.
const syncTime = 2 * time.Millisecond

// A recorder notes the writes, syncs and printed lines of a child process.
// It lets the writes through, and answers the syncs in place of the disk.
type recorder struct {
	db        string
	syncFails func(event) bool
	listener  listener

	mu     sync.Mutex
	events []event
	pinned map[inode]*os.File // kept open, so that no later file gets the same number
}

// recordJob runs a job to its end, and returns what it did. It asks syncFails at each sync.
func recordJob(t *testing.T, j job, syncFails func(event) bool) []event {
	encoded, err := json.Marshal(j)
	must(t, err)
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), jobVariable+"="+string(encoded), "GORACE=atexit_sleep_ms=0")
	cmd.Stdin = strings.NewReader("\n")
	cmd.Stderr = &stderr
	l, err := startIntercepted(cmd)
	if errors.Is(err, errCannotIntercept) {
		t.Skip(err)
	}
	must(t, err)
	r := &recorder{db: j.DB, syncFails: syncFails, listener: l, pinned: map[inode]*os.File{}}
	defer func() { must(t, r.close()) }()
	if err := r.serve(cmd); err != nil {
		t.Fatalf("child: %v\n%s", err, &stderr)
	}
	return r.events
}

// serve answers calls until the child ends. Each has a goroutine, so that the child's
// other threads go on during a sync.
func (r *recorder) serve(child *exec.Cmd) error {
	ended := make(chan error, 1)
	go func() { ended <- child.Wait() }()
	var calls errgroup.Group
	for len(ended) == 0 {
		c, err := r.listener.next()
		if c == nil && err == nil {
			continue
		}
		calls.Go(func() error {
			if err == nil {
				err = r.handle(c)
			}
			if err != nil {
				_ = child.Process.Kill() // it would wait for ever
			}
			return err
		})
	}
	return errors.Join(calls.Wait(), <-ended)
}

func (r *recorder) handle(c *call) error {
	isSync := c.number == unix.SYS_FSYNC || c.number == unix.SYS_FDATASYNC
	if isSync {
		time.Sleep(syncTime)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	e, err := r.describe(c)
	if err != nil {
		return err
	}
	reply := letThrough
	if isSync {
		reply = answer{}
		e.failed = r.syncFails(e)
	}
	if e.failed {
		reply.errno = -int32(unix.EIO)
	}
	r.events = append(r.events, e)
	return r.listener.answer(c, reply)
}

func (r *recorder) describe(c *call) (e event, err error) {
	if db, err := os.Stat(r.db); err == nil {
		e.named = inodeOf(db)
	}
	info, err := os.Stat(c.path())
	if err != nil {
		return e, err
	}
	e.file = inodeOf(info)
	e.size = info.Size()
	switch {
	case c.number == unix.SYS_WRITE:
		e.kind = printed
		e.data, err = c.data()
	case c.number == unix.SYS_PWRITE64:
		e.kind = wrote
		e.offset = int64(c.args[3])
		e.data, err = c.data()
	case info.IsDir():
		e.kind = syncedDirectory
	default:
		e.kind = syncedFile
	}
	if err == nil && e.kind == wrote && r.pinned[e.file] == nil {
		r.pinned[e.file], err = os.Open(c.path())
	}
	return e, err
}

func inodeOf(info os.FileInfo) inode { return inode(info.Sys().(*syscall.Stat_t).Ino) }

func (r *recorder) close() error {
	err := r.listener.close()
	for _, f := range r.pinned {
		err = errors.Join(err, f.Close())
	}
	return err
}
