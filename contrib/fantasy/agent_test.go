package histfantasy_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"charm.land/fantasy"

	"github.com/histstore/histstore/canonical"
	histfantasy "github.com/histstore/histstore/contrib/fantasy"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/modeltest"
	"github.com/histstore/histstore/provider"
)

func TestSavesEachStepAndLoadsIt(t *testing.T) {
	everyTarget(t, func(t *testing.T, to target, ask asker) {
		chat, server := newChat(t), script(t, to.calling("Oslo", "Atlantis"))
		opts := []fantasy.AgentOption{weather(rain), fantasy.WithSystemPrompt("Be brief.")}
		result := ask.must(t, histfantasy.NewAgent(chat, to.at(t, server.URL), opts...), "Rain?")
		equal(t, result.Response.Content.Text(), "Done.")
		lacks(t, warnings(result), "unanswered-call", "orphan-result", "item id")
		ask.must(t, histfantasy.NewAgent(chat, to.at(t, server.URL), opts...), "Sure?")

		turns := stored(t, chat)
		lines := outline(turns)
		slices.Sort(lines[2:4]) // parallel tools end in any order
		equal(t, lines, []string{
			"user: Rain?", `assistant: Looking.{"city":"Oslo"}{"city":"Atlantis"}`, "tool: no such city (error)", "tool: rain in Oslo",
			"assistant: Done.", "user: Sure?", "assistant: Done.",
		})
		answer := turns[1]
		equal(t, answer.Origin, canonical.Origin{Format: string(to.format), Model: to.model})
		equal(t, answer.Usage, canonical.Usage{Input: 12, Output: 5})
		equal(t, provider.StopReasonOf(answer), provider.StopCalls)
		equal(t, provider.StopReasonOf(turns[4]), provider.StopDone)
		for i, call := range result.Steps[0].Content.ToolCalls() {
			equal(t, answer.Calls()[i].RawID, call.ToolCallID)
		}

		sent := lastBody(server)
		has(t, sent, "Be brief.", "Rain?", "Looking.", "rain in Oslo", "no such city", "Sure?")
		lacks(t, sent, "stored conversation")
		if to.resends {
			has(t, sent, to.signature)
		}
		has(t, export(t, chat, to.format), to.kept(t), "Be brief.", "Tells the weather.")
		for _, format := range provider.Formats() {
			export(t, chat, format)
		}
	})
}

func TestSwitchesProviderInMidLoop(t *testing.T) {
	everyTarget(t, func(t *testing.T, from target, ask asker) {
		for _, to := range targets {
			if to.name == from.name {
				continue
			}
			reply := from.calling("Oslo", "Bergen")
			reply.Calls[1].RawID = "functions.weather:1|" + strings.Repeat("x", 70) // no other provider takes it
			chat, server := newChat(t), script(t, reply)
			oneStep := fantasy.WithStopConditions(fantasy.StepCountIs(1))
			ask.must(t, histfantasy.NewAgent(chat, from.at(t, server.URL), weather(rain), oneStep), "Rain?")
			ask.must(t, histfantasy.NewAgent(chat, to.at(t, server.URL), weather(rain)), "")

			sent := lastBody(server)
			has(t, sent, "rain in Oslo", "rain in Bergen")
			lacks(t, sent, from.signature, "Ask the tool.", "functions.weather")
			if to.name == gemini.name {
				has(t, sent, "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I=") // Google's mark for a foreign call
			}

			ask.must(t, histfantasy.NewAgent(chat, from.at(t, server.URL), weather(rain)), "Sure?")
			if from.resends {
				has(t, lastBody(server), from.signature)
			}
		}
	})
}

func TestPrepareStepChangesModelAndAppends(t *testing.T) {
	bothWays(t, func(t *testing.T, ask asker) {
		chat, server := newChat(t), script(t, claude.calling("Oslo"))
		second := gptChat.at(t, server.URL)
		prepare := func(ctx context.Context, step fantasy.PrepareStepFunctionOptions) (context.Context, fantasy.PrepareStepResult, error) {
			if step.StepNumber == 0 {
				return ctx, fantasy.PrepareStepResult{}, nil
			}
			_, err := chat.Append(ctx, canonical.User("In Celsius."))
			return ctx, fantasy.PrepareStepResult{Model: second, System: new("Be exact.")}, err
		}
		agent := histfantasy.NewAgent(chat, claude.at(t, server.URL), weather(rain))
		_, err := ask(t.Context(), agent, fantasy.AgentCall{Prompt: "Rain?", PrepareStep: prepare})
		check(t, err)
		equal(t, outline(server.Requests()[1].Turns), []string{
			"system: Be exact.", "user: Rain?", `assistant: Looking.{"city":"Oslo"}`, "tool: rain in Oslo", "user: In Celsius.",
		})
		equal(t, stored(t, chat)[4].Origin.Model, gptChat.model)
	})
}

// A wrapped model is an app's middleware.
type wrapped struct{ fantasy.LanguageModel }

func TestModelProviderGivesAWrappedModel(t *testing.T) {
	bothWays(t, func(t *testing.T, ask asker) {
		chat, server := newChat(t), script(t, claude.calling("Oslo"))
		model := wrapped{claude.at(t, server.URL)}
		call := fantasy.AgentCall{Prompt: "Rain?", ModelProvider: func() fantasy.LanguageModel { return model }}
		_, err := ask(t.Context(), histfantasy.NewAgent(chat, gptChat.at(t, server.URL), weather(rain)), call)
		check(t, err)
		has(t, lastBody(server), claude.signature)
	})
}

func TestKeepsStreamCallbacksAndMetadata(t *testing.T) {
	chat, server := newChat(t), script(t, claude.calling("Oslo"))
	tool := weather(func(string) (fantasy.ToolResponse, error) {
		return fantasy.WithResponseMetadata(fantasy.NewTextResponse("rain"), place{"Blindern"}), nil
	})
	var text string
	var storedAt []int
	_, err := histfantasy.NewAgent(chat, claude.at(t, server.URL), tool).Stream(t.Context(), fantasy.AgentStreamCall{
		Prompt:      "Rain?",
		OnTextDelta: func(_, delta string) error { text += delta; return nil },
		OnToolResult: func(fantasy.ToolResultContent) error {
			storedAt = append(storedAt, len(stored(t, chat)))
			return nil
		},
		OnStreamFinish: func(fantasy.Usage, fantasy.FinishReason, fantasy.ProviderMetadata) error {
			storedAt = append(storedAt, len(stored(t, chat)))
			return nil
		},
	})
	check(t, err)
	equal(t, text, "Looking.Done.")
	equal(t, storedAt, []int{2, 3, 4})
	equal(t, stored(t, chat)[2].Metadata["client_metadata"], `{"city":"Blindern"}`)
}

func TestRefusesWhatWouldBypassTheConversation(t *testing.T) {
	messages := []fantasy.Message{fantasy.NewUserMessage("Hi")}
	replace := func(ctx context.Context, _ fantasy.PrepareStepFunctionOptions) (context.Context, fantasy.PrepareStepResult, error) {
		return ctx, fantasy.PrepareStepResult{Messages: messages}, ctx.Err()
	}
	bothWays(t, func(t *testing.T, ask asker) {
		server := script(t)
		model := claude.at(t, server.URL)
		refuses := func(cause string, agent fantasy.Agent, call fantasy.AgentCall) {
			t.Helper()
			call.Prompt = "Rain?"
			_, err := ask(t.Context(), agent, call)
			if !errors.Is(err, history.ErrInvalid) || !strings.Contains(err.Error(), cause) {
				t.Errorf("got %v, want an error about %q", err, cause)
			}
		}
		refuses("cannot have Messages", histfantasy.NewAgent(newChat(t), model), fantasy.AgentCall{Messages: messages})
		refuses("cannot return Messages", histfantasy.NewAgent(newChat(t), model), fantasy.AgentCall{PrepareStep: replace})
		refuses("WithPrepareStep", histfantasy.NewAgent(newChat(t), model, fantasy.WithPrepareStep(replace)), fantasy.AgentCall{})
		refuses("needs a conversation", histfantasy.NewAgent(nil, model), fantasy.AgentCall{})
		refuses("and a model", histfantasy.NewAgent(newChat(t), nil), fantasy.AgentCall{})
		equal(t, len(server.Requests()), 0)
	})
}

func TestStoresNoAnswerButTheOneThatArrived(t *testing.T) {
	bothWays(t, func(t *testing.T, ask asker) {
		chat, server := newChat(t), script(t, modeltest.Reply{Refusal: "no credit"}, modeltest.Reply{Overloaded: true})
		agent := histfantasy.NewAgent(chat, claude.at(t, server.URL))
		_, err := ask(t.Context(), agent, fantasy.AgentCall{Prompt: "Rain?"})
		if _, ok := errors.AsType[*fantasy.ProviderError](err); !ok {
			t.Fatalf("got %v, want the provider's error", err)
		}
		ask.must(t, agent, "")
		equal(t, outline(stored(t, chat)), []string{"user: Rain?", "assistant: Done."})
		equal(t, len(server.Requests()), 3)
	})
}

func TestRunsNoToolIfTheAnswerIsNotStored(t *testing.T) {
	bothWays(t, func(t *testing.T, ask asker) {
		chat := newChat(t)
		server := modeltest.NewServer(t, func(modeltest.Request) modeltest.Reply {
			if _, err := chat.Append(t.Context(), canonical.User("Never mind.")); err != nil {
				t.Error(err)
			}
			return claude.calling("Oslo")
		})
		tool := weather(func(city string) (fantasy.ToolResponse, error) {
			t.Error("the tool ran")
			return rain(city)
		})
		_, err := ask(t.Context(), histfantasy.NewAgent(chat, claude.at(t, server.URL), tool), fantasy.AgentCall{Prompt: "Rain?"})
		if _, ok := errors.AsType[*history.ConflictError](err); !ok {
			t.Errorf("got %v, want a conflict", err)
		}
	})
}

func TestFailsIfAResultIsNotStored(t *testing.T) {
	bothWays(t, func(t *testing.T, ask asker) {
		for steps := 1; steps <= 2; steps++ {
			chat, server := newChat(t), script(t, claude.calling("Oslo"))
			tool := weather(func(string) (fantasy.ToolResponse, error) {
				return fantasy.NewTextResponse("rain"), chat.Delete(t.Context())
			})
			agent := histfantasy.NewAgent(chat, claude.at(t, server.URL), tool, fantasy.WithStopConditions(fantasy.StepCountIs(steps)))
			_, err := ask(t.Context(), agent, fantasy.AgentCall{Prompt: "Rain?"})
			if !errors.Is(err, history.ErrNotFound) || !strings.Contains(err.Error(), `result of call "id_Oslo"`) {
				t.Errorf("got %v, want an error that names the call", err)
			}
		}
	})
}

func TestPairsParallelCallsThatShareAnID(t *testing.T) {
	reply := deepSeek.calling("Oslo", "Bergen")
	reply.Calls[1].RawID = reply.Calls[0].RawID // as on some local servers
	chat, server := newChat(t), script(t, reply)
	bergenStored := make(chan struct{})
	tool := weather(func(city string) (fantasy.ToolResponse, error) {
		if city == "Oslo" {
			<-bergenStored
		}
		return rain(city)
	})
	release := sync.OnceFunc(func() { close(bergenStored) })
	_, err := histfantasy.NewAgent(chat, deepSeek.at(t, server.URL), tool).Stream(t.Context(), fantasy.AgentStreamCall{
		Prompt:       "Rain?",
		OnToolResult: func(fantasy.ToolResultContent) error { release(); return nil },
	})
	check(t, err)
	turns := stored(t, chat)
	equal(t, turns[2].Blocks[0].Output(), "rain in Bergen")
	equal(t, turns[2].Blocks[0].ID, turns[1].Calls()[1].ID)
}
