package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay"
)

// atSizes compares some work on two databases.
func atSizes[T any](r *run, work string, rounds int, atMost float64, names [2]string, on [2]T, do func(T) time.Duration) {
	r.compare(work, rounds,
		contender{name: names[0], round: func() time.Duration { return do(on[0]) }},
		contender{names[1], func() time.Duration { return do(on[1]) }, target{atMost: atMost}})
}

// meanTime calls fn n times, and returns the time of one call.
func meanTime(n int, fn func()) time.Duration {
	return timed(func() {
		for range n {
			fn()
		}
	}) / time.Duration(n)
}

func (r *run) manyTurns() {
	var chats [2]*history.Conversation
	var names [2]string
	tail := workload(10, 4) // so that both windows hold the same
	for i, turns := range []int{r.scaled(1000), r.scaled(100_000)} {
		h := must(history.Open(r.path()))
		defer func() { check(h.Close()) }()
		chats[i] = h.Conversation(conversationID(0))
		names[i] = fmt.Sprintf("at %d turns", turns)
		for some := range slices.Chunk(append(workload(turns/3, 5), tail...), 100) {
			must(chats[i].Append(ctx, flatten(some, exchange.turns)...))
		}
	}
	atSizes(r, "export the last 20 turns", 31, 1.3, names, chats, func(c *history.Conversation) time.Duration {
		return meanTime(200, func() { must(c.Export(ctx, provider.Anthropic, history.ExportOptions{Model: model, Last: 20})) })
	})
	atSizes(r, "append an exchange", 31, 1.3, names, chats, func(c *history.Conversation) time.Duration {
		return timed(func() {
			for _, x := range tail {
				must(c.Append(ctx, x.turns()...))
			}
		}) / time.Duration(len(tail))
	})
}

func (r *run) manyConversations() {
	// The ids that histstore makes sort by time, so the newest conversations share pages.
	r.listAtSizes("open, list the first page, and close", 2, func(h *history.History, _ int) string { return h.NewConversation().ID() })
	r.listAtSizes("the same, with random ids", 0, func(_ *history.History, n int) string { return conversationID(n) })
}

func (r *run) listAtSizes(work string, atMost float64, id func(*history.History, int) string) {
	var paths, names [2]string
	for i, count := range []int{r.scaled(1000), r.scaled(100_000)} {
		paths[i] = r.path()
		names[i] = fmt.Sprintf("at %d conversations", count)
		h := must(history.Open(paths[i]))
		var all []canonical.Conversation
		for n, x := range workload(count, 6) {
			all = append(all, canonical.Conversation{ID: id(h, n), Turns: x.turns()})
		}
		for some := range slices.Chunk(all, 5000) {
			for _, done := range must(h.ImportAll(ctx, some, history.ImportOptions{})) {
				check(done.Err)
			}
		}
		check(h.Close())
	}
	atSizes(r, work, 31, atMost, names, paths, func(path string) time.Duration {
		return meanTime(10, func() {
			h := must(history.Open(path))
			must(h.List(ctx, history.ListOptions{}))
			check(h.Close())
		})
	})
}

func (r *run) linear() {
	var logs, names [2]string
	var histories [2]*history.History
	for i, size := range []int{r.scaled(20e6), r.scaled(200e6)} {
		logs[i] = r.writeLog(size, exchangesPerLine)
		names[i] = fmt.Sprintf("at %d MB", size/1e6)
		histories[i] = must(history.Open(r.path()))
		defer func() { check(histories[i].Close()) }()
		migrateInto(histories[i], logs[i])
	}
	atSizes(r, "migrate", 5, 12, names, logs, r.migrateOurs)
	for _, work := range []struct {
		name string
		do   func(*history.History)
	}{
		{"replay", func(h *history.History) { must(replay.Check(ctx, h)) }},
		{"verify", func(h *history.History) { check(errors.Join(must(h.Verify(ctx))...)) }},
		{"search", func(h *history.History) {
			for _, err := range h.Search(ctx, "deadline exceeded") {
				check(err)
			}
		}},
	} {
		atSizes(r, work.name, 5, 12, names, histories, func(h *history.History) time.Duration { return timed(func() { work.do(h) }) })
	}
}
