package server_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/modeltest"
	"github.com/histstore/histstore/internal/server"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store/memory"
)

const (
	claude = "claude-sonnet-4-5"
	gpt    = "gpt-5"
	gemini = "gemini-3-pro-preview"
)

var modelOf = map[provider.Format]string{
	provider.OpenAIChat: "qwen3-32b", provider.OpenAIResponses: gpt, provider.Anthropic: claude, provider.Gemini: gemini,
	provider.Mistral: "mistral-large-latest", provider.Kimi: "kimi-k2-thinking", provider.DeepSeek: "deepseek-reasoner",
	provider.Bedrock: "us.anthropic.claude-sonnet-4-5-20250929-v1:0", provider.Ollama: "qwen3:14b", provider.GeminiInteractions: "gemini-3-flash-preview",
}

const (
	weatherTool = `[{"type":"function","name":"weather","parameters":{"type":"object","properties":{"city":{"type":"string"}}}}]`
	keyEnv      = "HISTSTORE_TEST_UPSTREAM_KEY"
	signature   = "U0lHTkFUVVJF"
)

// forecaster calls its tool if it is asked about the weather, and otherwise repeats what it was told last.
func forecaster(req modeltest.Request) modeltest.Reply {
	last := req.Last()
	if strings.Contains(last.Text(), "weather") {
		call := canonical.Call("upstream_1", "weather", `{"city":"Oslo"}`)
		return modeltest.Reply{Thinking: "Look it up.", Signature: signature, Text: "One moment.", Calls: []canonical.Block{call}}
	}
	return modeltest.Reply{Text: "re " + last.Text() + last.Blocks[0].Output()}
}

// A world is a server, its database, and an upstream in each format.
type world struct {
	*testing.T
	h        *history.History
	upstream *modeltest.Server
	opts     server.Options
	log      *syncBuffer
	url      string
	header   http.Header
}

func newWorld(t *testing.T, model func(modeltest.Request) modeltest.Reply, configure ...func(*server.Options)) world {
	w := world{T: t, h: history.New(memory.New()), upstream: modeltest.NewServer(t, model), log: &syncBuffer{}}
	w.opts.Log = slog.New(slog.NewJSONHandler(w.log, nil))
	for format, model := range modelOf {
		w.opts.Upstreams = append(w.opts.Upstreams, server.Upstream{Models: []string{model}, Format: format, URL: w.upstream.URLFor(format), KeyEnv: keyEnv})
	}
	for _, change := range configure {
		change(&w.opts)
	}
	w = w.replica()
	t.Cleanup(func() {
		if faults, err := w.h.Verify(context.Background()); len(faults) > 0 || err != nil {
			t.Errorf("verify: %v %v", faults, err)
		}
	})
	return w
}

// replica returns another server of the same database.
func (w world) replica() world {
	w.Setenv(keyEnv, modeltest.Key)
	s := httptest.NewServer(must(server.New(w.h, w.opts)))
	w.Cleanup(s.Close)
	w.url = s.URL
	return w
}

// rawUpstream sends every model to a handler.
func rawUpstream(t *testing.T, format provider.Format, handler http.HandlerFunc) func(*server.Options) {
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	return func(o *server.Options) {
		o.Upstreams = []server.Upstream{{Models: []string{"*"}, Format: format, URL: s.URL, KeyEnv: keyEnv}}
	}
}

func tokenFor(owner, token string) server.Token {
	return server.Token{Owner: owner, SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(token)))}
}

// with returns a client that also sends that header.
func (w world) with(name, value string) world {
	w.header = w.header.Clone()
	if w.header == nil {
		w.header = http.Header{}
	}
	w.header.Set(name, value)
	return w
}

func (w world) open(ctx context.Context, method, path, body string) (*http.Response, error) {
	req := must(http.NewRequestWithContext(ctx, method, w.url+path, strings.NewReader(body)))
	if w.header != nil {
		req.Header = w.header
	}
	req.Host = w.header.Get("Host")
	return http.DefaultClient.Do(req)
}

// A reply is any that the server sends. Of a stream it has the last response.
type reply struct {
	ID, Object, Status, Model string
	Instructions              *string
	Previous                  string `json:"previous_response_id"`
	Metadata                  map[string]string
	Output, Data              []item
	HasMore                   bool   `json:"has_more"`
	LastID                    string `json:"last_id"`
	Error                     struct{ Message, Type, Code, Param string }

	code   int
	header http.Header
	body   string
	events []event
}

type item struct {
	Type, ID, Status, Role, Name, Namespace, Input string
	CallID                                         string `json:"call_id"`
	Encrypted                                      string `json:"encrypted_content"`
	Arguments, Output                              any
	Content, Summary                               []struct{ Type, Text string }
	raw                                            string
}

func (it *item) UnmarshalJSON(data []byte) error {
	type plain item
	it.raw = string(data)
	return json.Unmarshal(data, (*plain)(it))
}

// String is short: a message's role and text, and otherwise the type and what the item says.
func (it item) String() string {
	text := it.Role + it.Input
	if it.Type != "message" {
		text = it.Type + " " + text
	}
	for _, part := range append(it.Content, it.Summary...) {
		text += " " + part.Text
	}
	for _, value := range []any{it.Arguments, it.Output} {
		if value != nil {
			text += fmt.Sprint(value)
		}
	}
	return strings.Join(strings.Fields(text), " ")
}

func brief(items []item) (all []string) {
	for _, it := range items {
		all = append(all, it.String())
	}
	return all
}

func (r reply) call() item {
	for _, it := range r.Output {
		if it.Type == "function_call" {
			return it
		}
	}
	panic("no call in " + r.body)
}

type event struct {
	Type, Delta string
	Sequence    int    `json:"sequence_number"`
	OutputIndex int    `json:"output_index"`
	ItemID      string `json:"item_id"`
	Item        item
	Response    json.RawMessage
}

func (w world) do(method, path, format string, args ...any) reply {
	w.Helper()
	resp := must(w.open(w.Context(), method, path, fmt.Sprintf(format, args...)))
	return w.read(resp, resp.Body)
}

func (w world) read(resp *http.Response, from io.Reader) reply {
	w.Helper()
	defer func() { _ = resp.Body.Close() }()
	body := must(io.ReadAll(from))
	r := reply{code: resp.StatusCode, header: resp.Header, body: string(body)}
	if resp.Header.Get("Content-Type") == "text/event-stream" {
		for line := range bytes.Lines(body) {
			if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok {
				var e event
				check(json.Unmarshal(data, &e))
				r.events = append(r.events, e)
			}
		}
		body = r.events[len(r.events)-1].Response
	}
	_ = json.Unmarshal(body, &r) // what passes through has other shapes
	return r
}

func (w world) want(code int, r reply) reply {
	w.Helper()
	if r.code != code {
		w.Fatalf("status %d, want %d: %s\n%s", r.code, code, r.body, w.log)
	}
	return r
}

// ok does a request that must succeed.
func (w world) ok(method, path, format string, args ...any) reply {
	w.Helper()
	return w.want(http.StatusOK, w.do(method, path, format, args...))
}

// try asks for a response. members are those after the model.
func (w world) try(model, members string, args ...any) reply {
	w.Helper()
	return w.do("POST", "/v1/responses", `{"model":%q,%s}`, model, fmt.Sprintf(members, args...))
}

func (w world) ask(model, members string, args ...any) reply {
	w.Helper()
	return w.want(http.StatusOK, w.try(model, members, args...))
}

// beginStream returns once a piece of text has arrived. rest reads on to the end.
func (w world) beginStream(ctx context.Context, members string) (rest func() reply) {
	w.Helper()
	resp := must(w.open(ctx, "POST", "/v1/responses", fmt.Sprintf(`{"model":%q,"stream":true,%s}`, claude, members)))
	var seen bytes.Buffer
	lines := bufio.NewReader(resp.Body)
	for !strings.Contains(seen.String(), "event: response.output_text.delta") {
		seen.WriteString(must(lines.ReadString('\n')))
	}
	return func() reply { return w.read(resp, io.MultiReader(&seen, lines)) }
}

// items returns all of a conversation's, oldest first.
func (w world) items(id string) []item {
	w.Helper()
	return w.ok("GET", "/v1/conversations/"+id+"/items?order=asc&limit=100", "").Data
}

// sent returns the last request that the upstream got.
func (w world) sent() modeltest.Request {
	all := w.upstream.Requests()
	return all[len(all)-1]
}

// sentTexts returns the texts and the results of that request.
func (w world) sentTexts() (texts []string) {
	for _, t := range w.sent().Turns {
		for _, b := range t.Blocks {
			if b.Kind == canonical.KindText || b.Kind == canonical.KindResult {
				texts = append(texts, b.Text+b.Output())
			}
		}
	}
	return texts
}

func (w world) conversations() []history.Info {
	return must(w.h.List(w.Context(), history.ListOptions{})).Conversations
}

func (w world) equal(got, want any) {
	w.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.Errorf("(-want +got)\n%s", diff)
	}
}

func (w world) contains(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Errorf("no %s in %s", part, text)
		}
	}
}

func (w world) lacks(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			w.Errorf("%s is in %s", part, text)
		}
	}
}

func output(callID, text string) string {
	return fmt.Sprintf(`{"type":"function_call_output","call_id":%q,"output":%q}`, callID, text)
}

func user(text string) string { return fmt.Sprintf(`{"role":"user","content":%q}`, text) }

func list(items ...string) string { return "[" + strings.Join(items, ",") + "]" }

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

type syncBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// inTurn is a model that gives those replies, and then is a forecaster.
func inTurn(replies ...modeltest.Reply) func(modeltest.Request) modeltest.Reply {
	var mu sync.Mutex
	return func(req modeltest.Request) modeltest.Reply {
		mu.Lock()
		defer mu.Unlock()
		if len(replies) == 0 {
			return forecaster(req)
		}
		next := replies[0]
		replies = replies[1:]
		return next
	}
}
