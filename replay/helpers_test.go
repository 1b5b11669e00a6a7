package replay_test

import (
	"encoding/json"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/bolt"
	"github.com/histstore/histstore/store/memory"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if d := cmp.Diff(want, got); d != "" {
		t.Errorf("%s (-want +got):\n%s", what, d)
	}
}

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func newHistory() *history.History { return history.New(memory.New()) }

func tempDB(t *testing.T) string { return filepath.Join(t.TempDir(), "test.db") }

func openDB(t *testing.T, path string, readOnly bool) *history.History {
	h := history.New(must(bolt.Open(path, bolt.Options{ReadOnly: readOnly})))
	t.Cleanup(func() { _ = h.Close() })
	return h
}

var weather = canonical.Tool{Name: "weather", Parameters: json.RawMessage(`{"type":"object","properties":{"city":{"type":"string"}}}`)}

func answered(t canonical.Turn, model string, input, output int) canonical.Turn {
	t.Origin, t.Usage = canonical.Origin{Format: "openai-chat", Model: model}, canonical.Usage{Input: input, Output: output}
	return t
}

// trip has answers at 3, 6 and 8.
func trip() []canonical.Turn {
	turns := []canonical.Turn{
		canonical.System("Be brief."),
		canonical.User("Oslo or Rome?"),
		answered(canonical.Assistant("Checking.", canonical.Call("c1", "weather", `{"city": "Oslo", "days": 1.0}`), canonical.Call("c2", "weather", `{"city":"Rome"}`)), "big", 10, 5),
		canonical.Result("c1", `{"sky": "rain"}`),
		canonical.ErrorResult("c2", "timeout"),
		answered(canonical.Assistant("Oslo is wet."), "big", 20, 3),
		canonical.User("Thanks"),
		answered(canonical.Assistant("Any time."), "small", 30, 2),
	}
	turns[0].Setup = &canonical.Setup{Tools: []canonical.Tool{weather}}
	return turns
}

func storeTrip(t *testing.T, h *history.History, id string) *history.Conversation {
	chat := h.Conversation(id)
	must(chat.Append(t.Context(), trip()...))
	return chat
}

func steps(t *testing.T, chat *history.Conversation, opts replay.StepOptions) (all []replay.Step) {
	t.Helper()
	for s, err := range replay.Steps(t.Context(), chat, opts) {
		ok(t, err)
		all = append(all, s)
	}
	return all
}

// overwrite changes a turn's record behind the history's back.
func overwrite(t *testing.T, s store.Store, id string, seq int, change func([]byte) []byte) {
	ok(t, s.Update(t.Context(), id, func(r store.Reader) ([]store.Entry, error) {
		key := record.TurnKey(id, seq)
		return []store.Entry{{Key: key, Value: change(must(r.Get(key)))}}, nil
	}))
}

var played = provider.Formats()

// urlOf returns the URL for the model "m". No test dials it: each goes to a RoundTripper of its own.
func urlOf(f provider.Format, stream bool) string {
	endpoint := formats.Find(string(f)).Endpoint
	url := "http://model.invalid"
	if len(endpoint.Domains) > 0 {
		url = "http://api." + endpoint.Domains[0]
	}
	url += "/v1" + strings.ReplaceAll(endpoint.Path, "MODEL", "m")
	if stream {
		url = strings.NewReplacer(":generateContent", ":streamGenerateContent?alt=sse", "/converse", "/converse-stream").Replace(url)
	}
	return url
}

func send(t testing.TB, rt http.RoundTripper, id, url, body string) *http.Response {
	ctx := replay.WithConversation(t.Context(), id)
	return must(rt.RoundTrip(must(http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body)))))
}

func post(t testing.TB, rt http.RoundTripper, id, url, body string) (status int, reply string) {
	resp := send(t, rt, id, url, body)
	defer func() { _ = resp.Body.Close() }()
	return resp.StatusCode, string(must(io.ReadAll(resp.Body)))
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func respond(status int, body io.Reader) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(body)}
}

// script answers with each body in turn.
func script(bodies ...string) transport {
	return func(*http.Request) (*http.Response, error) {
		body := bodies[0]
		bodies = bodies[1:]
		return respond(http.StatusOK, strings.NewReader(body)), nil
	}
}

func chatRequest(texts ...string) string {
	messages := make([]string, len(texts))
	for i, text := range texts {
		messages[i] = `{"role":"` + []string{"user", "assistant"}[i%2] + `","content":"` + text + `"}`
	}
	return `{"model":"m","messages":[` + strings.Join(messages, ",") + `]}`
}

func chatAnswer(text string) string {
	return `{"object":"chat.completion","model":"m-0613","choices":[{"index":0,"message":{"role":"assistant","content":"` + text +
		`"},"finish_reason":"stop"}],"usage":{"prompt_tokens":7,"completion_tokens":2}}`
}
