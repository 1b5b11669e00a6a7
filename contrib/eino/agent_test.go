package histeino_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/cloudwego/eino-ext/components/model/claude"
	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/schema"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/modeltest"
	"github.com/histstore/histstore/provider"
)

func TestEachStepIsStored(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		a := newApp(t, w, forecaster)
		a.config.ToolsConfig.ExecuteSequentially = true // so that no export has results to put in order
		a.say(t, "Weather?")
		a.say(t, "Thanks.")

		turns := a.stored(t)
		equal(t, lines(turns), afterCalls(oslo, rome, done, "user: Thanks.", done))
		answer := turns[1]
		equal(t, answer.Origin, canonical.Origin{Format: string(w.format), Model: modelNames[w.format]})
		equal(t, answer.Usage, canonical.Usage{Input: 12, Output: 5})
		equal(t, provider.StopReasonOf(answer), provider.StopCalls)
		equal(t, answer.Blocks[0].Text, "Two cities.")
		if w.format != provider.Gemini { // It sends no ids.
			equal(t, answer.Calls()[1].RawID, "raw_2")
		}

		sent := a.sent(t)
		equal(t, sent.Stream, w.stream)
		equal(t, sent.Turns[0].Text(), "Be brief.")
		equal(t, len(lines(sent.Turns)), len(lines(turns)))
		equal(t, a.report, nil)
	})
}

func TestSignaturesReturnAndExport(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		a := newApp(t, w, forecaster)
		a.say(t, "Weather?")
		a.say(t, "Thanks.")

		// Gemini has signed a call and a text.
		times := map[provider.Format]int{provider.Anthropic: 1, provider.Gemini: 2}[w.format]
		if times > 0 {
			equal(t, strings.Count(string(a.sent(t).Body), signatures[w.format]), times)
		}
		must(a.chat.Append(t.Context(), canonical.User("More.")))
		for _, format := range formats {
			req := must(a.chat.Export(t.Context(), format, history.ExportOptions{Model: modelNames[format], Strict: true}))
			lint(t, format, req.Body)
			contains(t, req.Body, "Be brief.", true)
			contains(t, req.Body, "Tells the weather.", true)
			for signer, signature := range signatures {
				contains(t, req.Body, signature, signer == w.format && signer == format)
			}
		}
	})
}

func TestSwitchOfProvider(t *testing.T) {
	eachWay(t, func(t *testing.T, first way) {
		for _, format := range formats {
			second := way{format, first.stream}
			if second == first || second.tripsRaceDetector() {
				continue
			}
			a := newApp(t, first, forecaster)
			a.config.MaxIterations = 1 // It stops between the results and the answer.
			fails(t, a.run(t.Context(), schema.UserMessage("Weather?")), "max iterations")

			a.config.MaxIterations = 0
			a.use(second, a.server.URL)
			ok(t, a.run(t.Context()))
			equal(t, lines(a.stored(t)), afterCalls(oslo, rome, done))
			body := a.sent(t).Body
			contains(t, body, "Sun in Rome", true)
			contains(t, body, "Two cities.", false)
			for _, signature := range signatures {
				contains(t, body, signature, false)
			}

			a.use(first, a.server.URL)
			a.say(t, "Thanks.")
			for signer, signature := range signatures {
				contains(t, a.sent(t).Body, signature, signer == first.format)
			}
		}
	})
}

func (a *app) useThinkingClaude(t *testing.T) {
	a.opts.Model = modelNames[provider.Anthropic]
	a.opts.Export.Settings.ThinkingBudget = 1024
	a.config.Model = must(claude.NewChatModel(t.Context(), &claude.Config{
		BaseURL: &a.server.URL, APIKey: modeltest.Key, Model: a.opts.Model, MaxTokens: 4096,
		ThinkingConfig: new(anthropic.ThinkingConfigParamOfEnabled(1024)),
	}))
}

func TestThinkingOnABudgetJoinsAForeignLoopAfterAUserMessage(t *testing.T) {
	a := newApp(t, way{format: provider.OpenAIChat}, forecaster)
	a.config.MaxIterations = 1
	fails(t, a.run(t.Context(), schema.UserMessage("Weather?")), "max iterations")

	a.useThinkingClaude(t)
	a.say(t, "Go on.")
	contains(t, a.sent(t).Body, "Sun in Rome", true)
}

func TestThinkingOnABudgetOutlivesAChangedInstruction(t *testing.T) {
	a := newApp(t, way{format: provider.Anthropic}, forecaster)
	a.useThinkingClaude(t)
	a.config.MaxIterations = 1
	fails(t, a.run(t.Context(), schema.UserMessage("Weather?")), "max iterations")

	a.config.Instruction = "Be brief. It is now noon."
	ok(t, a.run(t.Context()))
	contains(t, a.sent(t).Body, signatures[provider.Anthropic], true)
}

// A watcher notes how many messages each step has, and adds to each answer.
type watcher struct {
	adk.BaseChatModelAgentMiddleware
	seen []int
}

func (w *watcher) AfterModelRewriteState(ctx context.Context, state *adk.ChatModelAgentState, _ *adk.ModelContext) (context.Context, *adk.ChatModelAgentState, error) {
	w.seen = append(w.seen, len(state.Messages))
	state.Messages[len(state.Messages)-1].Content += " Checked."
	return ctx, state, nil
}

func TestAppsHandlersSeeTheHistoryAndEditAnswers(t *testing.T) {
	a := newApp(t, way{format: provider.Anthropic}, forecaster)
	w := &watcher{}
	a.config.Handlers = []adk.ChatModelAgentMiddleware{w}
	a.say(t, "Hi.")
	a.say(t, "Bye.")
	equal(t, w.seen, []int{3, 5})
	equal(t, a.stored(t)[3].Text(), "Done. Checked.")
}

func TestAgentWithoutTools(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		a := newApp(t, w, forecaster)
		a.config.ToolsConfig.Tools = nil
		a.say(t, "Hi.")
		a.say(t, "Bye.")
		equal(t, lines(a.sent(t).Turns), []string{"system: Be brief.", "user: Hi.", done, "user: Bye."})
	})
}

func TestFailedStepIsRetriedWithoutDoubling(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		asked := 0
		a := newApp(t, w, func(r modeltest.Request) modeltest.Reply {
			asked++
			if asked <= 2 {
				return modeltest.Reply{Refusal: "Not now."}
			}
			return forecaster(r)
		})
		fails(t, a.run(t.Context(), schema.UserMessage("Weather?")), "Not now.")
		equal(t, lines(a.stored(t)), calling[:1])

		a.config.ModelRetryConfig = &adk.ModelRetryConfig{MaxRetries: 1}
		ok(t, a.run(t.Context()))
		equal(t, lines(a.stored(t)), afterCalls(oslo, rome, done))
	})
}

func TestCallDoesNotRunUnlessItIsStored(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		var a *app
		a = newApp(t, w, func(r modeltest.Request) modeltest.Reply {
			must(a.chat.Append(t.Context(), canonical.User("Stop.")))
			return forecaster(r)
		})
		a.setTool(weatherTool(func(context.Context, place) (string, error) {
			t.Error("the tool ran")
			return "", nil
		}))
		err := a.run(t.Context(), schema.UserMessage("Weather?"))
		if _, conflict := errors.AsType[*history.ConflictError](err); !conflict {
			t.Errorf("got error %v, want a conflict", err)
		}
	})
}

func TestEmptyMessages(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		a := newApp(t, w, func(modeltest.Request) modeltest.Reply { return modeltest.Reply{} })
		a.say(t, "Hi.")
		a.say(t, "")
		a.say(t, "Hello?")
		contains(t, a.sent(t).Body, "Hello?", true)
		equal(t, len(a.stored(t)), 6)
	})
}

func TestCachedAndReasoningTokens(t *testing.T) {
	for _, format := range formats {
		a := newApp(t, way{format: format}, forecaster)
		answer := schema.AssistantMessage("Hi.", nil)
		answer.ResponseMeta = &schema.ResponseMeta{Usage: &schema.TokenUsage{
			PromptTokens: 100, PromptTokenDetails: schema.PromptTokenDetails{CachedTokens: 60},
			CompletionTokens: 30, CompletionTokensDetails: schema.CompletionTokensDetails{ReasoningTokens: 20},
		}}
		want := canonical.Usage{Input: 100, CacheRead: 60, Output: 30, Reasoning: 20}
		if format != provider.Gemini {
			answer.ResponseMeta.Usage.PromptTokenDetails.CacheWriteTokens = 10
			want.CacheWrite = 10
		}
		a.script(answer)
		a.say(t, "Hi.")
		equal(t, a.stored(t)[1].Usage, want)
	}
}

func TestBudget(t *testing.T) {
	a := newApp(t, way{format: provider.Anthropic}, forecaster)
	a.opts.Export.Budget = 1000
	for i := range 5 {
		a.say(t, fmt.Sprint("Page ", i, strings.Repeat(" word", 200)))
	}
	a.say(t, "Weather?")
	body := a.sent(t).Body
	contains(t, body, "Page 0", false)
	contains(t, body, signatures[provider.Anthropic], true)
	equal(t, len(a.stored(t)), 15)
}

// The components report no error for a stream that ends early.
func TestStreamThatBreaksOffIsStoredAsPartial(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		a := newApp(t, w, func(r modeltest.Request) modeltest.Reply {
			reply := forecaster(r)
			reply.Cut = true
			return reply
		})
		a.say(t, "Weather?")
		turns := a.stored(t)
		equal(t, lines(turns), afterCalls(oslo, rome, done))
		equal(t, []bool{turns[1].Partial, turns[4].Partial}, []bool{w.stream, w.stream})
		contains(t, a.sent(t).Body, "Sun in Rome", true)
	})
}
