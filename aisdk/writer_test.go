package aisdk_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/histstore/histstore/aisdk"
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
	"github.com/histstore/histstore/provider"
)

// A session is a writer, its conversation, and what it has sent.
type session struct {
	*aisdk.Writer
	t    *testing.T
	chat *history.Conversation
	sent *httptest.ResponseRecorder
}

func newSession(t *testing.T, opts aisdk.Options, turns ...canonical.Turn) session {
	s := session{t: t, chat: chatOf(t, turns...), sent: httptest.NewRecorder()}
	var err error
	s.Writer, err = aisdk.NewWriter(t.Context(), s.sent, s.chat, opts)
	check(t, err)
	return s
}

// answer streams a file of testdata, whose name gives its format, less some of its last events.
func (s session) answer(name string, cut int) error {
	data, err := os.ReadFile("testdata/" + name + ".sse")
	check(s.t, err)
	events := strings.Split(strings.TrimSpace(string(data)), "\n\n")
	_, format, _ := strings.Cut(name, ".")
	return s.stream(provider.Format(format), strings.Join(events[:len(events)-cut], "\n\n")+"\n\n")
}

func (s session) stream(format provider.Format, body string) error {
	opts := s.Step(format)
	opts.Format = format
	done, err := s.chat.AppendResponseWith(s.t.Context(), nil, strings.NewReader(body), opts)
	s.Add(done.Turns...)
	return err
}

func (s session) chunks() string {
	body, ended := strings.CutSuffix(s.sent.Body.String(), "\n\ndata: [DONE]\n\n")
	if !ended {
		s.t.Errorf("the stream has no end: %s", body)
	}
	var chunks []string
	for event := range strings.SplitSeq(body, "\n\n") {
		chunks = append(chunks, describe(s.t, []byte(strings.TrimPrefix(event, "data: "))))
	}
	return strings.Join(chunks, " | ")
}

func TestWriter(t *testing.T) {
	for name, want := range map[string]string{
		"search.anthropic": `reasoning-start | reasoning-delta Hm. | reasoning-end | text-start | text-delta Wet. | text-end | ` +
			`tool-input-start f | tool-input-delta | tool-input-delta | tool-input-available f {"n":12} | finish-step | finish tool-calls`,
		"late-reasoning.openai-chat": "text-start | text-delta Wet | reasoning-start | reasoning-delta Hm. | text-delta | text-delta 🌧 \uFFFD. | text-end | " +
			"reset-step | reasoning-start | reasoning-delta Hm. | reasoning-end | text-start | text-delta Wet 🌧 \uFFFD. | text-end | finish-step | finish length",
		"image.gemini": `text-start | text-delta Here. | text-end | text-start | text-delta Like it? | reset-step | text-start | text-delta Here. | text-end | ` +
			`file data:image/png;base64,aGk= | text-start | text-delta Like it? | text-end | finish-step | finish stop`,
		"renamed-and-shell.openai-responses": `tool-input-start old | tool-input-delta | tool-input-start new | tool-input-delta | ` +
			`reset-step | tool-input-start new | tool-input-available new {"n":1} | ` +
			`tool-input-start shell | tool-input-available shell {"commands":["ls"]} | finish-step | finish tool-calls`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, aisdk.Options{}, question)
			check(t, s.answer(name, 0))
			check(t, s.Close())
			equal(t, s.chunks(), "start | start-step | "+want)
			equal(t, strings.Contains(s.sent.Body.String(), "SECRET"), false)
		})
	}
}

// Bedrock's cited text streams as text, which is then discarded for an opaque block.
func TestCitedTextStays(t *testing.T) {
	answer := jsonx.Must(`{"stopReason":"end_turn","output":{"message":{"role":"assistant","content":[
		{"citationsContent":{"content":[{"text":"$5"}],"citations":[{"title":"t"}]}},{"text":"Cheap."}]}}}`)
	var body strings.Builder
	check(t, stream.Write(&body, formats.Find(string(provider.Bedrock)).Answers.Protocol, answer))
	s := newSession(t, aisdk.Options{}, question)
	check(t, s.stream(provider.Bedrock, body.String()))
	check(t, s.Close())
	equal(t, s.chunks(), "start | start-step | text-start | text-delta $5 | text-end | text-start | text-delta Cheap. | text-end | finish-step | finish stop")
}

func TestWriterHidesReasoning(t *testing.T) {
	s := newSession(t, aisdk.Options{HideReasoning: true}, question)
	check(t, s.answer("search.anthropic", 0))
	check(t, s.Close())
	if got := s.chunks(); strings.Contains(got, "reasoning") || strings.Contains(got, "reset-step") {
		t.Errorf("got %s", got)
	}
}

func TestCallThatIsNotStoredCannotRun(t *testing.T) {
	s := newSession(t, aisdk.Options{}, question)
	equal(t, errors.Is(s.answer("search.anthropic", 2), provider.ErrCut), true)
	check(t, s.Fail("Sorry."))
	if got := s.chunks(); !strings.HasSuffix(got, "tool-input-delta | error Sorry. | finish error") {
		t.Errorf("got %s", got)
	}
}

func TestEarlyFailureBeginsNoMessage(t *testing.T) {
	s := newSession(t, aisdk.Options{}, question)
	equal(t, s.sent.Flushed, true)
	equal(t, s.sent.Header().Get("Content-Type"), "text/event-stream")
	equal(t, s.sent.Header().Get("x-vercel-ai-ui-message-stream"), "v1")
	s.Step(provider.Gemini)
	check(t, s.Fail("Sorry."))
	check(t, s.answer("image.gemini", 0))
	check(t, s.Close())
	equal(t, s.chunks(), "error Sorry. | finish error")
}

func TestWriterContinuesTheLastMessage(t *testing.T) {
	s := newSession(t, aisdk.Options{},
		canonical.Assistant("", canonical.Call("stale", "f", "{}")), question, canonical.Assistant("", canonical.Call("due", "f", "{}")))
	done, err := s.chat.Append(t.Context(), canonical.Result("stale", "old"), canonical.Result("due", "new"), canonical.Assistant("A"))
	check(t, err)
	s.Add(done.Turns...)
	check(t, s.Close())
	equal(t, s.chunks(), `start | tool-output-available "new" | start-step | text-start | text-delta A | text-end | finish-step | finish stop`)
	equal(t, strings.Contains(s.sent.Body.String(), `"messageId":"k3"`), true)
}

// goneBrowser fails every write, and cannot flush.
type goneBrowser struct{ http.ResponseWriter }

func (goneBrowser) Write([]byte) (int, error) { return 0, os.ErrClosed }

func TestAnswerIsStoredAfterTheBrowserLeaves(t *testing.T) {
	s := session{t: t, chat: chatOf(t, question)}
	var err error
	s.Writer, err = aisdk.NewWriter(t.Context(), goneBrowser{httptest.NewRecorder()}, s.chat, aisdk.Options{})
	check(t, err)
	check(t, s.answer("image.gemini", 0))
	equal(t, errors.Is(s.Close(), os.ErrClosed), true)
	equal(t, len(load(t, s.chat, aisdk.Options{})), 2)
}
