package main

import (
	"encoding/binary"
	"fmt"
	"os"
	"strings"
	"time"

	"go.etcd.io/bbolt"

	"github.com/histstore/histstore/history"
)

var appendLoads = []struct{ writers, exchanges int }{{1, 1500}, {64, 6400}}

func (r *run) append() {
	for _, load := range appendLoads {
		writers := load.writers
		exchanges := workload(max(r.scaled(load.exchanges), writers), 2)
		// on makes a contender that writes to a new file in each round.
		on := func(name string, open func(path string) (write func(string, exchange), closeIt func() error)) contender {
			return contender{name: name, round: func() time.Duration {
				path := r.path()
				write, closeIt := open(path)
				defer func() {
					check(closeIt())
					check(os.Remove(path))
				}()
				return inParallel(writers, exchanges, write)
			}}
		}
		ours := on("histstore", openOurs)
		if writers > 1 {
			ours.target.atLeast = 3.5
		}
		work := fmt.Sprintf("durable append of %d exchanges, writers: %d", len(exchanges), writers)
		ms := r.race(work, 15,
			on("SQLite (baseline)", openPlainSQLite), on("SQLite, group commit", openGroupedSQLite),
			on("a plain file, group fdatasync (limit)", openPlainFile), on("bare bbolt Update", openBareBolt), ours)
		if writers == 1 {
			bareMS, oursMS := ms[3], ms[4]
			r.add(row{Work: work, Contender: "histstore, against bare bbolt", Median: oursMS, Unit: "ms", Ratio: bareMS / oursMS, RatioIs: "speed"}, target{atLeast: 0.9})
		}
	}
}

func openOurs(path string) (func(string, exchange), func() error) {
	h := must(history.Open(path))
	return appendTo(h), h.Close
}

func openPlainSQLite(path string) (func(string, exchange), func() error) {
	db := openSQLite(path)
	return func(id string, x exchange) { db.commit(newBatch(id, x.messages())) }, db.Close
}

func openGroupedSQLite(path string) (func(string, exchange), func() error) {
	db := openSQLite(path)
	return grouped(func(batches []batch) { db.commit(batches...) }, db.Close)
}

func openPlainFile(path string) (func(string, exchange), func() error) {
	f := must(os.Create(path))
	return grouped(func(batches []batch) {
		var lines strings.Builder
		for _, b := range batches {
			lines.WriteString(strings.Join(b.rows, "\n") + "\n")
		}
		must(f.WriteString(lines.String()))
		check(syncData(f))
	}, f.Close)
}

// grouped commits together all the writes that arrived during the commit before.
func grouped(commit func([]batch), closeIt func() error) (func(string, exchange), func() error) {
	type write struct {
		batch
		done chan struct{}
	}
	queue := make(chan write, 1024)
	go func() {
		for first := range queue {
			writes := []write{first}
			batches := []batch{first.batch}
			for len(queue) > 0 {
				next := <-queue
				writes = append(writes, next)
				batches = append(batches, next.batch)
			}
			commit(batches)
			for _, w := range writes {
				close(w.done)
			}
		}
	}()
	enqueue := func(id string, x exchange) {
		w := write{newBatch(id, x.messages()), make(chan struct{})}
		queue <- w
		<-w.done
	}
	stop := func() error {
		close(queue)
		return closeIt()
	}
	return enqueue, stop
}

// openBareBolt puts the same texts under sequence keys, and does nothing else: it does not even encode them.
func openBareBolt(path string) (func(string, exchange), func() error) {
	db := must(bbolt.Open(path, 0o600, nil))
	return func(id string, x exchange) {
		check(db.Update(func(tx *bbolt.Tx) error {
			bucket := must(tx.CreateBucketIfNotExists([]byte(id)))
			for _, text := range []string{x.question, x.answer + x.callID + x.arguments, x.callID + x.result} {
				check(bucket.Put(binary.BigEndian.AppendUint64(nil, must(bucket.NextSequence())), []byte(text)))
			}
			return nil
		}))
	}, db.Close
}

func (r *run) size() {
	exchanges := workload(r.scaled(100_000), 3)
	raw := 0
	for _, x := range exchanges {
		for _, m := range x.messages() {
			raw += len(plainJSON(m))
		}
	}
	add := func(name string, size int64, t target) {
		r.add(row{
			Work: fmt.Sprintf("file size of %d exchanges in 100 conversations", len(exchanges)), Contender: name,
			Median: float64(size) / 1e6, Unit: "MB", Ratio: float64(size) / float64(raw), RatioIs: "size",
		}, t)
	}
	filled := func(open func(string) (func(string, exchange), func() error)) int64 {
		path := r.path()
		write, closeIt := open(path)
		inParallel(100, exchanges, write)
		check(closeIt())
		return must(os.Stat(path)).Size()
	}
	add("raw JSON", int64(raw), target{})
	add("SQLite", filled(openGroupedSQLite), target{})
	add("histstore", filled(openOurs), target{atMost: 0.85})
}
