// Bench runs histstore beside the alternatives, interleaved in one process, and
// prints medians and ratios.
//
//	go run . [--only export,append] [--quick] [--tiny] [--json] [--postgres URL]
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"runtime/pprof"
	"slices"
	"strings"
)

var ctx = context.Background()

// A run is one execution of the benchmark.
type run struct {
	dir      string // for the databases
	quick    bool
	tiny     bool
	postgres string
	rows     []row
	files    int
}

var sections = []struct {
	name string
	run  func(*run)
}{
	{"export", (*run).export},
	{"next", (*run).nextExport},
	{"process", (*run).wholeProcess},
	{"append", (*run).append},
	{"size", (*run).size},
	{"turns", (*run).manyTurns},
	{"conversations", (*run).manyConversations},
	{"migrate", (*run).migrate},
	{"linear", (*run).linear},
	{"search", (*run).search},
	{"media", (*run).media}, // after migrate, whose heap would include the scaled images that the process keeps
	{"image", (*run).oneImage},
	{"shapes", (*run).shapes},
	{"encryption", (*run).encryption},
	{"serve", (*run).serve},
	{"postgres", (*run).onPostgres},
}

// A quick run has the sections of the headline figures, at their full size but in fewer rounds.
const (
	quickSections = "export,next,process,search,append,size,turns"
	quickRounds   = 5
)

func main() {
	if err := bench(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func bench() (err error) {
	var r run
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	only := flag.String("only", "", "the sections to run, among "+strings.Join(names, ","))
	asJSON := flag.Bool("json", false, "print JSON at the end, and the tables on stderr")
	parent := flag.String("dir", "", "where to put the databases; the default is the temporary directory")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this file")
	flag.BoolVar(&r.quick, "quick", false, "take about two minutes: fewer rounds, of "+quickSections)
	flag.BoolVar(&r.tiny, "tiny", false, "run at a tiny size, which only shows that all works")
	flag.StringVar(&r.postgres, "postgres", "", "the URL of a Postgres database to make a scratch schema in; without it that work is left out")
	flag.Parse()

	defer func() {
		switch f := recover().(type) {
		case nil:
		case failure:
			err = f.error
		default:
			panic(f)
		}
	}()
	chosen := names
	if *only != "" || r.quick {
		chosen = strings.Split(cmp.Or(*only, quickSections), ",")
	}
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			return fmt.Errorf("unknown section %q: use %s", name, strings.Join(names, ", "))
		}
	}
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	tables := os.Stdout
	if *asJSON {
		tables = os.Stderr
	}
	for _, s := range sections {
		if !slices.Contains(chosen, s.name) {
			continue
		}
		fmt.Fprintln(os.Stderr, "running", s.name)
		printed := len(r.rows)
		r.inScratch(*parent, s.run)
		check(printTable(tables, r.rows[printed:]))
	}
	if *asJSON {
		return json.NewEncoder(os.Stdout).Encode(r.rows)
	}
	return nil
}

func (r *run) inScratch(parent string, section func(*run)) {
	r.dir = must(os.MkdirTemp(parent, "histstore-bench-"))
	defer func() { check(os.RemoveAll(r.dir)) }()
	section(r)
}

// path returns the name of a new file.
func (r *run) path() string {
	r.files++
	return fmt.Sprintf("%s/%d", r.dir, r.files)
}

// scaled returns n, or much less in a tiny run.
func (r *run) scaled(n int) int {
	if r.tiny {
		return max(n/500, 1)
	}
	return n
}

// Any error makes the figures worthless, so it ends the run.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
