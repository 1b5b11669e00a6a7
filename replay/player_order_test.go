package replay_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay"
)

func TestParallelResultsWithImagesInAnyOrder(t *testing.T) {
	run := func(a *app, f provider.Format, order [2]int, images [2]int) string {
		a.say(canonical.User("q"))
		calls := a.ask(f, history.ExportOptions{}).Calls()
		for _, i := range order {
			a.say(canonical.Result(calls[i].ID, []string{"", "Rome"}[i], picture(images[i])))
		}
		req := must(a.chat.Export(t.Context(), f, history.ExportOptions{Model: "m"}))
		_, reply := post(t, a.through, "c", urlOf(f, false), string(req.Body))
		return reply
	}
	for _, recorded := range []provider.Format{provider.Anthropic, provider.OpenAIChat} {
		h := newHistory()
		run(newApp(t, newRecorder(t, h, model(twoCalls, canonical.Assistant("Seen.")))), recorded, [2]int{0, 1}, [2]int{32, 33})
		for _, f := range []provider.Format{provider.Anthropic, provider.OpenAIChat, provider.Mistral, provider.Gemini} {
			for _, order := range [][2]int{{0, 1}, {1, 0}} {
				p := must(replay.NewPlayer(dump(t, h.Conversation("c")), replay.PlayerOptions{}))
				contains(t, run(newApp(t, p), f, order, [2]int{32, 33}), "Seen.")
				contains(t, run(newApp(t, p), f, order, [2]int{32, 34}), "leaves the recording")
				if recorded == provider.Anthropic && (order[0] == 0 || f == recorded) { // which says whose each image is
					contains(t, run(newApp(t, p), f, order, [2]int{33, 32}), "leaves the recording")
				}
			}
		}
	}
}

func TestARegeneratedAnswerIsPlayedInItsOrder(t *testing.T) {
	h := newHistory()
	r := newRecorder(t, h, script(chatAnswer("other root"), chatAnswer("old"), chatAnswer("kept"), chatAnswer("newest"), chatAnswer("end")))
	for _, request := range [][]string{{"first"}, {"q"}, {"q"}, {"q"}, {"q", "kept", "more"}} {
		post(t, r, "c", chatURL, chatRequest(request...))
	}
	p := must(replay.NewPlayer(dump(t, h.Conversation("c")), replay.PlayerOptions{}))
	for _, c := range [][2]string{{"q", "old"}, {"q", "kept"}, {"q", "newest"}, {"q", "kept"}, {"first", "other root"}} {
		equal(t, c[0], ask(t, p, provider.OpenAIChat, chatRequest(c[0])).Text(), c[1])
	}
}

func question(f provider.Format, stream bool) string {
	return string(must(provider.Encode(f, []canonical.Turn{canonical.User("q")}, provider.EncodeOptions{Stream: stream})).Body)
}

// read returns what an app sees of an answer.
func read(f provider.Format, resp *http.Response) (string, error) {
	defer func() { _ = resp.Body.Close() }()
	answer, err := provider.DecodeResponse(f, resp.Body, nil)
	seen := fmt.Sprint("partial: ", answer.Partial)
	for _, b := range answer.Blocks {
		if text := b.Text + b.Name + b.Arguments; text != "" {
			seen += fmt.Sprintf(", %s %s%s", b.Kind, text, b.RawID)
		}
	}
	return seen, err
}

// thoughtful returns an answer with all that a format can hold.
func thoughtful(f provider.Format) canonical.Turn {
	answer := canonical.Assistant("Checking.", canonical.Call("abcdefghi", "weather", `{"city":"Oslo"}`))
	answer.Blocks = append([]canonical.Block{{Kind: canonical.KindReasoning, Text: "hm", Signature: "c2ln"}}, answer.Blocks...)
	answer.Origin = canonical.Origin{Format: string(f), Model: "m"}
	return answer
}

func TestEveryFormatIsRecordedAndPlayed(t *testing.T) {
	for _, format := range formats.All {
		for _, stream := range []bool{false, true} {
			f := provider.Format(format.Name)
			h := newHistory()
			want := must(read(f, send(t, newRecorder(t, h, model(thoughtful(f))), "c", urlOf(f, stream), question(f, stream))))
			contains(t, want, "Checking.", "Oslo")

			// A server's address does not tell the vendors that share a path apart.
			_, path, _ := strings.Cut(urlOf(f, stream), "/v1")
			for _, url := range []string{urlOf(f, stream), "http://model.invalid/v1" + path} {
				p := must(replay.NewPlayer(dump(t, h.Conversation("c")), replay.PlayerOptions{}))
				equal(t, fmt.Sprint(f, " at ", url), must(read(f, send(t, p, "", url, question(f, stream)))), want)
			}
		}
	}
}

func TestARefusalIsPlayedAsOne(t *testing.T) {
	refusal := canonical.Assistant("No.")
	refusal.Origin.Format = string(provider.Anthropic)
	refusal.Stop = "refusal"
	chat := newHistory().Conversation("c")
	must(chat.Append(t.Context(), canonical.User("q"), refusal))
	p := must(replay.NewPlayer(dump(t, chat), replay.PlayerOptions{}))
	for _, f := range []provider.Format{provider.OpenAIChat, provider.OpenAIResponses, provider.Gemini, provider.Bedrock} {
		for _, stream := range []bool{false, true} {
			_, body := post(t, p, "c", urlOf(f, stream), question(f, stream))
			equal(t, string(f), provider.StopReasonOf(must(provider.DecodeResponse(f, strings.NewReader(body), nil))), provider.StopRefused)
		}
	}
}

func TestACutStreamIsPlayedCut(t *testing.T) {
	for _, f := range played {
		url, body := urlOf(f, true), question(f, true)
		_, whole := post(t, model(thoughtful(f)), "", url, body)
		tried := map[string]bool{}
		for n := range len(whole) {
			want, err := read(f, respond(http.StatusOK, strings.NewReader(whole[:n])))
			if !strings.HasPrefix(want, "partial: true") || !errors.Is(err, provider.ErrCut) || tried[want] {
				continue
			}
			tried[want] = true
			h := newHistory()
			r := replay.NewRecorder(h, replay.RecorderOptions{Transport: script(whole[:n], whole), OnError: func(error) {}})
			post(t, r, "c", url, body)
			post(t, r, "c", url, body)

			p := must(replay.NewPlayer(dump(t, h.Conversation("c")), replay.PlayerOptions{}))
			got, err := read(f, send(t, p, "", url, body))
			if got != want || !errors.Is(err, provider.ErrCut) {
				t.Errorf("%s: played %s with the error %v, want %s", f, got, err, want)
			}
			retried, err := read(f, send(t, p, "", url, body))
			contains(t, fmt.Sprint(retried, err), "partial: false", "Oslo", "<nil>")
		}
		if len(tried) == 0 {
			t.Errorf("%s: no stream was cut", f)
		}
	}
}

func TestACutCallIsPlayedAsFarAsItCame(t *testing.T) {
	cut := canonical.Assistant("Checking.", canonical.Call("c1", "weather", `{"city":"Os`))
	cut.Partial = true
	server := httptest.NewServer(playerOf(replay.PlayerOptions{}, canonical.User("q"), cut))
	defer server.Close()
	for _, f := range played {
		_, path, _ := strings.Cut(urlOf(f, true), "/v1")
		resp := send(t, server.Client().Transport, "", server.URL+"/v1"+path, question(f, true))
		events, err := io.ReadAll(resp.Body)
		ok(t, resp.Body.Close())
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%s: the body ends with %v", f, err)
		}
		got, _ := read(f, respond(http.StatusOK, strings.NewReader(string(events))))
		contains(t, got, "partial: true", "Checking.")
		if f != provider.Gemini && f != provider.Ollama { // whose calls come whole
			contains(t, got, `weather{"city":"Os`)
		}
	}
}

func TestSeveralConversations(t *testing.T) {
	var log []string
	player := func(id, prompt string, texts ...string) *replay.Player {
		c := must(provider.Decode(provider.OpenAIChat, []byte(chatRequest(texts...))))
		c.ID = id
		c.Turns = append([]canonical.Turn{canonical.System(prompt)}, c.Turns...)
		return must(replay.NewPlayer(c, replay.PlayerOptions{OnPlay: func(seq int, err error) { log = append(log, fmt.Sprint(id, " ", seq, " ", err != nil)) }}))
	}
	agent := player("agent", "Lead.", "Plan", "Planned.", "Finish", "Finished.")
	tester := player("tester", "Test.", "Go", "Tested.", "Again", "Still fine.")
	p := agent.With(player("first", "Search.", "Go", "One."), player("second", "Search.", "Go", "Two."), tester, player("c", "Search.", "Go", "Named."))

	answer := func(id, prompt string, texts ...string) string {
		_, reply := post(t, p, id, chatURL, strings.Replace(chatRequest(texts...), "[", `[{"role":"system","content":"`+prompt+`"},`, 1))
		return reply
	}
	contains(t, answer("", "Lead.", "Plan"), "Planned.")
	contains(t, answer("", "Test.", "Go"), "Tested.")
	contains(t, answer("c", "Search.", "Go"), "Named.")
	contains(t, answer("", "Search.", "Go"), "One.")
	contains(t, answer("", "Search.", "Go"), "Two.")
	contains(t, answer("", "Test.", "Go", "Tested.", "Once more"), `conversation \"tester\"`, "at turn 4", "Again")
	equal(t, "log", log, []string{"agent 3 false", "tester 3 false", "c 3 false", "first 3 false", "second 3 false", "tester 0 true"})
	equal(t, "unplayed", [][]int{agent.Unplayed(), tester.Unplayed(), p.Unplayed()}, [][]int{{5}, {5}, {5, 5}})
}

func TestLeavingTheRecordingInAWindow(t *testing.T) {
	h := newHistory()
	r := newRecorder(t, h, script(chatAnswer("a1"), chatAnswer("a2"), chatAnswer("a3"), chatAnswer("a4")))
	for _, request := range [][]string{{"q1"}, {"q1", "a1", "q2"}, {"q1", "a1", "q2", "a2", "q3"}, {"q2", "a2", "q3", "a3", "q4"}} {
		post(t, r, "c", chatURL, chatRequest(request...))
	}
	p := must(replay.NewPlayer(dump(t, h.Conversation("c")), replay.PlayerOptions{}))
	_, reply := post(t, p, "", chatURL, chatRequest("q2", "a2", "q3", "a3", "other"))
	contains(t, reply, "at turn 7", "`q4`", "`other`")
}

func BenchmarkPlayerWithQuestionsThatRepeat(b *testing.B) {
	var texts []string
	for i := range 400 {
		texts = append(texts, "continue", fmt.Sprint("a", i))
	}
	texts[0] = "Go"
	p := must(replay.NewPlayer(must(provider.Decode(provider.OpenAIChat, []byte(chatRequest(texts...)))), replay.PlayerOptions{}))
	request := chatRequest(texts[:len(texts)-1]...)
	for b.Loop() {
		post(b, p, "", chatURL, request)
	}
}

func TestAShortOverlapIsNoBudgetIfThereIsALongerOne(t *testing.T) {
	a := newApp(t, model(says("a1", "a2", "a3")...))
	for _, question := range []string{"q", "continue", "continue"} {
		a.say(canonical.User(question))
		a.ask(provider.Anthropic, history.ExportOptions{Budget: 1000})
	}
	p := ownPlayer(a)
	for range 2 {
		equal(t, "the answer", ask(t, p, provider.OpenAIChat, chatRequest("q", "a1", "continue")).Text(), "a2")
	}
}

func TestASummaryAnswersOnlyItsPrompt(t *testing.T) {
	a := newApp(t, model(says("a1", "a2", "So far.")...))
	for _, question := range []string{"q1", "q2"} {
		a.say(canonical.User(question))
		a.ask(provider.OpenAIChat, history.ExportOptions{})
	}
	a.say(canonical.User("q3"))
	a.ask(provider.OpenAIChat, history.ExportOptions{Summarize: &history.SummaryOptions{Keep: 1, Prompt: "Sum up."}})
	p := ownPlayer(a)
	for last, want := range map[string]string{"another question": "leaves the recording", "Sum up.": "So far."} {
		_, reply := post(t, p, "", chatURL, chatRequest("q1", "a1", "q2", "a2", last))
		contains(t, reply, want)
	}
}
