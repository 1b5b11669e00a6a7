package main

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

// stepsPerRound is how many exchanges a round appends. Its time is the mean of as many exports, garbage collection included.
const stepsPerRound = 20

// nextExport times the export that follows an append, on one core.
func (r *run) nextExport() {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	exchanges := workload(max(r.scaled(1000), 10), 1)
	steps := workload(stepsPerRound, 7)
	h := must(history.Open(r.path()))
	defer func() { check(h.Close()) }()
	inParallel(1, exchanges, appendTo(h))
	chat := h.Conversation(conversationID(0))
	head := must(chat.Info(ctx)).Head.Seq

	// afterAppends makes a round of some work, which prepare returns once the conversation is back at its first length.
	afterAppends := func(prepare func() (work func())) func() time.Duration {
		return func() time.Duration {
			check(chat.Rewind(ctx, head))
			work := prepare()
			work()
			work() // the second export fills the cache
			var sum time.Duration
			for _, x := range steps {
				must(chat.Append(ctx, x.turns()...))
				sum += timed(work)
			}
			return sum / stepsPerRound
		}
	}
	exporting := func(f provider.Format, opts history.ExportOptions) func() time.Duration {
		opts.Model = model
		return afterAppends(func() func() {
			return func() { sink = must(chat.Export(ctx, f, opts)).Body }
		})
	}
	copying := func(f provider.Format) contender {
		return contender{name: "a copy of the output", round: afterAppends(func() func() {
			body := exportOf(chat, f)
			return func() { sink = bytes.Clone(body) }
		})}
	}
	for _, f := range provider.Formats() {
		contenders := []contender{copying(f), {"histstore", exporting(f, history.ExportOptions{}), target{atMost: 1.5}}}
		if f == provider.Anthropic {
			contenders = slices.Concat(contenders, []contender{
				{name: "histstore, with cache markers", round: exporting(f, history.ExportOptions{Cache: true})},
				{name: "histstore, with a budget that all fits in", round: exporting(f, history.ExportOptions{Budget: 10_000_000})},
			})
		}
		r.compare(fmt.Sprintf("the export to %s that follows an append, at %d exchanges, on one core", f, len(exchanges)), 15, contenders...)
	}
}
