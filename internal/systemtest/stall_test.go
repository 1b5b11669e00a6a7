package systemtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/store/bolt"
)

func init() {
	roles["maintain"] = maintainOnce
	roles["list"] = listAgainAndAgain
}

// maintenance is the work that reads a whole file, by name.
var maintenance = map[string]func(ctx context.Context, s *bolt.Store, path string) error{
	"Backup": func(ctx context.Context, s *bolt.Store, path string) error {
		return errors.Join(s.Backup(ctx, path+".bak"), os.Remove(path+".bak"))
	},
	"Verify": func(ctx context.Context, s *bolt.Store, _ string) error {
		inPages, pagesErr := s.Verify(ctx)
		inHistory, historyErr := history.New(s).Verify(ctx)
		return errors.Join(errors.Join(inPages...), pagesErr, errors.Join(inHistory...), historyErr)
	},
}

// asCommand opens a file for reading, calls fn and closes it, as histctl does.
func asCommand(path string, fn func(*bolt.Store) error) error {
	s, err := bolt.Open(path, bolt.Options{ReadOnly: true})
	if err != nil {
		return err
	}
	return errors.Join(fn(s), s.Close())
}

func maintainOnce(ctx context.Context, j job) error {
	return asCommand(j.DB, func(s *bolt.Store) error { return maintenance[j.Input](ctx, s, j.DB) })
}

func listAgainAndAgain(ctx context.Context, j job) (err error) {
	for err == nil && ctx.Err() == nil {
		time.Sleep(50 * time.Millisecond)
		err = asCommand(j.DB, func(s *bolt.Store) error {
			_, err := history.New(s).List(context.WithoutCancel(ctx), history.ListOptions{})
			return err
		})
	}
	return err
}

// BenchmarkAppendWait reports the longest append of an app while its file of 338 MB is
// backed up or verified: by a command, and by the app itself while commands list it.
func BenchmarkAppendWait(b *testing.B) {
	path := newPath(b)
	s, err := bolt.Open(path, bolt.Options{})
	must(b, err)
	h := history.New(s)
	defer func() { must(b, h.Close()) }()
	growTo(b, h, path, 338e6)

	for _, name := range []string{"Backup", "Verify"} {
		b.Run(name+"/by=command", func(b *testing.B) {
			reportLongestAppend(b, h, func() { start(b, job{Role: "maintain", DB: path, Input: name}).wait() })
		})
		b.Run(name+"/by=app", func(b *testing.B) {
			defer start(b, job{Role: "list", DB: path}).stop()
			reportLongestAppend(b, h, func() { must(b, maintenance[name](b.Context(), s, path)) })
		})
	}
}

// growTo adds conversations of 100 exchanges until the file has size bytes.
func growTo(b *testing.B, h *history.History, path string, size int64) {
	for n := 0; ; n++ {
		info, err := os.Stat(path)
		must(b, err)
		if info.Size() >= size {
			return
		}
		var turns []canonical.Turn
		for i := range 100 {
			turns = append(turns, exchange(fmt.Sprint(n, "-", i))...)
		}
		_, err = h.Conversation(fmt.Sprint("chat-", n)).Append(b.Context(), turns...)
		must(b, err)
	}
}

// reportLongestAppend appends every few milliseconds while the benchmark runs work.
func reportLongestAppend(b *testing.B, h *history.History, work func()) {
	ctx, stop := context.WithCancel(b.Context())
	defer stop()
	var longest time.Duration
	result := make(chan error, 1)
	go func() {
		var err error
		for err == nil && ctx.Err() == nil {
			began := time.Now()
			_, err = h.Conversation(sharedID).Append(b.Context(), canonical.User("Are you there?"))
			longest = max(longest, time.Since(began))
			time.Sleep(2 * time.Millisecond)
		}
		result <- err
	}()
	for b.Loop() {
		work()
	}
	stop()
	must(b, <-result)
	b.ReportMetric(longest.Seconds()*1000, "longest-append-ms")
}
