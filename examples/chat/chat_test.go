package main

import (
	"flag"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/modeltest"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay"
)

var update = flag.Bool("update", false, "write the recording again")

const (
	recording = "testdata/session.json"

	task    = "Fix the typo in notes."
	read    = `{"path":"notes"}`
	write   = `{"path":"notes","text":"the end"}`
	secret  = `{"path":"secret"}`
	summary = "The typo in notes is fixed."
	commit  = `{"subject":"Fix a typo","body":""}`
)

// session is what the user does and sees, whoever plays the models. shown is closed once a call is on the screen.
func session(t *testing.T, url string, shown chan<- struct{}) (dir string) {
	dir = t.TempDir()
	notes := filepath.Join(dir, "notes")
	check(t, os.WriteFile(notes, []byte("thw end"), 0o600))

	term := start(t, dir, url)
	term.reply("> ", task)
	term.expect("[text] Let me look.\n[read] " + read)
	close(shown)
	term.reply("Run read "+read+"? [y/n] ", "y")
	term.reply("Run read "+secret+"? [y/n] ", "n")
	term.expect("Run write " + write + "? [y/n] ")
	term.kill()

	term = start(t, dir, url)
	if before := term.expect("Run write"); before != "" {
		t.Errorf("resumed with %q, not with the unfinished call", before)
	}
	term.reply("[y/n] ", "y")
	term.expect("[text] Fixed.\n")
	term.reply("> ", "/commit")
	term.expect(summary)
	term.expect(commit)
	term.reply("> ", "Thanks!")
	term.expect("You are welcome.")
	term.quit()

	if text, err := os.ReadFile(notes); err != nil || string(text) != "the end" {
		t.Errorf("notes has %q: %v", text, err)
	}
	return dir
}

// models play Claude, which is overloaded once the file is written, and GPT, on a host that refuses one setting.
func models(shown <-chan struct{}) func(modeltest.Request) modeltest.Reply {
	return func(r modeltest.Request) modeltest.Reply {
		switch last := r.Last(); {
		case strings.Contains(string(r.Body), "stream_options"):
			return modeltest.Reply{Refusal: "Unsupported parameter: 'stream_options' is not supported with this model."}
		case last.Text() == task:
			calls := []canonical.Block{canonical.Call("toolu_1", "read", read), canonical.Call("toolu_2", "read", secret)}
			return modeltest.Reply{Text: "Let me look.", Calls: calls, Hold: shown, HoldAfter: read}
		case last.Blocks[0].Output() == "thw end":
			return modeltest.Reply{Text: "There it is.", Calls: []canonical.Block{canonical.Call("toolu_3", "write", write)}}
		case last.Blocks[0].Output() == "Written.":
			return modeltest.Reply{Text: "Fixed.", Input: 5000, Overloaded: r.Format == provider.Anthropic}
		case strings.HasPrefix(last.Text(), "Write a summary"):
			return modeltest.Reply{Text: summary}
		case last.Text() == "/commit":
			return modeltest.Reply{Text: commit, Input: 300}
		default:
			return modeltest.Reply{Text: "You are welcome."}
		}
	}
}

func TestASession(t *testing.T) {
	shown := make(chan struct{})
	server := modeltest.NewServer(t, models(shown))
	dir := session(t, server.URL, shown)

	// Each is a request's model, and what it has and, after a !, lacks.
	want := [][]string{
		{"claude", "cache_control", `"name":"read"`, `"name":"write"`},
		{"claude", "thw end", "The user declined."},
		{"claude", "Written."},
		{"gpt", "Written.", "stream_options", "!cache_control"},
		{"gpt", "Written.", "!stream_options"},
		{"gpt", "Write a summary", "thw end", "!json_schema"},
		{"gpt", summary, "!thw end", "json_schema"},
		{"gpt", summary, "Thanks!", "!json_schema"},
	}
	requests := server.Requests()
	if len(requests) != len(want) {
		t.Fatalf("%d requests were made, want %d", len(requests), len(want))
	}
	for i, r := range requests {
		for _, text := range want[i] {
			if text, lacks := strings.CutPrefix(text, "!"); strings.Contains(string(r.Body), text) == lacks {
				t.Errorf("request %d: want %q to be there: %t, in %s", i, text, !lacks, r.Body)
			}
		}
	}
	if *update {
		record(t, dir)
	}
}

func record(t *testing.T, dir string) {
	h, err := history.Open(filepath.Join(dir, "chat.db"))
	check(t, err)
	whole, err := h.Conversation("terminal").Dump(t.Context())
	check(t, err)
	check(t, h.Close())
	data, err := whole.MarshalJSON()
	check(t, err)
	check(t, os.WriteFile(recording, append(data, '\n'), 0o600))
}

func TestASessionFromItsRecording(t *testing.T) {
	player, err := replay.LoadPlayer(recording, replay.PlayerOptions{OnPlay: func(_ int, err error) {
		if err != nil {
			t.Error(err)
		}
	}})
	check(t, err)
	server := httptest.NewServer(player)
	defer server.Close()
	session(t, server.URL, make(chan struct{}))
	if unplayed := player.Unplayed(); len(unplayed) > 0 {
		t.Errorf("the answers %v were not asked for", unplayed)
	}
}

func TestKilledDuringAnAnswer(t *testing.T) {
	dir := t.TempDir()
	server := modeltest.NewServer(t, func(modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: "Well,\x1b[2J", Hold: make(chan struct{})}
	})
	term := start(t, dir, server.URL)
	term.reply("> ", "Why?")
	term.expect("Well,[2J") // less the escape character
	term.kill()

	server = modeltest.NewServer(t, func(r modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: "You asked: " + r.Last().Text()}
	})
	term = start(t, dir, server.URL)
	term.expect("You asked: Why?\n")
	term.quit()
}

func TestTheUserIsAskedWhenEveryProviderFails(t *testing.T) {
	server := modeltest.NewServer(t, func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Overloaded: true} })
	term := start(t, t.TempDir(), server.URL)
	term.reply("> ", "Why?")
	term.expect("switched to gpt-4.1")
	term.expect("switched to claude-sonnet-4-6")
	term.quit()
}
