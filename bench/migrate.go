package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"runtime/metrics"
	"time"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/migrations"
)

const exchangesPerLine = 20

// writeLog writes about size bytes of JSON lines, a conversation of so many exchanges on each.
func (r *run) writeLog(size, exchanges int) string {
	path := r.path() + ".jsonl"
	f := must(os.Create(path))
	w := bufio.NewWriter(f)
	for seed := uint64(100); size > 0; seed++ {
		size -= must(w.Write(lineOf(workload(exchanges, seed)...)))
	}
	check(w.Flush())
	check(f.Sync())
	check(f.Close())
	return path
}

func lineOf(exchanges ...exchange) []byte {
	return append(plainJSON(request[message]{Model: model, Messages: flatten(exchanges, exchange.messages)}), '\n')
}

func (r *run) migrate() {
	size := r.scaled(1e9)
	log := r.writeLog(size, exchangesPerLine)
	var peak uint64
	work := fmt.Sprintf("migrate %d MB of JSON lines", size/1e6)
	r.race(work, 3,
		contender{name: "SQLite, large transactions (baseline)", round: func() time.Duration { return r.migrateBaseline(log) }},
		contender{"histstore", func() time.Duration {
			stop := watchHeap(&peak)
			defer stop()
			return r.migrateOurs(log)
		}, target{atLeast: 1.5}})
	r.add(row{Work: work, Contender: "histstore, peak heap", Median: float64(peak) / 1e6, Unit: "MB", Ratio: float64(peak) / 256e6, RatioIs: "256 MB"}, target{atMost: 1})
}

// watchHeap samples the heap, garbage included, until it is stopped.
func watchHeap(peak *uint64) (stop func()) {
	quit := make(chan struct{})
	go func() {
		sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		for tick := time.Tick(5 * time.Millisecond); ; {
			metrics.Read(sample)
			*peak = max(*peak, sample[0].Value.Uint64())
			select {
			case <-quit:
				return
			case <-tick:
			}
		}
	}()
	return func() { quit <- struct{}{} }
}

func (r *run) migrateOurs(log string) time.Duration {
	path := r.path()
	defer func() { check(os.Remove(path)) }()
	return timed(func() {
		h := must(history.Open(path))
		migrateInto(h, log)
		check(h.Close())
	})
}

func migrateInto(h *history.History, log string) {
	must(migrations.Migrate(ctx, h, []string{log}, migrations.Options{Fail: func(p *migrations.Problem) { check(p) }}))
}

func (r *run) migrateBaseline(log string) time.Duration {
	path := r.path()
	defer func() { check(os.Remove(path)) }()
	return timed(func() {
		db := openSQLite(path)
		f := must(os.Open(log))
		lines := bufio.NewScanner(f)
		lines.Buffer(nil, 64<<20)
		var batches []batch
		for n := 0; lines.Scan(); n++ {
			var req request[message]
			check(json.Unmarshal(lines.Bytes(), &req))
			batches = append(batches, newBatch(conversationID(n), req.Messages))
			if len(batches) == 500 {
				db.commit(batches...)
				batches = nil
			}
		}
		db.commit(batches...)
		check(lines.Err())
		check(f.Close())
		check(db.Close())
	})
}
