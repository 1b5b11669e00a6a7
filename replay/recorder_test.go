package replay_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay"
)

var chatURL = urlOf(provider.OpenAIChat, false)

func newRecorder(t testing.TB, h *history.History, next http.RoundTripper) *replay.Recorder {
	return replay.NewRecorder(h, replay.RecorderOptions{Transport: next, OnError: func(err error) { t.Error(err) }})
}

// outline lists all stored turns as "parent:text".
func outline(t *testing.T, h *history.History, id string) (turns []string) {
	for _, turn := range must(h.Conversation(id).Dump(t.Context())).Turns {
		turns = append(turns, fmt.Sprintf("%d:%s", turn.Parent, turn.Text()))
	}
	return turns
}

func TestRecorderStoresOnlyWhatIsNew(t *testing.T) {
	h := newHistory()
	r := newRecorder(t, h, script(chatAnswer("a1"), chatAnswer("a2"), chatAnswer("a2"), chatAnswer("again"), chatAnswer("a3")))
	_, reply := post(t, r, "c", chatURL, chatRequest("q1"))
	equal(t, "reply", reply, chatAnswer("a1"))
	for range 3 { // a retry, and a regeneration
		post(t, r, "c", chatURL, chatRequest("q1", "a1", "q2"))
	}
	post(t, r, "c", chatURL, chatRequest("q1", "a1", "edited"))
	equal(t, "turns", outline(t, h, "c"), []string{"0:q1", "1:a1", "2:q2", "3:a2", "3:again", "2:edited", "6:a3"})
	equal(t, "input tokens", must(h.Conversation("c").Info(t.Context())).Usage.Input, 4*7)
}

func TestRecorderBeginsAnEmptyConversation(t *testing.T) {
	h := newHistory()
	ok(t, h.Conversation("c").Create(t.Context(), canonical.Labels{}))
	post(t, newRecorder(t, h, script(chatAnswer("a1"))), "c", chatURL, chatRequest("q1"))
	equal(t, "turns", outline(t, h, "c"), []string{"0:q1", "1:a1"})
}

func TestRecorderFilesByContextIDOnlyIfAsked(t *testing.T) {
	h := newHistory()
	post(t, newRecorder(t, h, script(chatAnswer("a"))), "", chatURL, chatRequest("Hi"))
	equal(t, "conversations", ids(t, h), nil)

	r := replay.NewRecorder(h, replay.RecorderOptions{ByContextID: true, Transport: script(chatAnswer("a"), chatAnswer("b"), chatAnswer("b2"), chatAnswer("a2"))})
	for _, request := range [][]string{{"Hi"}, {"Hi"}, {"Hi", "b", "q"}, {"Hi", "a", "q"}} {
		post(t, r, "", chatURL, chatRequest(request...))
	}
	all := ids(t, h)
	if len(all) != 2 || !strings.HasPrefix(all[0], "ctx_") || !strings.HasPrefix(all[1], all[0]+"-") {
		t.Fatalf("ids = %q", all)
	}
	equal(t, "first", outline(t, h, all[0]), []string{"0:Hi", "1:a", "2:q", "3:a2"})
	equal(t, "second", outline(t, h, all[1]), []string{"0:Hi", "1:b", "2:q", "3:b2"})
}

func TestRecorderKnowsEachFormat(t *testing.T) {
	for _, c := range []struct{ format, url, model, request, answer string }{
		{"openai-chat", chatURL, "m", chatRequest("q"), chatAnswer("a")},
		{"mistral", "https://api.mistral.ai/v1/chat/completions", "m", chatRequest("q"), chatAnswer("a")},
		{"kimi", "https://api.moonshot.ai/v1/chat/completions", "m", chatRequest("q"), chatAnswer("a")},
		{"deepseek", "https://api.deepseek.com/chat/completions", "m", chatRequest("q"), chatAnswer("a")},
		{"ollama", "http://model.invalid/api/chat", "m", chatRequest("q"), `{"model":"m","message":{"role":"assistant","content":"a"},"done":true}`},
		{"openai-responses", urlOf(provider.OpenAIResponses, false), "m", `{"input":"q","model":"m"}`,
			`{"object":"response","status":"completed","output":[{"type":"message","role":"assistant","content":[{"type":"output_text","text":"a"}]}]}`},
		{"anthropic", urlOf(provider.Anthropic, false), "m", `{"max_tokens":5,"messages":[{"role":"user","content":"q"}],"model":"m"}`,
			`{"type":"message","role":"assistant","content":[{"type":"text","text":"a"}],"stop_reason":"end_turn"}`},
		{"gemini", "http://model.invalid/v1beta/models/gemini-latest:generateContent", "gemini-latest", `{"contents":[{"parts":[{"text":"q"}],"role":"user"}]}`,
			`{"candidates":[{"content":{"role":"model","parts":[{"text":"a"}]},"finishReason":"STOP"}],"modelVersion":"gemini-3"}`},
		{"bedrock", "http://model.invalid/model/arn%3Aprofile%2Fnova%3A0/converse", "arn:profile/nova:0", `{"messages":[{"role":"user","content":[{"text":"q"}]}]}`,
			`{"output":{"message":{"role":"assistant","content":[{"text":"a"}]}},"stopReason":"end_turn"}`},
	} {
		h := newHistory()
		post(t, newRecorder(t, h, script(c.answer)), "c", c.url, c.request)
		s := steps(t, h.Conversation("c"), replay.StepOptions{})[0]
		equal(t, c.format, []string{string(s.Format), s.Model, string(s.Request), s.Answer.Text()}, []string{c.format, c.model, c.request, "a"})
	}
}

func TestRecordedStepsHaveTheirOwnToolsAndSettings(t *testing.T) {
	const call = `{"role":"assistant","content":null,"tool_calls":[{"id":"raw1","type":"function","function":{"name":"f","arguments":"{}"}}]}`
	requests := []string{
		`{"model":"m","messages":[{"role":"user","content":"q"}],"tools":[{"type":"function","function":{"name":"f"}}],"tool_choice":"required","temperature":0.10}`,
		`{"seed":1,"messages":[{"role":"user","content":"q"},` + call + `,{"role":"tool","tool_call_id":"raw1","content":"r"}],"model":"other","stream":true}`,
	}
	h := newHistory()
	r := newRecorder(t, h, script(`{"object":"chat.completion","choices":[{"message":`+call+`,"finish_reason":"tool_calls"}]}`, chatAnswer("a")))
	for _, request := range requests {
		post(t, r, "c", chatURL, request)
	}
	all := steps(t, h.Conversation("c"), replay.StepOptions{})
	equal(t, "requests", []string{string(all[0].Request), string(all[1].Request)}, requests)
	equal(t, "tools", []int{len(all[0].Tools), len(all[1].Tools)}, []int{1, 0})
	equal(t, "turns", len(outline(t, h, "c")), 4)
}

func TestAnotherSystemPromptRepeatsNoTurns(t *testing.T) {
	prompted := func(prompt string, texts ...string) string {
		return strings.Replace(chatRequest(texts...), "[", `[{"role":"system","content":"`+prompt+`"},`, 1)
	}
	requests := []string{prompted("It is 9:00.", "q"), prompted("It is 9:01.", "q", "a", "q"), chatRequest("q", "a", "q", "a", "q")}
	h := newHistory()
	r := newRecorder(t, h, script(slices.Repeat([]string{chatAnswer("a")}, 4)...))
	for _, request := range requests {
		post(t, r, "c", chatURL, request)
	}
	var repeated []string
	for _, s := range steps(t, h.Conversation("c"), replay.StepOptions{}) {
		repeated = append(repeated, string(s.Request))
	}
	equal(t, "requests", repeated, requests)
	equal(t, "turns", len(outline(t, h, "c")), 7)

	must(h.Redact(t.Context(), history.RedactOptions{Text: "is 9:00"}))
	post(t, r, "c", chatURL, prompted("It is 9:00.", "q", "a", "edited"))
	if stored := must(must(h.Conversation("c").Dump(t.Context())).MarshalJSON()); bytes.Contains(stored, []byte("is 9:00")) {
		t.Errorf("what was redacted is back: %s", stored)
	}
}

func TestRecorderKnowsAGeminiAnswerEchoedInChunks(t *testing.T) {
	const user, first, second = `{"role":"user","parts":[{"text":"q"}]}`, `{"role":"model","parts":[{"text":"Hel"}]}`, `{"role":"model","parts":[{"text":"lo"}]}`
	answer := `data: {"candidates":[{"content":` + first + "}]}\n\n" + `data: {"candidates":[{"content":` + second + `,"finishReason":"STOP"}]}` + "\n\n"
	h := newHistory()
	r := newRecorder(t, h, script(answer, answer))
	post(t, r, "c", urlOf(provider.Gemini, true), `{"contents":[`+user+`]}`)
	post(t, r, "c", urlOf(provider.Gemini, true), `{"contents":[`+strings.Join([]string{user, first, second, user}, ",")+`]}`)
	equal(t, "turns", outline(t, h, "c"), []string{"0:q", "1:Hello", "2:q", "3:Hello"})
}

const (
	firstEvent = `data: {"object":"chat.completion.chunk","choices":[{"index":0,"delta":{"role":"assistant","content":"Hel"}}]}` + "\n\n"
	lastEvents = `data: {"object":"chat.completion.chunk","choices":[{"index":0,"delta":{"content":"lo"},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"
)

// The bubble turns a read that waits for more than was sent, or a goroutine left behind, into a failure.
func TestRecorderPassesAStreamOnAsItArrives(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHistory()
		in, out := io.Pipe()
		body := send(t, newRecorder(t, h, transport(func(*http.Request) (*http.Response, error) { return respond(200, in), nil })), "c", chatURL, chatRequest("q")).Body
		for _, events := range []string{firstEvent, lastEvents} {
			go func() { _, _ = io.WriteString(out, events) }()
			got := make([]byte, len(events))
			must(io.ReadFull(body, got))
			equal(t, "passed on", string(got), events)
		}
		equal(t, "stored at the last event, with neither EOF nor Close", outline(t, h, "c"), []string{"0:q", "1:Hello"})
	})
}

func TestRecorderKeepsWhatArrivedOfACutStream(t *testing.T) {
	for name, stop := range map[string]func(io.ReadCloser, context.CancelFunc){
		"closed":    func(body io.ReadCloser, _ context.CancelFunc) { _ = body.Close() },
		"broken":    func(body io.ReadCloser, _ context.CancelFunc) { _, _ = io.ReadAll(body) },
		"cancelled": func(_ io.ReadCloser, cancel context.CancelFunc) { cancel(); synctest.Wait() },
	} {
		synctest.Test(t, func(t *testing.T) {
			var reported error
			h := newHistory()
			r := replay.NewRecorder(h, replay.RecorderOptions{OnError: func(err error) { reported = err }, Transport: transport(func(*http.Request) (*http.Response, error) {
				return respond(200, io.MultiReader(strings.NewReader(firstEvent), iotest.ErrReader(io.ErrUnexpectedEOF))), nil
			})})
			ctx, cancel := context.WithCancel(replay.WithConversation(t.Context(), "c"))
			defer cancel()
			body := must(r.RoundTrip(must(http.NewRequestWithContext(ctx, http.MethodPost, chatURL, strings.NewReader(chatRequest("q")))))).Body
			must(io.ReadFull(body, make([]byte, len(firstEvent))))
			stop(body, cancel)
			if turn := must(h.Conversation("c").Turn(t.Context(), 2)); turn.Text() != "Hel" || !turn.Partial || !errors.Is(reported, provider.ErrCut) {
				t.Errorf("%s: stored %+v, reported %v", name, turn, reported)
			}
		})
	}
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	must(w.Write([]byte(text)))
	return must(b.String, w.Close())()
}

func TestRecorderReadsGzip(t *testing.T) {
	h, packed := newHistory(), gzipped(chatAnswer("a"))
	_, reply := post(t, newRecorder(t, h, transport(func(*http.Request) (*http.Response, error) {
		resp := respond(200, iotest.OneByteReader(strings.NewReader(packed)))
		resp.Header.Set("Content-Encoding", "gzip")
		return resp, nil
	})), "c", chatURL, chatRequest("q"))
	equal(t, "reply", reply, packed)
	equal(t, "turns", outline(t, h, "c"), []string{"0:q", "1:a"})
}

func TestConcurrentAnswersFollowTheirOwnRequests(t *testing.T) {
	const calls = 8
	var arrived, done sync.WaitGroup
	arrived.Add(calls)
	h := newHistory()
	r := newRecorder(t, h, transport(func(req *http.Request) (*http.Response, error) {
		question := must(provider.Decode("", must(io.ReadAll(req.Body)))).Turns[2].Text()
		arrived.Done()
		arrived.Wait()
		return respond(200, strings.NewReader(chatAnswer("re "+question))), nil
	}))
	for i := range calls {
		done.Go(func() { post(t, r, "c", chatURL, chatRequest("Hi", "Hello", fmt.Sprint(i))) })
	}
	done.Wait()
	turns := must(h.Conversation("c").Dump(t.Context())).Turns
	equal(t, "turns", len(turns), 2+2*calls)
	for _, turn := range turns[2:] {
		if turn.Request != nil {
			equal(t, "answer", turn.Text(), "re "+turns[turn.Parent-1].Text())
		}
	}
}

func TestRecorderStoresNoHeadersOrKeys(t *testing.T) {
	const body = `{"model":"m","api_key":"SECRET","messages":[{"role":"user","content":"q"}],"mcp_servers":[{"name":"kept","authorization_token":"SECRET"}],` +
		`"tools":[{"type":"mcp","authorization":"SECRET","headers":{"X":"SECRET"}}]}`
	h := newHistory()
	r := newRecorder(t, h, transport(func(req *http.Request) (*http.Response, error) {
		equal(t, "passed on", []string{req.Header.Get("Authorization"), req.URL.RawQuery, string(must(io.ReadAll(req.Body)))}, []string{"SECRET", "key=SECRET", body})
		resp := respond(200, strings.NewReader(chatAnswer("a")))
		resp.Header.Set("Set-Cookie", "SECRET")
		return resp, nil
	}))
	req := must(http.NewRequestWithContext(replay.WithConversation(t.Context(), "c"), http.MethodPost, chatURL+"?key=SECRET", strings.NewReader(body)))
	req.Header.Set("Authorization", "SECRET")
	must(io.ReadAll(must(r.RoundTrip(req)).Body))
	if stored := string(must(must(h.Conversation("c").Dump(t.Context())).MarshalJSON())); strings.Contains(stored, "SECRET") || !strings.Contains(stored, "kept") {
		t.Errorf("stored: %s", stored)
	}
}

func TestRecorderNeverFailsTheCall(t *testing.T) {
	closed := newHistory()
	ok(t, closed.Close())
	for _, c := range []struct {
		h                           *history.History
		id, request, answer, reason string
	}{
		{closed, "c", chatRequest("q"), chatAnswer("a"), "database is closed"},
		{nil, "c", chatRequest("q"), chatAnswer("a"), "panic"},
		{newHistory(), "bad\x00id", chatRequest("q"), chatAnswer("a"), "conversation id"},
		{newHistory(), "c", "{", chatAnswer("a"), "the request"},
		{newHistory(), "c", chatRequest("q"), "<html>" + strings.Repeat("x", 1<<17), "the answer"},
		{newHistory(), "c", chatRequest("q"), "error code: 520", "neither JSON nor an event stream"},
	} {
		var reported []string
		r := replay.NewRecorder(c.h, replay.RecorderOptions{Transport: script(c.answer), OnError: func(err error) { reported = append(reported, err.Error()) }})
		_, reply := post(t, r, c.id, chatURL+"?key=SECRET", c.request)
		if reply != c.answer || len(reported) != 1 || !strings.Contains(reported[0], c.reason) || strings.Contains(reported[0], "SECRET") {
			t.Errorf("%s: reply of %d bytes, reported %q", c.reason, len(reply), reported)
		}
	}
}

func TestRecorderKeepsTheRequestOfAFailedCall(t *testing.T) {
	h := newHistory()
	status, _ := post(t, newRecorder(t, h, transport(func(*http.Request) (*http.Response, error) { return respond(429, http.NoBody), nil })), "c", chatURL, chatRequest("q"))
	equal(t, "status", status, 429)
	equal(t, "turns", outline(t, h, "c"), []string{"0:q"})

	r := newRecorder(t, h, transport(func(*http.Request) (*http.Response, error) { return nil, io.ErrClosedPipe }))
	req := must(http.NewRequestWithContext(replay.WithConversation(t.Context(), "d"), http.MethodPost, chatURL, strings.NewReader(chatRequest("q"))))
	if _, err := r.RoundTrip(req); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("error = %v", err)
	}
	post(t, newRecorder(t, h, script("{}")), "other", "http://model.invalid/v1/messages/count_tokens", chatRequest("q"))
	equal(t, "conversations", ids(t, h), []string{"c", "d"})
}
