package histeino_test

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/cloudwego/eino-ext/components/model/claude"
	"github.com/cloudwego/eino-ext/components/model/gemini"
	"github.com/cloudwego/eino-ext/components/model/openai"
	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/schema"
	"google.golang.org/genai"

	"github.com/histstore/histstore/canonical"
	histeino "github.com/histstore/histstore/contrib/eino"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/modeltest"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store/memory"
)

var formats = []provider.Format{provider.Anthropic, provider.Gemini, provider.OpenAIChat}

var modelNames = map[provider.Format]string{
	provider.Anthropic:  "claude-sonnet-4-5",
	provider.Gemini:     "gemini-3-pro-preview",
	provider.OpenAIChat: "gpt-4.1",
}

// signatures has what each provider signs with. Chat Completions signs nothing.
var signatures = map[provider.Format]string{
	provider.Anthropic: "signed-by-claude",
	provider.Gemini:    base64.StdEncoding.EncodeToString([]byte("signed by Gemini")),
}

// A way is one of the ways to ask a model.
type way struct {
	format provider.Format
	stream bool
}

func eachWay(t *testing.T, test func(*testing.T, way)) {
	for _, format := range formats {
		for _, stream := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s,stream=%t", format, stream), func(t *testing.T) {
				w := way{format, stream}
				if w.tripsRaceDetector() {
					t.Skip("the component has a data race")
				}
				test(t, w)
			})
		}
	}
}

// tripsRaceDetector is for the claude component, whose Stream shares its named result err with a goroutine.
func (w way) tripsRaceDetector() bool {
	info, known := debug.ReadBuildInfo()
	detecting := known && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	return detecting && w == way{provider.Anthropic, true}
}

func component(ctx context.Context, format provider.Format, url string) (model.BaseChatModel, error) {
	name := modelNames[format]
	switch format {
	case provider.Anthropic:
		return claude.NewChatModel(ctx, &claude.Config{BaseURL: &url, APIKey: modeltest.Key, Model: name, MaxTokens: 4096})
	case provider.OpenAIChat:
		return openai.NewChatModel(ctx, &openai.ChatModelConfig{BaseURL: url, APIKey: modeltest.Key, Model: name})
	}
	client, err := genai.NewClient(ctx, &genai.ClientConfig{
		APIKey: modeltest.Key, Backend: genai.BackendGeminiAPI, HTTPOptions: genai.HTTPOptions{BaseURL: url},
	})
	if err != nil {
		return nil, err
	}
	return gemini.NewChatModel(ctx, &gemini.Config{Client: client, Model: name})
}

// forecaster makes two calls when it is asked about the weather, and otherwise is done.
func forecaster(r modeltest.Request) modeltest.Reply {
	if r.Last().Text() != "Weather?" {
		return modeltest.Reply{Text: "Done.", Signature: signatures[r.Format]}
	}
	return modeltest.Reply{Text: "Looking.", Thinking: "Two cities.", Signature: signatures[r.Format], Calls: []canonical.Block{
		canonical.Call("raw_1", "weather", `{"city":"Oslo"}`),
		canonical.Call("raw_2", "weather", `{"city":"Rome"}`),
	}}
}

type place struct {
	City string `json:"city"`
}

func weatherTool(run func(context.Context, place) (string, error)) tool.BaseTool {
	return must(utils.InferTool("weather", "Tells the weather.", run))
}

func sunny(_ context.Context, p place) (string, error) { return "Sun in " + p.City, nil }

// An app is an agent's parts, for a test to change before a run.
type app struct {
	way
	server *modeltest.Server
	chat   *history.Conversation
	config adk.ChatModelAgentConfig
	opts   histeino.Options
	report []provider.Change
}

func newApp(t *testing.T, w way, reply func(modeltest.Request) modeltest.Reply) *app {
	h := history.New(memory.New())
	t.Cleanup(func() { ok(t, h.Close()) })
	a := appOn(h.Conversation("chat"))
	a.server = modeltest.NewServer(t, reply)
	a.server.Setenv()
	a.use(w, a.server.URL)
	return a
}

func appOn(chat *history.Conversation) *app {
	a := &app{chat: chat, config: adk.ChatModelAgentConfig{Name: "guide", Instruction: "Be brief."}}
	a.setTool(weatherTool(sunny))
	a.opts.OnReport = func(changes []provider.Change) { a.report = append(a.report, changes...) }
	return a
}

func (a *app) use(w way, url string) {
	a.way = w
	a.config.Model = must(component(context.Background(), w.format, url))
	a.opts.Model = modelNames[w.format]
}

func (a *app) setTool(only tool.BaseTool) { a.config.ToolsConfig.Tools = []tool.BaseTool{only} }

func (a *app) runner(ctx context.Context, checkpoints adk.CheckPointStore) *adk.Runner {
	agent := must(histeino.NewAgent(ctx, a.chat, &a.config, a.opts))
	return adk.NewRunner(ctx, adk.RunnerConfig{Agent: agent, EnableStreaming: a.stream, CheckPointStore: checkpoints})
}

func (a *app) run(ctx context.Context, input ...*schema.Message) error {
	return drain(a.runner(ctx, nil).Run(ctx, input))
}

func (a *app) say(t *testing.T, text string) {
	t.Helper()
	ok(t, a.run(t.Context(), schema.UserMessage(text)))
}

// drain reads every event and stream, and returns the first error.
func drain(events *adk.AsyncIterator[*adk.AgentEvent]) (first error) {
	for event, more := events.Next(); more; event, more = events.Next() {
		first = cmp.Or(first, event.Err)
		if event.Output != nil && event.Output.MessageOutput != nil {
			_, err := event.Output.MessageOutput.GetMessage()
			if _, retried := errors.AsType[*adk.WillRetryError](err); !retried {
				first = cmp.Or(first, err)
			}
		}
	}
	return first
}

func (a *app) stored(t *testing.T) []canonical.Turn { return must(a.chat.Dump(t.Context())).Live() }

// sent returns the last request, which must also pass the rules of its model.
func (a *app) sent(t *testing.T) modeltest.Request {
	t.Helper()
	requests := a.server.Requests()
	last := requests[len(requests)-1]
	lint(t, last.Format, last.Body)
	return last
}

func lint(t *testing.T, format provider.Format, body []byte) {
	t.Helper()
	findings := must(provider.LintWith(format, body, provider.LintOptions{Model: modelNames[format]}))
	if len(findings) > 0 {
		t.Errorf("%s: %v\n%s", format, findings, body)
	}
}

// lines has a line for each block but reasoning. Results name the arguments of their call, and neighbours among them are sorted.
func lines(turns []canonical.Turn) []string {
	var all []string
	arguments := map[string]string{}
	firstResult := 0
	for _, turn := range turns {
		for _, b := range turn.Blocks {
			id := cmp.Or(b.ID, b.RawID)
			switch b.Kind {
			case canonical.KindResult:
				all = append(all, fmt.Sprintf("result %s: %s", arguments[id], b.Output()))
				slices.Sort(all[firstResult:])
				continue
			case canonical.KindCall:
				arguments[id] = b.Arguments
				all = append(all, "call "+b.Arguments)
			case canonical.KindMedia:
				all = append(all, fmt.Sprintf("%s: %s", turn.Role, b.Media.Type))
			case canonical.KindText:
				all = append(all, fmt.Sprintf("%s: %s", turn.Role, b.Text))
			}
			firstResult = len(all)
		}
	}
	return all
}

// The lines of the forecaster's exchange.
var (
	calling = []string{"user: Weather?", "assistant: Looking.", `call {"city":"Oslo"}`, `call {"city":"Rome"}`}
	oslo    = `result {"city":"Oslo"}: Sun in Oslo`
	rome    = `result {"city":"Rome"}: Sun in Rome`
	done    = "assistant: Done."
)

func afterCalls(more ...string) []string { return slices.Concat(calling, more) }
