package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/histstore/histstore/history"
)

// wholeProcess times histctl export from its start to its exit, with its output going to a file.
func (r *run) wholeProcess() {
	exchanges := workload(r.scaled(10_000), 1)
	database, rows := r.path(), r.path()
	h := must(history.Open(database))
	inParallel(1, exchanges, appendTo(h))
	check(h.Close())
	var lines bytes.Buffer
	for _, m := range flatten(exchanges, exchange.messages) {
		lines.Write(append(plainJSON(m), '\n'))
	}
	check(os.WriteFile(rows, lines.Bytes(), 0o600))

	baseline := []string{r.build(".", "./rowsexport"), model, rows}
	ours := []string{r.build("..", "./cmd/histctl"), "export", conversationID(0), "--db", database, "--to", "openai-chat", "--model", model}
	output := r.path()
	printing := func(args []string) func() time.Duration {
		return func() time.Duration { return printTo(output, args) }
	}
	said := func(args []string) []message {
		printTo(output, args)
		var req request[message]
		check(json.Unmarshal(must(os.ReadFile(output)), &req))
		return req.Messages
	}
	if !slices.EqualFunc(said(baseline), said(ours), func(a, b message) bool { return a.Content == b.Content }) {
		check(fmt.Errorf("the output of %v is not the baseline's", ours[1:]))
	}
	r.race(fmt.Sprintf("whole-process export of %d exchanges", len(exchanges)), 21,
		contender{name: "JSON lines, encoding/json (baseline)", round: printing(baseline)},
		contender{"histctl export", printing(ours), target{atLeast: 6}})
}

// printTo times a command whose output goes to a new file.
func printTo(path string, args []string) time.Duration {
	check(os.RemoveAll(path))
	f := must(os.Create(path))
	defer func() { check(f.Close()) }()
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdout = f
	cmd.Stderr = os.Stderr
	return timed(func() { check(cmd.Run()) })
}
