//go:build unix

package main

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const trip = "../../testdata/trip.openai-chat.json"

// command prepares histctl, and returns the buffer that gets its stderr.
func command(t *testing.T, db string, args ...string) (*exec.Cmd, *bytes.Buffer) {
	cmd := exec.CommandContext(t.Context(), "histctl", append(args, "--db", db)...)
	stderr := new(bytes.Buffer)
	cmd.Stderr = stderr
	return cmd, stderr
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func withTrip(t *testing.T) (db string) {
	db = filepath.Join(t.TempDir(), "history.db")
	cmd, _ := command(t, db, "import", trip, "--id", "trip")
	check(t, cmd.Run())
	return db
}

func TestInterruptWhileBlockedOnStdin(t *testing.T) {
	for _, args := range [][]string{
		{"import", "-"}, {"migrate", "-"}, {"lint", "-"}, {"convert", "-", "--to", "kimi"},
		{"append", "trip", "--response", "-", "--partial"}, {"export", "trip", "--to", "kimi", "--system", "-"},
	} {
		t.Run(args[0], func(t *testing.T) {
			cmd, stderr := command(t, withTrip(t), args...)
			stdin := must(cmd.StdinPipe())
			check(t, cmd.Start())
			// More than a pipe holds, so this returns only once histctl is reading.
			must(io.WriteString(stdin, `{"messages":[{"role":"user","content":"`+strings.Repeat("x", 1<<18)))
			check(t, cmd.Process.Signal(os.Interrupt))
			_ = cmd.Wait()
			if status := cmd.ProcessState.ExitCode(); status != exitInterrupted || !strings.HasSuffix(stderr.String(), "histctl: interrupted\n") {
				t.Errorf("exit status %d, stderr %q", status, stderr)
			}
		})
	}
}

func TestClosedPipeIsSilent(t *testing.T) {
	db := withTrip(t)
	for _, args := range [][]string{{"ls"}, {"show", "trip"}, {"show", "trip", "--html"}, {"export", "--all", "--to", "openai-chat"}, {"--help"}} {
		r, w, err := os.Pipe()
		check(t, err)
		check(t, r.Close())
		cmd, stderr := command(t, db, args...)
		cmd.Stdout = w
		_ = cmd.Run()
		check(t, w.Close())
		if status := cmd.ProcessState.ExitCode(); status != exitClosedPipe || stderr.Len() > 0 {
			t.Errorf("%s: exit status %d, stderr %q", args, status, stderr)
		}
	}
}

func TestFullDiskFails(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	cmd, stderr := command(t, withTrip(t), "export", "trip", "--to", "openai-chat")
	cmd.Stdout = full
	_ = cmd.Run()
	check(t, full.Close())
	if status := cmd.ProcessState.ExitCode(); status != exitFailed || !strings.Contains(stderr.String(), "no space left") {
		t.Errorf("exit status %d, stderr %q", status, stderr)
	}
}

func TestNewDatabaseIsPrivate(t *testing.T) {
	if mode := must(os.Stat(withTrip(t))).Mode().Perm(); mode != 0o600 {
		t.Errorf("mode %o, want 600", mode)
	}
}

func TestServe(t *testing.T) {
	db := withTrip(t)
	export, _ := command(t, db, "export", "trip", "--to", "anthropic", "--at", "2")
	question := must(export.Output())

	cmd, stderr := command(t, db, "replay", "trip", "--serve", ":0")
	stdout := must(cmd.StdoutPipe())
	check(t, cmd.Start())
	url := strings.TrimSpace(must(bufio.NewReader(stdout).ReadString('\n')))
	if !strings.HasPrefix(url, "http://127.0.0.1:") {
		t.Fatalf("it listens at %s, want loopback", url)
	}
	resp, err := http.Post(url+"/v1/messages", "application/json", bytes.NewReader(question))
	check(t, err)
	answer := string(must(io.ReadAll(resp.Body)))
	check(t, resp.Body.Close())
	if !strings.Contains(answer, `"tool_use"`) || !strings.Contains(answer, "Let me check the weather") {
		t.Errorf("answer: %s", answer)
	}

	check(t, cmd.Process.Signal(os.Interrupt))
	check(t, cmd.Wait())
	if want := "played turn 3\nnever played: turns 6, 8\n"; !strings.HasSuffix(stderr.String(), want) {
		t.Errorf("stderr %q, want it to end in %q", stderr, want)
	}
}
