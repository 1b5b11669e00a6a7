package systemtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/histstore/histstore/history"
)

func init() { roles["limited"] = appendUnderLimit }

// fillUp appends until there is no room, and again once makeRoom has run.
func fillUp(ctx context.Context, path string, cause error, makeRoom func() error) (acks []string, err error) {
	h, err := history.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, h.Close()) }()
	chat := h.Conversation(sharedID)
	add := func(n int) error {
		for range n {
			ack, err := appendExchange(ctx, chat, fmt.Sprint(len(acks)))
			if err != nil {
				return err
			}
			acks = append(acks, ack)
		}
		return nil
	}
	if message := fmt.Sprint(add(5000)); !strings.Contains(message, cause.Error()) || !strings.Contains(message, path) || len(acks) == 0 {
		return nil, fmt.Errorf("after %d appends got %q, want %q and the file's name", len(acks), message, cause.Error())
	}
	if whole, err := chat.Dump(ctx); err != nil || len(whole.Turns) != len(acks)*turnsPerExchange {
		return nil, errors.Join(err, fmt.Errorf("with no room, %d appends read as %d turns", len(acks), len(whole.Turns)))
	}
	if err := makeRoom(); err != nil {
		return nil, err
	}
	err = add(20) // the first is the one that failed
	return acks, err
}

// appendUnderLimit has a process to itself, as the limit holds for all its files.
func appendUnderLimit(ctx context.Context, j job) error {
	var was syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &was); err != nil {
		return err
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(j.Count), Max: was.Max}); err != nil {
		return err
	}
	acks, err := fillUp(ctx, j.DB, syscall.EFBIG, func() error { return syscall.Setrlimit(syscall.RLIMIT_FSIZE, &was) })
	fmt.Println(strings.Join(acks, "\n"))
	return err
}

func wantOnly(t *testing.T, path string, acks []string) {
	if stored := wantExchanges(t, openSound(t, path), acks); stored != len(acks) {
		t.Errorf("%d exchanges are stored, and %d were acknowledged", stored, len(acks))
	}
}

func TestFileSizeLimit(t *testing.T) {
	for _, limit := range []int{300_000, 1 << 20} {
		t.Run(fmt.Sprint(limit), func(t *testing.T) {
			path := newPath(t)
			wantOnly(t, path, start(t, job{Role: "limited", DB: path, Count: limit}).wait())
		})
	}
}

func TestFullDisk(t *testing.T) {
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=2m"); err != nil {
		t.Skipf("cannot mount a small file system: %v", err)
	}
	t.Cleanup(func() { must(t, syscall.Unmount(dir, 0)) })
	path := filepath.Join(dir, "chat.db")
	ballast := filepath.Join(dir, "ballast")
	must(t, os.WriteFile(ballast, make([]byte, 1<<20), 0o600))
	acks, err := fillUp(t.Context(), path, syscall.ENOSPC, func() error { return os.Remove(ballast) })
	must(t, err)
	wantOnly(t, path, acks)
}
