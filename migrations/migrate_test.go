package migrations_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/migrations"
)

func TestSummary(t *testing.T) {
	call := func(id string) string {
		return `{"role":"assistant","tool_calls":[{"id":"` + id + `","function":{"name":"f","arguments":"{}"}}]}`
	}
	result := func(id string) string { return `{"role":"tool","tool_call_id":"` + id + `","content":"ok"}` }
	path := write(t, filepath.Join(t.TempDir(), "chat.txt"),
		lines(call("hist_tool_0"), result("hist_tool_0"), call("hist_tool_0"), result("other"), call(""), result(""))+`{"role":`)
	want := migrations.Summary{
		Files: 1, Conversations: 1, Turns: 6, Calls: 3, MissingIDs: 1, ReusedIDs: 1, RewrittenIDs: 2, Unanswered: 1, Orphans: 1,
		Skipped: map[string]int{"torn last line": 1},
	}
	dry, err := migrations.Migrate(t.Context(), nil, []string{path}, migrations.Options{DryRun: true})
	same(t, nil, err)
	same(t, want, dry)

	h := newHistory()
	for _, wantAdded := range []int{6, 0} {
		got, stored := migrate(t, h, path)
		same(t, want, got)
		same(t, wantAdded, added(stored))
	}
}

func TestDryRunStoresNothingAndMapsAlike(t *testing.T) {
	h := newHistory()
	var paths []string
	for _, s := range index(t) {
		paths = append(paths, filepath.Join(samples, s.File))
	}
	run := func(dry bool) (migrations.Summary, []migrations.Mapping) {
		var rows []migrations.Mapping
		summary, err := migrations.Migrate(t.Context(), h, paths, migrations.Options{DryRun: dry, Map: func(m migrations.Mapping) error {
			rows = append(rows, m)
			return nil
		}})
		same(t, nil, err)
		return summary, rows
	}
	drySummary, dryRows := run(true)
	same(t, 0, conversations(t, h))
	summary, rows := run(false)
	same(t, summary, drySummary)
	same(t, rows, dryRows)
	same(t, summary.Calls, len(rows))
	for _, m := range rows {
		turn, err := h.Conversation(m.Conversation).Turn(t.Context(), m.Seq)
		if err != nil || !strings.Contains(fmt.Sprint(turn.Calls()), m.NewID+" "+m.OldID+" "+m.Tool) {
			t.Errorf("%+v: the turn has %v, %v", m, turn.Calls(), err)
		}
	}
}

func conversations(t *testing.T, h *history.History) int {
	t.Helper()
	n := 0
	for _, err := range h.IDs(t.Context(), "") {
		same(t, nil, err)
		n++
	}
	return n
}

func TestDirectory(t *testing.T) {
	dir := t.TempDir()
	size := 0
	for name, text := range map[string]string{
		"a/.hidden/1.jsonl.gz": zipped(chat("a")), "a/2.log": chat("b"), "b.json": `{"name":"x"}`, "c.json": "oops",
		"d.md": "# notes\n" + chat("example"), "e.jsonl": "", "f.jsonl": piHeader, "logs.json": `[]`, "z.json": chat("c"),
		"g.json": `{"sessionId":"s","projectHash":"p","history":[]}`, "tool-results/1.json": chat("output"),
		"keys.jsonl": lines(row("x", "a", `,"key":"k"`), row("x", "b", `,"key":"k"`)),
	} {
		write(t, filepath.Join(dir, name), text)
		if !strings.HasPrefix(name, "tool-results") {
			size += len(text)
		}
	}
	var events []string
	report := func(kind string) func(*migrations.Problem) {
		return func(p *migrations.Problem) { events = append(events, kind+" "+filepath.Base(p.File)) }
	}
	var done, total int64
	h := newHistory()
	summary, err := migrations.Migrate(t.Context(), h, []string{dir, filepath.Join(dir, "absent")}, migrations.Options{
		Stored: func(s migrations.Stored) { events = append(events, "stored "+filepath.Base(s.File)) },
		Warn:   report("warned"), Fail: report("failed"), Progress: func(d, all int64) { done, total = d, all },
	})
	same(t, []string{
		"stored 1.jsonl.gz", "stored 2.log", "failed b.json", "failed c.json", "warned d.md", "warned e.jsonl", "warned f.jsonl", "warned g.json",
		"failed keys.jsonl", "warned logs.json", "stored z.json", "failed absent",
	}, events)
	if p, ok := errors.AsType[*migrations.Problem](err); !ok || !errors.Is(err, migrations.ErrIncomplete) || filepath.Base(p.File) != "b.json" {
		t.Errorf("got %v", err)
	}
	same(t, []int{4, 3, size, size}, []int{summary.Failed, conversations(t, h), int(done), int(total)})
}

func TestAnIDThatIsTakenIsNotOverwritten(t *testing.T) {
	dir := t.TempDir()
	h := newHistory()
	write(t, filepath.Join(dir, "ann.jsonl"), row("1", "Ann's", ""))
	write(t, filepath.Join(dir, "bo.jsonl"), row("1", "Bo's", ""))
	if _, err := migrations.Migrate(t.Context(), h, []string{dir}, migrations.Options{}); !errors.Is(err, history.ErrDiverged) {
		t.Errorf("got %v", err)
	}
	same(t, "1 [u: Ann's]", sketch(load(t, h, "1")))
}

func greetings(n, padding int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, `{"messages":[{"role":"user","content":"hi"},{"role":"assistant","content":"Hello."},{"role":"user","content":"%d %s"}]}`+"\n", i, strings.Repeat("x", padding))
	}
	return text.String()
}

func TestChatsThatStartAlikeStayApart(t *testing.T) {
	h := newHistory()
	path := write(t, filepath.Join(t.TempDir(), "hi.jsonl"), greetings(10_000, 0))
	migrate(t, h, path)
	same(t, 10_000, conversations(t, h))
}

func TestCallersCanStopIt(t *testing.T) {
	full := errors.New("disk full")
	_, err := migrations.Migrate(t.Context(), newHistory(), []string{samples}, migrations.Options{Map: func(migrations.Mapping) error { return full }})
	if !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	summary, err := migrations.Migrate(ctx, newHistory(), []string{samples}, migrations.Options{Stored: func(migrations.Stored) { cancel() }})
	cancel()
	if !errors.Is(err, context.Canceled) || summary.Conversations >= len(index(t)) {
		t.Errorf("got %+v, %v", summary, err)
	}
}

const childDir = "MIGRATIONS_TEST_DIR"

// TestChild is the process that TestKilledRunFinishesOnTheNextTry kills.
func TestChild(t *testing.T) {
	dir := os.Getenv(childDir)
	if dir == "" {
		t.Skip("runs as a child process")
	}
	_, err := migrations.Migrate(t.Context(), open(t, dir), []string{"-"}, migrations.Options{Stored: func(s migrations.Stored) { fmt.Println(s.ID) }})
	t.Fatal("not killed: ", err)
}

func open(t testing.TB, dir string) *history.History {
	t.Helper()
	h, err := history.Open(filepath.Join(dir, "history.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = h.Close() })
	return h
}

func TestKilledRunFinishesOnTheNextTry(t *testing.T) {
	const chats = 600
	dir := t.TempDir()
	text := greetings(chats, 20_000)
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestChild$")
	child.Env = append(os.Environ(), childDir+"="+dir)
	in, _ := child.StdinPipe()
	out, _ := child.StdoutPipe()
	same(t, nil, child.Start())
	go func() { _, _ = in.Write([]byte(text)) }() // never closed, so the child cannot finish
	acknowledged, _ := bufio.NewReader(out).ReadString('\n')
	same(t, nil, child.Process.Kill())
	_ = child.Wait()

	h := open(t, dir)
	before := conversations(t, h)
	same(t, 3, len(load(t, h, strings.TrimSpace(acknowledged)).Turns))
	if before == chats {
		t.Fatal("the child finished")
	}
	_, stored := migrate(t, h, write(t, filepath.Join(dir, "chats.jsonl"), text))
	same(t, []int{chats, 3 * (chats - before)}, []int{conversations(t, h), added(stored)})
	if faults, err := h.Verify(t.Context()); err != nil || len(faults) > 0 {
		t.Error(faults, err)
	}
}
