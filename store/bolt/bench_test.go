package bolt

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt/internal/pages"
)

// An appender durably adds an exchange to a conversation.
type appender func(id string, records [][]byte)

func storeAppender(s store.Store) appender {
	return func(id string, records [][]byte) { must(appendTurns(s, id, records...)) }
}

// bareAppender writes the same keys with bbolt's defaults, and no checks.
func bareAppender(b *testing.B) appender {
	db := must(bbolt.Open(tempPath(b), 0o600, nil))
	b.Cleanup(func() { check(b, db.Close()) })
	return func(id string, records [][]byte) {
		check(b, db.Update(func(tx *bbolt.Tx) error {
			bucket := must(tx.CreateBucketIfNotExists([]byte(pages.BucketName)))
			for _, record := range records {
				check(b, bucket.Put(turnKey(id, must(bucket.NextSequence())), record))
			}
			return bucket.Put([]byte(id+"\x00z"), []byte("header"))
		}))
	}
}

// race has the two take turns, and reports the speed of ours as a multiple of
// the baseline's.
func race(b *testing.B, writers int, ours, baseline appender) {
	const each = 20
	rng := rand.New(rand.NewPCG(1, 1))
	var spent [2]time.Duration
	for b.Loop() {
		exchanges := make([][][]byte, writers*each)
		for i := range exchanges {
			exchanges[i] = exchange(rng)
		}
		for side, add := range []appender{ours, baseline} {
			var wg sync.WaitGroup
			start := time.Now()
			for w := range writers {
				wg.Go(func() {
					for _, records := range exchanges[w*each:][:each] {
						add(fmt.Sprintf("conversation-%03d", w), records)
					}
				})
			}
			wg.Wait()
			spent[side] += time.Since(start)
		}
	}
	b.ReportMetric(float64(b.N*writers*each)/spent[0].Seconds(), "appends/s")
	b.ReportMetric(spent[1].Seconds()/spent[0].Seconds(), "x-baseline")
}

func BenchmarkAppendAgainstBareBolt(b *testing.B) {
	for _, writers := range []int{1, 64} {
		b.Run(fmt.Sprint(writers, "-writers"), func(b *testing.B) {
			race(b, writers, storeAppender(openAt(b, tempPath(b), Options{})), bareAppender(b))
		})
	}
}

// BenchmarkFileSize reports the size of the file as a multiple of its values.
func BenchmarkFileSize(b *testing.B) {
	path, rng, total := tempPath(b), rand.New(rand.NewPCG(1, 1)), 0
	add := storeAppender(openAt(b, path, Options{}))
	for b.Loop() {
		var wg sync.WaitGroup
		for w := range 100 {
			records := exchange(rng)
			total += len(slices.Concat(records...))
			wg.Go(func() { add(fmt.Sprintf("conversation-%03d", w), records) })
		}
		wg.Wait()
	}
	b.ReportMetric(float64(must(os.Stat(path)).Size())/float64(total), "x-values")
}

// BenchmarkLargeUpdate shows linear time as an even ns/entry.
func BenchmarkLargeUpdate(b *testing.B) {
	for _, n := range []int{20_000, 200_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			rng, entries := rand.New(rand.NewPCG(1, 1)), make([]store.Entry, n)
			for i := range entries {
				entries[i] = store.Entry{Key: noise(rng, 30), Value: noise(rng, 100)}
			}
			for b.Loop() {
				s := openAt(b, tempPath(b), Options{})
				check(b, write(s, entries...))
				check(b, s.Close())
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/entry")
		})
	}
}

func BenchmarkScan(b *testing.B) {
	s, rng := openAt(b, tempPath(b), Options{}), rand.New(rand.NewPCG(1, 1))
	var records [][]byte
	for range 1000 {
		records = append(records, exchange(rng)...)
	}
	must(appendTurns(s, "chat", records...))
	b.SetBytes(int64(len(slices.Concat(records...))))
	b.ReportAllocs()
	for b.Loop() {
		check(b, s.View(b.Context(), func(r store.Reader) error {
			return r.Scan(conversation("chat"), func(_, _ []byte) bool { return true })
		}))
	}
}
