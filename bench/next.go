package main

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

// stepsPerRound is how many exchanges a round appends. Its time is the mean of as many calls, garbage collection included.
const stepsPerRound = 30

// nextExport times the export that follows an append, on one core.
func (r *run) nextExport() {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	exchanges := workload(max(r.scaled(1000), 10), 1)
	loopOn := func(h *history.History) agentLoop {
		inParallel(1, exchanges, appendTo(h))
		return agentLoop{chat: h.Conversation(conversationID(0)), format: provider.Anthropic, start: 3 * len(exchanges), steps: workload(stepsPerRound, 7)}
	}
	h, plain := must(history.Open(r.path())), uncached(must(history.Open(r.path())))
	defer func() { check(errors.Join(h.Close(), plain.Close())) }()
	loop, off := loopOn(h), loopOn(plain)
	roomy := history.ExportOptions{Budget: 10_000_000}

	for _, f := range provider.Formats() {
		loop.format = f
		contenders := []contender{
			{name: "a copy of its output", round: loop.copying},
			{"histstore", loop.exporting(history.ExportOptions{}), target{atMost: 1.5}},
		}
		if f == provider.Anthropic {
			contenders = append(contenders,
				contender{name: "histstore, with the cache off", round: off.exporting(history.ExportOptions{})},
				contender{name: "histstore, with Claude's cache markers", round: loop.exporting(history.ExportOptions{Cache: true})},
				contender{name: "histstore, with a budget that all fits in", round: loop.exporting(roomy)},
				contender{name: "the same, with the cache off", round: off.exporting(roomy)},
				contender{name: "a copy of one output that does not grow", round: loop.copyingOne})
		}
		r.compare(fmt.Sprintf("the export to %s that follows an append, at %d exchanges, on one core", f, len(exchanges)), 15, contenders...)
	}
}

// An agentLoop appends an exchange, exports, and copies the body, again and again.
type agentLoop struct {
	chat   *history.Conversation
	format provider.Format
	start  int // the head that each round begins at
	steps  []exchange
}

// run returns the mean times of an export and of a copy.
func (l *agentLoop) run(opts history.ExportOptions) (exporting, copying time.Duration) {
	opts.Model = model
	export := func() { sink = must(l.chat.Export(ctx, l.format, opts)).Body }
	check(l.chat.Rewind(ctx, l.start))
	export()
	export() // the second fills the cache
	for _, x := range l.steps {
		must(l.chat.Append(ctx, x.turns()...))
		exporting += timed(export)
		copying += timed(func() { sink = bytes.Clone(sink) })
	}
	return exporting / stepsPerRound, copying / stepsPerRound
}

func (l *agentLoop) exporting(opts history.ExportOptions) func() time.Duration {
	return func() time.Duration {
		exporting, _ := l.run(opts)
		return exporting
	}
}

func (l *agentLoop) copying() time.Duration {
	_, copying := l.run(history.ExportOptions{})
	return copying
}

// copyingOne is quicker than copying, as memory of one size can be used again without page faults.
func (l *agentLoop) copyingOne() time.Duration {
	check(l.chat.Rewind(ctx, l.start))
	body := exportOf(l.chat, l.format)
	return warm(func() { sink = bytes.Clone(body) })()
}
