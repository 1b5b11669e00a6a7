package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"text/tabwriter"
	"time"
)

// A row is one line of the table.
type row struct {
	Work      string  `json:"work"`
	Contender string  `json:"contender"`
	Median    float64 `json:"median"`
	Unit      string  `json:"unit"`
	Ratio     float64 `json:"ratio"`
	RatioIs   string  `json:"ratio_is"`
	Target    string  `json:"target,omitempty"`
	Met       *bool   `json:"met,omitempty"`
}

// A target bounds a ratio from one side. The zero value is no target.
type target struct{ atLeast, atMost float64 }

func (r *run) add(line row, t target) {
	switch {
	case t.atLeast > 0:
		line.Target = fmt.Sprint(">= ", t.atLeast)
		line.Met = new(line.Ratio >= t.atLeast)
	case t.atMost > 0:
		line.Target = fmt.Sprint("<= ", t.atMost)
		line.Met = new(line.Ratio <= t.atMost)
	}
	if r.tiny {
		line.Met = nil
	}
	r.rows = append(r.rows, line)
}

// A contender does one round of some work, and returns how long the part that counts took.
type contender struct {
	name   string
	round  func() time.Duration
	target target
}

func timed(fn func()) time.Duration {
	start := time.Now()
	fn()
	return time.Since(start)
}

// warm times the mean of the calls after the first, as an agent exports again and again.
// The time of a single quick call would include either a whole garbage collection or none.
func warm(fn func()) func() time.Duration {
	return func() time.Duration {
		fn()
		var sum, calls time.Duration
		for ; sum < 100*time.Millisecond; calls++ {
			sum += timed(fn)
		}
		return sum / calls
	}
}

// medians runs the contenders in shuffled order, so that neither a change in the
// machine's load nor the contender before it favours one. Each starts with no garbage but its own.
func (r *run) medians(rounds int, contenders []contender) []float64 {
	switch {
	case r.tiny:
		rounds = 1
	case r.quick:
		rounds = min(rounds, quickRounds)
	}
	times := make([][]time.Duration, len(contenders))
	order := rand.New(rand.NewPCG(1, 1))
	for range rounds {
		for _, i := range order.Perm(len(contenders)) {
			runtime.GC()
			times[i] = append(times[i], contenders[i].round())
		}
	}
	medians := make([]float64, len(contenders))
	for i := range times {
		slices.Sort(times[i])
		medians[i] = times[i][rounds/2].Seconds() * 1000
	}
	return medians
}

// race reports each contender's speed as a multiple of the first's.
func (r *run) race(work string, rounds int, contenders ...contender) []float64 {
	ms := r.medians(rounds, contenders)
	for i, c := range contenders {
		r.add(row{Work: work, Contender: c.name, Median: ms[i], Unit: "ms", Ratio: ms[0] / ms[i], RatioIs: "speed"}, c.target)
	}
	return ms
}

// compare reports each contender's time as a multiple of the first's.
func (r *run) compare(work string, rounds int, contenders ...contender) {
	ms := r.medians(rounds, contenders)
	for i, c := range contenders {
		r.add(row{Work: work, Contender: c.name, Median: ms[i], Unit: "ms", Ratio: ms[i] / ms[0], RatioIs: "time"}, c.target)
	}
}

// inParallel times the writers, which share the exchanges out among them.
func inParallel(writers int, exchanges []exchange, write func(conversation string, x exchange)) time.Duration {
	var wg sync.WaitGroup
	start := time.Now()
	for w := range writers {
		wg.Go(func() {
			id := conversationID(w)
			for i := w; i < len(exchanges); i += writers {
				write(id, exchanges[i])
			}
		})
	}
	wg.Wait()
	return time.Since(start)
}

func printTable(w io.Writer, rows []row) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	work := ""
	for _, line := range rows {
		if line.Work != work {
			work = line.Work
			_, _ = fmt.Fprintf(table, "\n%s\n", work)
		}
		verdict := ""
		switch {
		case line.Met == nil:
		case *line.Met:
			verdict = "met"
		default:
			verdict = "MISSED"
		}
		_, _ = fmt.Fprintf(table, "  %s\t%9.2f %s\t%7.2fx %s\t%s\t%s\n", line.Contender, line.Median, line.Unit, line.Ratio, line.RatioIs, line.Target, verdict)
	}
	return table.Flush()
}
