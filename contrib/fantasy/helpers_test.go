package histfantasy_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/anthropic"
	"charm.land/fantasy/providers/google"
	"charm.land/fantasy/providers/openai"
	"charm.land/fantasy/providers/openaicompat"
	"github.com/google/go-cmp/cmp"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/modeltest"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store/memory"
)

// A target is one of fantasy's providers, and a model of it.
type target struct {
	name, model string
	format      provider.Format
	// signature is that of the model's reasoning, in base64 as Gemini needs.
	signature string
	// resends says that fantasy can send the signature back.
	resends bool
	// edits are pairs of old and new text, for answers that modeltest does not give.
	edits []string
	open  func(url string, client *http.Client) (fantasy.Provider, error)
}

var (
	claude = target{
		name: "anthropic", model: "claude-sonnet-4-6", format: provider.Anthropic, signature: "Y2xhdWRl", resends: true,
		open: func(url string, client *http.Client) (fantasy.Provider, error) {
			return anthropic.New(anthropic.WithBaseURL(url), anthropic.WithAPIKey(modeltest.Key), anthropic.WithHTTPClient(client))
		},
	}
	gemini = target{
		name: "google", model: "gemini-3-pro-preview", format: provider.Gemini, signature: "Z2Vt/+5p", resends: true,
		open: func(url string, client *http.Client) (fantasy.Provider, error) {
			return google.New(google.WithBaseURL(url), google.WithGeminiAPIKey(modeltest.Key), google.WithHTTPClient(client))
		},
	}
	gptChat = target{
		name: "openai-chat", model: "gpt-4.1", format: provider.OpenAIChat,
		open: func(url string, client *http.Client) (fantasy.Provider, error) {
			return openai.New(openai.WithBaseURL(url), openai.WithAPIKey(modeltest.Key), openai.WithHTTPClient(client))
		},
	}
	gptResponses = target{
		name: "openai-responses", model: "gpt-5", format: provider.OpenAIResponses, signature: "Z3B0LTUh",
		open: func(url string, client *http.Client) (fantasy.Provider, error) {
			return openai.New(openai.WithBaseURL(url), openai.WithAPIKey(modeltest.Key), openai.WithHTTPClient(client), openai.WithUseResponsesAPI())
		},
	}
	deepSeek = target{
		name: "openaicompat", model: "deepseek-reasoner", format: provider.OpenAIChat,
		open: func(url string, client *http.Client) (fantasy.Provider, error) {
			return openaicompat.New(openaicompat.WithBaseURL(url), openaicompat.WithAPIKey(modeltest.Key), openaicompat.WithHTTPClient(client))
		},
	}
	targets = []target{claude, gemini, gptChat, gptResponses, deepSeek}
)

func (to target) at(t *testing.T, url string) fantasy.LanguageModel {
	t.Helper()
	p, err := to.open(url, &http.Client{Transport: editor{strings.TrimPrefix(url, "http://"), to.edits}})
	check(t, err)
	model, err := p.LanguageModel(t.Context(), to.model)
	check(t, err)
	return model
}

// kept returns the signature that is stored. Of a Responses stream, fantasy gives none that can be trusted.
func (to target) kept(t *testing.T) string {
	if to.format == provider.OpenAIResponses && strings.HasSuffix(t.Name(), "/stream") {
		return ""
	}
	return to.signature
}

// An editor sends every request to one loopback host, and edits the answers.
type editor struct {
	host  string
	edits []string
}

func (e editor) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Scheme = "http"
	r.URL.Host = e.host
	r.URL.Path = strings.TrimPrefix(r.URL.Path, "/api")
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	response.Header["retry-after-ms"] = []string{"1"} // fantasy finds it reliably only in lower case
	if e.edits == nil {
		return response, nil
	}
	defer func(body io.Closer) { _ = body.Close() }(response.Body)
	body, err := io.ReadAll(response.Body)
	response.Body = io.NopCloser(strings.NewReader(strings.NewReplacer(e.edits...).Replace(string(body))))
	return response, err
}

// An asker makes a call in one of an agent's two ways.
type asker func(context.Context, fantasy.Agent, fantasy.AgentCall) (*fantasy.AgentResult, error)

var askers = map[string]asker{"generate": generate, "stream": stream}

func generate(ctx context.Context, agent fantasy.Agent, call fantasy.AgentCall) (*fantasy.AgentResult, error) {
	return agent.Generate(ctx, call)
}

func stream(ctx context.Context, agent fantasy.Agent, call fantasy.AgentCall) (*fantasy.AgentResult, error) {
	return agent.Stream(ctx, fantasy.AgentStreamCall{
		Prompt: call.Prompt, Files: call.Files, Messages: call.Messages, PrepareStep: call.PrepareStep, ModelProvider: call.ModelProvider,
	})
}

// must makes a call that has to succeed.
func (ask asker) must(t *testing.T, agent fantasy.Agent, prompt string, files ...fantasy.FilePart) *fantasy.AgentResult {
	t.Helper()
	result, err := ask(t.Context(), agent, fantasy.AgentCall{Prompt: prompt, Files: files})
	check(t, err)
	return result
}

func bothWays(t *testing.T, test func(*testing.T, asker)) {
	for name, ask := range askers {
		t.Run(name, func(t *testing.T) { test(t, ask) })
	}
}

func everyTarget(t *testing.T, test func(*testing.T, target, asker)) {
	for _, to := range targets {
		t.Run(to.name, func(t *testing.T) {
			bothWays(t, func(t *testing.T, ask asker) { test(t, to, ask) })
		})
	}
}

// script starts a provider that gives the replies in order, and then "Done.".
func script(t *testing.T, replies ...modeltest.Reply) *modeltest.Server {
	var asked atomic.Int64
	return modeltest.NewServer(t, func(modeltest.Request) modeltest.Reply {
		if n := int(asked.Add(1)); n <= len(replies) {
			return replies[n-1]
		}
		return modeltest.Reply{Text: "Done."}
	})
}

// calling is a signed reply that asks for the weather in each city.
func (to target) calling(cities ...string) modeltest.Reply {
	reply := modeltest.Reply{Text: "Looking.", Thinking: "Ask the tool.", Signature: to.signature}
	for _, city := range cities {
		reply.Calls = append(reply.Calls, canonical.Call("id_"+city, "weather", `{"city":"`+city+`"}`))
	}
	return reply
}

type place struct {
	City string `json:"city"`
}

func weather(run func(city string) (fantasy.ToolResponse, error)) fantasy.AgentOption {
	return fantasy.WithTools(fantasy.NewParallelAgentTool("weather", "Tells the weather.",
		func(_ context.Context, p place, _ fantasy.ToolCall) (fantasy.ToolResponse, error) { return run(p.City) }))
}

func rain(city string) (fantasy.ToolResponse, error) {
	if city == "Atlantis" {
		return fantasy.NewTextErrorResponse("no such city"), nil
	}
	return fantasy.NewTextResponse("rain in " + city), nil
}

func newChat(t *testing.T, turns ...canonical.Turn) *history.Conversation {
	t.Helper()
	chat := history.New(memory.New()).Conversation("chat")
	if len(turns) > 0 {
		_, err := chat.Append(t.Context(), turns...)
		check(t, err)
	}
	return chat
}

func stored(t *testing.T, chat *history.Conversation) []canonical.Turn {
	t.Helper()
	dump, err := chat.Dump(t.Context())
	check(t, err)
	return dump.Live()
}

// outline has a line for each turn, with its text and the arguments of its calls, or its results.
func outline(turns []canonical.Turn) []string {
	var lines []string
	for _, turn := range turns {
		line := fmt.Sprintf("%s: %s", turn.Role, turn.Text())
		for _, b := range turn.Blocks {
			line += b.Arguments + b.Output()
			if b.IsError {
				line += " (error)"
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func lastBody(server *modeltest.Server) []byte {
	requests := server.Requests()
	return requests[len(requests)-1].Body
}

func warnings(result *fantasy.AgentResult) []byte {
	var all []byte
	for _, step := range result.Steps {
		for _, warning := range step.Warnings {
			all = fmt.Appendln(all, warning.Message)
		}
	}
	return all
}

// export makes a strict export, which must pass lint.
func export(t *testing.T, chat *history.Conversation, format provider.Format) []byte {
	t.Helper()
	req, err := chat.Export(t.Context(), format, history.ExportOptions{Strict: true, Continue: true})
	check(t, err)
	findings, err := provider.LintWith(format, req.Body, provider.LintOptions{Model: req.Model})
	check(t, err)
	if slices.ContainsFunc(findings, func(f provider.Finding) bool { return !f.Warning }) {
		t.Errorf("the export to %s has faults: %v\n%s", format, findings, req.Body)
	}
	return req.Body
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func has(t *testing.T, text []byte, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !bytes.Contains(text, []byte(part)) {
			t.Errorf("%s is missing from:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text []byte, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if part != "" && bytes.Contains(text, []byte(part)) {
			t.Errorf("%s must not be in:\n%s", part, text)
		}
	}
}
