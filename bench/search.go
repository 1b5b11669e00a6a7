package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/histstore/histstore/history"
)

// The words that are planted, in capitals, in the last conversation.
const (
	rareWord     = "zanzibar"
	nonASCIIWord = "мурманск"
)

// grepLocale lets grep fold the case of any letter, as histctl does.
const grepLocale = "C.UTF-8"

// A haystack is the same conversations as JSON lines and as a database.
type haystack struct{ histctl, log, db string }

func (r *run) search() {
	histctl := r.build("..", "./cmd/histctl")
	size := r.scaled(100e6)
	work := fmt.Sprintf("search %d MB for a rare word, whole process", size/1e6)

	usual := r.haystack(histctl, r.writeLog(size, exchangesPerLine))
	r.searchFor(work, usual, rareWord, target{atMost: 2})
	r.searchFor("the same, for a word that is not ASCII", usual, nonASCIIWord, target{})

	small := r.haystack(histctl, r.writeLog(size, 1))
	r.searchFor("the same, in conversations of one exchange", small, rareWord, target{})
}

func (r *run) searchFor(work string, in haystack, word string, t target) {
	r.compare(work, 21,
		contender{name: "grep -ci, LC_ALL=" + grepLocale, round: func() time.Duration { return in.grep(word) }},
		contender{"histctl search", func() time.Duration { return in.search(word) }, t})
}

// haystack plants the words at the end of a log, and migrates it.
func (r *run) haystack(histctl, log string) haystack {
	x := workload(1, 7)[0]
	x.result += strings.ToUpper(" " + rareWord + " " + nonASCIIWord)
	f := must(os.OpenFile(log, os.O_WRONLY|os.O_APPEND, 0))
	must(f.Write(lineOf(x)))
	check(f.Sync())
	check(f.Close())

	db := r.path()
	h := must(history.Open(db))
	migrateInto(h, log)
	check(h.Close())
	return haystack{histctl, log, db}
}

func (h haystack) grep(word string) time.Duration {
	out, took := timedOutput("grep", "-ci", word, h.log)
	wantOneMatch("grep", must(strconv.Atoi(string(bytes.TrimSpace(out)))))
	return took
}

func (h haystack) search(word string) time.Duration {
	out, took := timedOutput(h.histctl, "search", word, "--db", h.db)
	wantOneMatch("histctl", bytes.Count(out, []byte(strings.ToUpper(word))))
	return took
}

// timedOutput reads a program's output from a pipe. With /dev/null, grep would stop at its first match.
func timedOutput(program string, args ...string) (out []byte, took time.Duration) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "LC_ALL="+grepLocale)
	cmd.Stderr = os.Stderr
	took = timed(func() { out = must(cmd.Output()) })
	return out, took
}

func wantOneMatch(program string, matches int) {
	if matches != 1 {
		check(fmt.Errorf("%s found the planted word %d times", program, matches))
	}
}
