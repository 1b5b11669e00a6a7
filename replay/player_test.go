package replay_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay"
)

func playerOf(opts replay.PlayerOptions, turns ...canonical.Turn) *replay.Player {
	return must(replay.NewPlayer(canonical.Conversation{Turns: turns}, opts))
}

func ask(t *testing.T, p *replay.Player, f provider.Format, request string) canonical.Turn {
	t.Helper()
	status, reply := post(t, p, "", urlOf(f, false), request)
	if status != http.StatusOK {
		t.Fatalf("%s: status %d: %s\nfor %s", f, status, reply, request)
	}
	return must(provider.DecodeResponse(f, strings.NewReader(reply), nil))
}

// runTrip is an app with its own history, prompt and model. It returns the replies that it got.
func runTrip(t *testing.T, p *replay.Player, f provider.Format, stream bool) (replies []string) {
	ctx, chat := t.Context(), newHistory().Conversation("app")
	next := func(want string, usage canonical.Usage, turns ...canonical.Turn) []canonical.Block {
		must(chat.Append(ctx, turns...))
		req := must(chat.Export(ctx, f, history.ExportOptions{Model: "any", System: "Another prompt", Stream: stream}))
		status, reply := post(t, p, "", urlOf(f, stream), string(req.Body))
		replies = append(replies, reply)
		if status != http.StatusOK {
			t.Fatalf("status %d: %s", status, reply)
		}
		equal(t, "a stream", !jsonx.Valid(reply), stream)
		answer := must(chat.AppendResponse(ctx, req, strings.NewReader(reply)))
		equal(t, "text", answer.Text(), want)
		equal(t, "usage", answer.Usage, usage)
		return answer.Calls()
	}
	calls := next("Checking.", canonical.Usage{Input: 10, Output: 5}, canonical.User("Oslo or Rome?"))
	equal(t, "unplayed", p.Unplayed(), []int{6, 8})
	contains(t, calls[1].Name+calls[1].Arguments, `weather{"city":"Rome"}`)
	next("Oslo is wet.", canonical.Usage{Input: 20, Output: 3}, canonical.ErrorResult(calls[1].ID, "timeout"), canonical.Result(calls[0].ID, `{"sky":"rain"}`))
	next("Any time.", canonical.Usage{Input: 30, Output: 2}, canonical.User("Thanks"))
	equal(t, "unplayed", p.Unplayed(), []int{})
	return replies
}

func TestPlayInEachFormatAlikeOnEveryRun(t *testing.T) {
	for _, f := range played {
		for _, stream := range []bool{false, true} {
			t.Run(fmt.Sprint(f, " stream=", stream), func(t *testing.T) {
				first := runTrip(t, playerOf(replay.PlayerOptions{}, trip()...), f, stream)
				equal(t, "second run", runTrip(t, playerOf(replay.PlayerOptions{}, trip()...), f, stream), first)
			})
		}
	}
}

func TestMatchAcrossSpellings(t *testing.T) {
	gemini := func(oslo string) string {
		return `{"contents":[{"role":"user","parts":[{"text":"Oslo or Rome?"}]},{"role":"model","parts":[{"text":"hm","thought":true},{"text":"Check"}]},
		{"role":"model","parts":[{"text":"ing."},{"functionCall":{"name":"weather","args":{"days":1,"city":"Oslo"}}},{"functionCall":{"name":"weather","args":{"city":"Rome"}}}]},
		{"role":"user","parts":[{"functionResponse":{"name":"weather","response":` + oslo + `}},{"functionResponse":{"name":"weather","response":{"error":"timeout"}}}]}]}`
	}
	p := playerOf(replay.PlayerOptions{}, trip()...)
	for _, oslo := range []string{`{"sky":"rain"}`, `{"output":{"sky":"rain"}}`, `{"result":"{\"sky\":\"rain\"}"}`} {
		equal(t, oslo, ask(t, p, provider.Gemini, gemini(oslo)).Text(), "Oslo is wet.")
	}
	status, _ := post(t, p, "", urlOf(provider.Gemini, false), gemini(`{"sky":"sun"}`))
	equal(t, "status for another result", status, http.StatusBadRequest)
}

func TestMatchAllowsForRepairsAndWindows(t *testing.T) {
	ctx, chat := t.Context(), newHistory().Conversation("a")
	must(chat.Append(ctx,
		canonical.Assistant("Welcome."), canonical.User("Go", canonical.Attachment("audio/wav", []byte("x"))),
		canonical.Assistant("", canonical.Call("a", "my tool!", "not json"), canonical.Call("b", "never", "")),
		canonical.Result("a", "", canonical.Attachment("image/png", []byte("y"))), canonical.Result("zz", "stray"), canonical.System("Hurry."),
		canonical.Assistant("Done."), canonical.User("More")))
	must(chat.AppendResponse(ctx, must(chat.Export(ctx, provider.OpenAIChat, history.ExportOptions{Last: 1})), strings.NewReader(chatAnswer("Windowed."))))
	for _, f := range played {
		p := must(replay.NewPlayer(must(chat.Dump(ctx)), replay.PlayerOptions{}))
		equal(t, "unplayed at first", p.Unplayed(), []int{3, 7, 9})
		for _, s := range steps(t, chat, replay.StepOptions{Format: f})[1:] {
			equal(t, string(f), ask(t, p, f, string(s.Request)).Text(), s.Answer.Text())
		}
		equal(t, "unplayed", p.Unplayed(), []int{})
	}
}

func TestReasoningAndIDsGoOnlyToTheirOwnFormat(t *testing.T) {
	const content = `[{"type":"thinking","thinking":"hm","signature":"c2ln"},{"type":"tool_use","id":"toolu_raw","name":"f","input":{"n":12345678901234567890},"caller":{"type":"direct"}}]`
	ctx, chat := t.Context(), newHistory().Conversation("a")
	must(chat.Append(ctx, canonical.User("q")))
	req := must(chat.Export(ctx, provider.Anthropic, history.ExportOptions{Model: "claude-x", System: "Sealed"}))
	must(chat.AppendResponse(ctx, req, strings.NewReader(`{"type":"message","role":"assistant","model":"claude-x","content":`+content+`,"stop_reason":"max_tokens"}`)))
	p := must(replay.NewPlayer(must(chat.Dump(ctx)), replay.PlayerOptions{}))

	_, reply := post(t, p, "", urlOf(provider.Anthropic, false), string(req.Body))
	contains(t, reply, content, `"max_tokens"`, `"claude-x"`)
	answer := ask(t, p, provider.OpenAIChat, chatRequest("q"))
	equal(t, "in another format", []any{len(answer.Blocks), answer.Blocks[0].RawID, answer.Stop}, []any{1, must(chat.Calls(ctx))[0].Wire[provider.OpenAIChat], "length"})
}

func TestOwnMatch(t *testing.T) {
	inOrder := playerOf(replay.PlayerOptions{Match: func(replay.Candidate) bool { return true }}, trip()...)
	for _, want := range []string{"Checking.", "Oslo is wet.", "Any time."} {
		equal(t, "answer", ask(t, inOrder, provider.OpenAIChat, chatRequest("anything")).Text(), want)
	}
	strict := playerOf(replay.PlayerOptions{Match: func(c replay.Candidate) bool { return c.Same && c.Request[0].Text() == c.Recorded[0].Text() }}, trip()...)
	const request = `{"messages":[{"role":"system","content":"%s"},{"role":"user","content":"Oslo or Rome?"}]}`
	equal(t, "answer", ask(t, strict, provider.OpenAIChat, fmt.Sprintf(request, "Be brief.")).Text(), "Checking.")
	_, reply := post(t, strict, "", chatURL, fmt.Sprintf(request, "Ramble."))
	contains(t, reply, "turn 3", "Match refuses")
}

// errorShapes are what each vendor's client looks for in an error.
var errorShapes = map[provider.Format]string{
	provider.OpenAIChat:      `"type":"invalid_request_error","param":null`,
	provider.OpenAIResponses: `"type":"invalid_request_error","param":null`,
	provider.Anthropic:       `{"type":"error","error":{"type":"invalid_request_error"`,
	provider.Gemini:          `"status":"INVALID_ARGUMENT"`,
	provider.Bedrock:         `{"message":"`,
	provider.Ollama:          `{"error":"`,
}

func TestLeavingTheRecording(t *testing.T) {
	changed := func(seq int, to canonical.Turn) []canonical.Turn {
		turns := trip()[:7]
		turns[seq-1] = to
		return turns
	}
	for name, c := range map[string]struct {
		request []canonical.Turn
		turn    int
		shows   []string
	}{
		"question": {changed(2, canonical.User("Oslo or Bern?")), 2, []string{"user text `Oslo or Rome?`", "user text `Oslo or Bern?`"}},
		"result":   {changed(5, canonical.Result("c2", "sun")), 5, []string{"result of call 2 (weather) `timeout`", "`sun`"}},
		"answer":   {changed(6, canonical.Assistant("Oslo is dry.")), 6, []string{"wet", "dry"}},
		"long":     {changed(7, canonical.User("Thanks"+strings.Repeat("é", 999))), 7, []string{"é…"}},
		"short":    {trip()[:6], 7, []string{"Thanks", "wants an answer"}},
		"past it":  {append(trip(), canonical.User("Bye")), 8, []string{"nothing after it", "Bye"}},
	} {
		for _, f := range played {
			var told error
			p := playerOf(replay.PlayerOptions{OnPlay: func(_ int, err error) { told = err }}, trip()...)
			status, reply := post(t, p, "", urlOf(f, true), string(must(provider.Encode(f, c.request, provider.EncodeOptions{})).Body))
			if mismatch, is := errors.AsType[*replay.MismatchError](told); !is || mismatch.Seq != c.turn || status != http.StatusBadRequest {
				t.Errorf("%s, %s: status %d, error %v", name, f, status, told)
			}
			_, err := provider.DecodeResponse(f, strings.NewReader(reply), nil)
			refusal, is := errors.AsType[*provider.Error](err)
			if !is {
				t.Fatalf("%s, %s: %s is no provider's error", name, f, reply)
			}
			contains(t, refusal.Message, append(c.shows, fmt.Sprint("at turn ", c.turn))...)
			contains(t, reply, errorShapes[f])
		}
	}
}

func TestLoadPlayer(t *testing.T) {
	write := func(data []byte) string {
		path := filepath.Join(t.TempDir(), "fixture.json")
		ok(t, os.WriteFile(path, data, 0o600))
		return path
	}
	whole := must(storeTrip(t, newHistory(), "a").Dump(t.Context()))
	runTrip(t, must(replay.LoadPlayer(write(must(json.Marshal(whole))), replay.PlayerOptions{})), provider.Anthropic, false)
	for data, want := range map[string]string{"{": "line 1", chatRequest("q"): "no answer to play", `{"histstore":1,"turns":[]}`: "no turns"} {
		_, err := replay.LoadPlayer(write([]byte(data)), replay.PlayerOptions{})
		contains(t, fmt.Sprint(err), "fixture.json", want)
	}
}
