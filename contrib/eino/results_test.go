package histeino_test

import (
	"context"
	"errors"
	"testing"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/modeltest"
	"github.com/histstore/histstore/provider"
)

const interrupted = `result {"city":"Rome"}: The call was interrupted before its result was saved. It may or may not have taken effect.`

// script replaces the component with one that gives these answers.
func (a *app) script(answers ...*schema.Message) {
	a.config.Model = &scripted{answers}
	a.opts.Format = a.format
}

func streamingTools() map[string]tool.BaseTool {
	text := func(s string) *schema.ToolResult {
		return &schema.ToolResult{Parts: []schema.ToolOutputPart{{Type: schema.ToolPartTypeText, Text: s}}}
	}
	return map[string]tool.BaseTool{
		"text": must(utils.InferStreamTool("weather", "", func(_ context.Context, p place) (*schema.StreamReader[string], error) {
			return schema.StreamReaderFromArray([]string{"Sun in ", p.City}), nil
		})),
		"parts": must(utils.InferEnhancedStreamTool("weather", "", func(_ context.Context, p place) (*schema.StreamReader[*schema.ToolResult], error) {
			return schema.StreamReaderFromArray([]*schema.ToolResult{text("Sun in " + p.City)}), nil
		})),
	}
}

func TestStreamingTools(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		for _, streaming := range streamingTools() {
			a := newApp(t, w, forecaster)
			a.setTool(streaming)
			a.say(t, "Weather?")
			equal(t, lines(a.stored(t)), afterCalls(oslo, rome, done))
		}
	})
}

func TestBrokenToolStreamIsNoResult(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		a := newApp(t, w, forecaster)
		a.setTool(must(utils.InferStreamTool("weather", "", func(context.Context, place) (*schema.StreamReader[string], error) {
			r, w := schema.Pipe[string](2)
			w.Send("Sun", nil)
			w.Send("", errors.New("line lost"))
			w.Close()
			return r, nil
		})))
		fails(t, a.run(t.Context(), schema.UserMessage("Weather?")), "line lost")
		equal(t, lines(a.stored(t)), calling)
	})
}

func TestFailedToolIsAnsweredByTheNextRun(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		a := newApp(t, w, forecaster)
		a.setTool(weatherTool(func(ctx context.Context, p place) (string, error) {
			if p.City == "Rome" {
				return "", errors.New("no line to Rome")
			}
			return sunny(ctx, p)
		}))
		fails(t, a.run(t.Context(), schema.UserMessage("Weather?")), "no line to Rome")
		equal(t, lines(a.stored(t)), afterCalls(oslo))
		a.say(t, "Well?")
		equal(t, lines(a.stored(t)), afterCalls(oslo, interrupted, "user: Well?", done))
		contains(t, a.sent(t).Body, `Error:\nThe call was interrupted`, w.format != provider.OpenAIChat)
	})
}

func TestResultIsStoredAsTheAppsMiddlewareLeavesIt(t *testing.T) {
	a := newApp(t, way{format: provider.Anthropic}, forecaster)
	a.config.ToolsConfig.ToolCallMiddlewares = []compose.ToolMiddleware{{
		Invokable: func(compose.InvokableToolEndpoint) compose.InvokableToolEndpoint {
			return func(context.Context, *compose.ToolInput) (*compose.ToolOutput, error) {
				return &compose.ToolOutput{Result: "withheld"}, nil
			}
		},
	}}
	a.say(t, "Weather?")
	equal(t, lines(a.stored(t)), afterCalls(`result {"city":"Oslo"}: withheld`, `result {"city":"Rome"}: withheld`, done))
	equal(t, len(a.config.ToolsConfig.ToolCallMiddlewares), 1)
}

func TestUnknownToolBesideOneThatReturnsDirectly(t *testing.T) {
	for _, direct := range []bool{false, true} {
		a := newApp(t, way{format: provider.Anthropic}, func(r modeltest.Request) modeltest.Reply {
			reply := forecaster(r)
			if reply.Calls != nil {
				reply.Calls[1].Name = "guess"
			}
			return reply
		})
		a.config.ToolsConfig.UnknownToolsHandler = func(context.Context, string, string) (string, error) { return "Sun in Rome", nil }
		want := afterCalls(oslo, rome, done)
		if direct {
			a.config.ToolsConfig.ReturnDirectly = map[string]bool{"weather": true}
			want = afterCalls(oslo, rome)
		}
		a.say(t, "Weather?")
		equal(t, lines(a.stored(t)), want)
	}
}

func TestCallsWithoutDistinctIDs(t *testing.T) {
	for _, id := range []string{"", "call_0"} {
		a := newApp(t, way{format: provider.OpenAIChat}, func(r modeltest.Request) modeltest.Reply {
			reply := forecaster(r)
			for i := range reply.Calls {
				reply.Calls[i].RawID = id
			}
			return reply
		})
		a.setTool(weatherTool(func(ctx context.Context, p place) (string, error) {
			if p.City == "Oslo" {
				awaitResult(ctx, a.chat)
			}
			return sunny(ctx, p)
		}))
		a.say(t, "Weather?")
		equal(t, lines(a.stored(t)), afterCalls(oslo, rome, done))
	}
}

func TestArgumentsThatAreCutOffAreStoredAsTheyCame(t *testing.T) {
	for _, format := range formats {
		a := newApp(t, way{format: format}, forecaster)
		call := schema.ToolCall{ID: "raw_1", Function: schema.FunctionCall{Name: "weather", Arguments: `{"city":"Os`}}
		a.script(schema.AssistantMessage("", []schema.ToolCall{call}))
		fails(t, a.run(t.Context(), schema.UserMessage("Hi.")), "unmarshal")
		equal(t, a.stored(t)[1].Calls()[0].Arguments, call.Function.Arguments)

		a.use(a.way, a.server.URL)
		a.say(t, "Well?")
		contains(t, a.sent(t).Body, "Well?", true)
	}
}

type checkpoints map[string][]byte

func (c checkpoints) Get(_ context.Context, id string) ([]byte, bool, error) {
	return c[id], c[id] != nil, nil
}

func (c checkpoints) Set(_ context.Context, id string, data []byte) error {
	c[id] = data
	return nil
}

func TestInterruptAndResume(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		a := newApp(t, w, forecaster)
		approved := false
		a.setTool(weatherTool(func(ctx context.Context, p place) (string, error) {
			if p.City == "Rome" && !approved {
				return "", tool.Interrupt(ctx, "May I?")
			}
			return sunny(ctx, p)
		}))
		saved := checkpoints{}
		ok(t, drain(a.runner(t.Context(), saved).Query(t.Context(), "Weather?", adk.WithCheckPointID("run"))))
		equal(t, lines(a.stored(t)), afterCalls(oslo))

		approved = true
		ok(t, drain(must(a.runner(t.Context(), saved).Resume(t.Context(), "run"))))
		equal(t, lines(a.stored(t)), afterCalls(oslo, rome, done))
		equal(t, a.sent(t).Turns[0].Role, canonical.RoleSystem)
	})
}

// A gate interrupts each step until it is open.
type gate struct {
	adk.BaseChatModelAgentMiddleware
	open bool
}

func (g *gate) BeforeModelRewriteState(ctx context.Context, state *adk.ChatModelAgentState, _ *adk.ModelContext) (context.Context, *adk.ChatModelAgentState, error) {
	if !g.open {
		return ctx, state, compose.Interrupt(ctx, "May I?")
	}
	return ctx, state, nil
}

func TestInterruptBeforeTheModelDoublesNothing(t *testing.T) {
	a := newApp(t, way{format: provider.Anthropic}, forecaster)
	g := &gate{}
	a.config.Handlers = []adk.ChatModelAgentMiddleware{g}
	saved := checkpoints{}
	ok(t, drain(a.runner(t.Context(), saved).Query(t.Context(), "Hi.", adk.WithCheckPointID("run"))))
	g.open = true
	ok(t, drain(must(a.runner(t.Context(), saved).Resume(t.Context(), "run"))))
	equal(t, lines(a.stored(t)), []string{"user: Hi.", done})
}
