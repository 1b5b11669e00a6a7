// Package parallel spreads a large loop over a few cores.
package parallel

import (
	"runtime"
	"runtime/debug"
	"sync"
)

// MaxWorkers keeps one call from taking over a large machine.
const MaxWorkers = 4

// Workers returns how many goroutines are worth starting for n items, if each should have at least grain.
func Workers(n, grain int) int { return max(min(n/grain, runtime.GOMAXPROCS(0), MaxWorkers), 1) }

// Do calls fn for each worker, the first on the calling goroutine, and waits for all.
// A worker's panic is raised again there, as is a fault in mapped memory, so that
// the store can turn it into an error.
func Do(workers int, fn func(worker int)) {
	var others sync.WaitGroup
	panics := make(chan any, workers)
	for worker := 1; worker < workers; worker++ {
		others.Go(func() {
			debug.SetPanicOnFault(true)
			defer func() {
				if p := recover(); p != nil {
					panics <- p
				}
			}()
			fn(worker)
		})
	}
	defer func() {
		others.Wait()
		if len(panics) > 0 {
			panic(<-panics)
		}
	}()
	fn(0)
}
