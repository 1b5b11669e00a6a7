package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/examples/internal/modeltest"
	"github.com/histstore/histstore/provider"
)

func TestMain(m *testing.M) {
	if os.Getenv("RUN_CHAT") != "" {
		main()
		return
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A terminal has the program running in a process of its own.
type terminal struct {
	t        *testing.T
	cmd      *exec.Cmd
	keyboard io.WriteCloser
	screen   *bufio.Reader
}

func start(t *testing.T, dir string, server *modeltest.Server) *terminal {
	program, err := os.Executable()
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	cmd := exec.CommandContext(ctx, program, "-anthropic", "claude", "-openai", "gpt")
	cmd.Dir = dir
	cmd.Env = append(server.Env(), "RUN_CHAT=1")
	cmd.Stderr = os.Stderr
	keyboard, err := cmd.StdinPipe()
	must(t, err)
	screen, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		cancel()
		_ = cmd.Wait()
	})
	return &terminal{t, cmd, keyboard, bufio.NewReader(screen)}
}

// expect reads up to text, and returns what came before it.
func (term *terminal) expect(text string) string {
	term.t.Helper()
	shown := ""
	for !strings.HasSuffix(shown, text) {
		r, _, err := term.screen.ReadRune()
		if err != nil {
			term.t.Fatalf("the screen shows %q, not %q: %v", shown, text, err)
		}
		shown += string(r)
	}
	return strings.TrimSuffix(shown, text)
}

func (term *terminal) reply(prompt, line string) {
	term.t.Helper()
	term.expect(prompt)
	_, err := io.WriteString(term.keyboard, line+"\n")
	must(term.t, err)
}

func (term *terminal) kill() {
	must(term.t, term.cmd.Process.Kill())
	_ = term.cmd.Wait() // it reports the signal
}

func (term *terminal) quit() {
	term.expect("> ")
	must(term.t, term.keyboard.Close())
	must(term.t, term.cmd.Wait())
}

func read(id, path string) canonical.Block {
	return canonical.Call(id, "read_file", `{"path":"`+path+`"}`)
}

// transcript lists what a request tells the model.
func transcript(r modeltest.Request) (lines []string) {
	for _, turn := range r.Turns {
		for _, b := range turn.Blocks {
			lines = append(lines, b.Text+b.Arguments+b.Output())
		}
	}
	return lines
}

func TestKilledDuringACallAndSwitchedInMidLoop(t *testing.T) {
	dir := t.TempDir()
	shown := make(chan struct{})
	must(t, os.WriteFile(filepath.Join(dir, "oslo"), []byte("rain"), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "rome"), []byte("sun"), 0o600))
	server := modeltest.NewServer(t, func(r modeltest.Request) modeltest.Reply {
		switch {
		case r.Last().Text() == "Oslo or Rome?":
			return modeltest.Reply{Text: "Let me look.", Calls: []canonical.Block{read("toolu_1", "oslo"), read("toolu_2", "rome")}, Hold: shown}
		case r.Last().Text() == "Thanks!":
			return modeltest.Reply{Text: "Enjoy it, says " + r.Model + "."}
		}
		return modeltest.Reply{Text: "Rome.", Overloaded: r.Format == provider.Anthropic}
	})

	term := start(t, dir, server)
	term.reply("> ", "Oslo or Rome?")
	term.expect("Let me look.") // while the stream is still open
	close(shown)
	term.reply(`Read "oslo"? [y/n] `, "y")
	term.expect(`Read "rome"? [y/n] `)
	term.kill()

	term = start(t, dir, server)
	if before := term.expect(`Read "rome"`); before != "" {
		t.Errorf("resumed with %q, not with the unfinished call", before)
	}
	term.reply("[y/n] ", "y")
	term.expect("(switched to gpt)\nRome.\n")
	term.reply("> ", "/switch")
	term.reply("> ", "Thanks!")
	term.expect("Enjoy it, says claude.")
	term.quit()

	want := []string{"Be brief.", "Oslo or Rome?", "Let me look.", `{"path":"oslo"}`, `{"path":"rome"}`, "rain", "sun", "Rome.", "Thanks!"}
	requests := server.Requests()
	toOpenAI, toAnthropic := requests[len(requests)-2], requests[len(requests)-1]
	if diff := cmp.Diff([][]string{want[:7], want}, [][]string{transcript(toOpenAI), transcript(toAnthropic)}); diff != "" {
		t.Errorf("the last two requests (-want +got):\n%s", diff)
	}
}

func TestKilledDuringAnAnswer(t *testing.T) {
	dir := t.TempDir()
	server := modeltest.NewServer(t, func(modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: "Well,\x1b[2J", Hold: make(chan struct{})}
	})
	term := start(t, dir, server)
	term.reply("> ", "Why?")
	term.expect("Well,[2J") // less the escape character
	term.kill()

	server = modeltest.NewServer(t, func(r modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: strings.Join(transcript(r), " ")}
	})
	term = start(t, dir, server)
	term.expect("Be brief. Why?\n")
	term.quit()
}
