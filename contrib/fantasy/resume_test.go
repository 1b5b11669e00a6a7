package histfantasy_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"charm.land/fantasy"

	"github.com/histstore/histstore/canonical"
	histfantasy "github.com/histstore/histstore/contrib/fantasy"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/modeltest"
)

const interrupted = "The call was interrupted, and its result is lost. It may or may not have taken effect."

// The variables that make a test the child process of [TestResumesAfterAKill].
const (
	childDatabase = "HISTFANTASY_TEST_DATABASE"
	childProvider = "HISTFANTASY_TEST_PROVIDER"
)

func TestResumesAfterAKill(t *testing.T) {
	everyTarget(t, func(t *testing.T, to target, ask asker) {
		if path := os.Getenv(childDatabase); path != "" {
			ask.must(t, histfantasy.NewAgent(openChat(t, path), to.at(t, os.Getenv(childProvider)), hangInBergen()), "Rain?")
			return
		}
		path := filepath.Join(t.TempDir(), "chat.db")
		server := script(t, to.calling("Oslo", "Bergen"))
		killInTool(t, path, server.URL)

		chat := openChat(t, path)
		result := ask.must(t, histfantasy.NewAgent(chat, to.at(t, server.URL), hangInBergen()), "")
		equal(t, result.Response.Content.Text(), "Done.")
		oslo := "tool: rain in Oslo"
		if filepath.Base(t.Name()) == "generate" {
			oslo = "tool: " + interrupted + " (error)" // its step had not ended
		}
		equal(t, outline(stored(t, chat)), []string{
			"user: Rain?", `assistant: Looking.{"city":"Oslo"}{"city":"Bergen"}`, oslo, "tool: " + interrupted + " (error)", "assistant: Done.",
		})
		pending, err := chat.Pending(t.Context())
		check(t, err)
		equal(t, len(pending), 0)
		has(t, lastBody(server), interrupted)
		if to.resends {
			has(t, lastBody(server), to.signature)
		}
		has(t, export(t, chat, to.format), to.kept(t))
	})
}

// hangInBergen is a tool that runs one call at a time. For Bergen it says so, and waits for its standard input to end.
func hangInBergen() fantasy.AgentOption {
	return fantasy.WithTools(fantasy.NewAgentTool("weather", "Tells the weather.",
		func(_ context.Context, p place, _ fantasy.ToolCall) (fantasy.ToolResponse, error) {
			if p.City == "Bergen" {
				fmt.Println("hanging")
				_, _ = io.Copy(io.Discard, os.Stdin)
			}
			return rain(p.City)
		}))
}

// killInTool runs the test in a child process, and kills that once its tool hangs.
func killInTool(t *testing.T, path, url string) {
	t.Helper()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childDatabase+"="+path, childProvider+"="+url)
	_, err := child.StdinPipe()
	check(t, err)
	stdout, err := child.StdoutPipe()
	check(t, err)
	check(t, child.Start())
	var said []string
	for lines := bufio.NewScanner(stdout); !slices.Contains(said, "hanging") && lines.Scan(); {
		said = append(said, lines.Text())
	}
	check(t, child.Process.Kill())
	_ = child.Wait() // the error is the kill
	if !slices.Contains(said, "hanging") {
		t.Fatalf("the child never reached its tool: %q", said)
	}
}

func openChat(t *testing.T, path string) *history.Conversation {
	t.Helper()
	h, err := history.Open(path)
	check(t, err)
	t.Cleanup(func() { check(t, h.Close()) })
	return h.Conversation("chat")
}

func TestSavesTheResultOfACancelledRun(t *testing.T) {
	bothWays(t, func(t *testing.T, ask asker) {
		chat, server := newChat(t), script(t, claude.calling("Oslo"))
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		tool := weather(func(city string) (fantasy.ToolResponse, error) {
			cancel()
			return rain(city)
		})
		_, err := ask(ctx, histfantasy.NewAgent(chat, claude.at(t, server.URL), tool), fantasy.AgentCall{Prompt: "Rain?"})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want the cancellation", err)
		}
		equal(t, outline(stored(t, chat))[2:], []string{"tool: rain in Oslo"})
	})
}

func TestGoesOnAfterAToolFails(t *testing.T) {
	want := map[string]string{"generate": interrupted, "stream": "no sensor"}
	bothWays(t, func(t *testing.T, ask asker) {
		chat, server := newChat(t), script(t, claude.calling("Oslo"))
		broken := weather(func(string) (fantasy.ToolResponse, error) { return fantasy.ToolResponse{}, errors.New("no sensor") })
		agent := histfantasy.NewAgent(chat, claude.at(t, server.URL), broken)
		_, _ = ask(t.Context(), agent, fantasy.AgentCall{Prompt: "Rain?"}) // only Stream returns the tool's error
		ask.must(t, agent, "Well?")
		result := "tool: " + want[filepath.Base(t.Name())] + " (error)"
		equal(t, outline(stored(t, chat))[2:], []string{result, "user: Well?", "assistant: Done."})
	})
}

func TestStoresNothingOfACancelledStream(t *testing.T) {
	reply := modeltest.Reply{Text: "It is", Hold: make(chan struct{})}
	chat, server := newChat(t), script(t, reply)
	agent := histfantasy.NewAgent(chat, claude.at(t, server.URL))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := agent.Stream(ctx, fantasy.AgentStreamCall{Prompt: "Rain?", OnTextDelta: func(_, _ string) error { cancel(); return nil }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancellation", err)
	}
	equal(t, outline(stored(t, chat)), []string{"user: Rain?"})
}

func TestResumesOnlyWhatIsUnfinished(t *testing.T) {
	cut := canonical.Assistant("It is")
	cut.Partial = true
	bothWays(t, func(t *testing.T, ask asker) {
		model := claude.at(t, script(t).URL)
		for _, chat := range []*history.Conversation{newChat(t), newChat(t, canonical.User("Rain?"), canonical.Assistant("Yes."))} {
			_, err := ask(t.Context(), histfantasy.NewAgent(chat, model), fantasy.AgentCall{})
			if !errors.Is(err, histfantasy.ErrNothingToResume) {
				t.Errorf("got %v, want nothing to resume", err)
			}
		}
		result := ask.must(t, histfantasy.NewAgent(newChat(t, canonical.User("Rain?"), cut), model), "")
		equal(t, result.Response.Content.Text(), "Done.")
	})
}
