package history_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/modeltest"
	"github.com/histstore/histstore/provider"
)

// exchanges returns questions, answers with a call, and results. The ids of the calls begin with prefix.
func exchanges(prefix string, n int) (turns []canonical.Turn) {
	for i := range n {
		id := fmt.Sprint(prefix, i)
		turns = append(turns, canonical.User("question"), calling(id), canonical.Result(id, strings.Repeat("output ", 20)))
	}
	return turns
}

// arrivedIn returns turns as a request in a format has them.
func arrivedIn(format provider.Format, turns ...canonical.Turn) []canonical.Turn {
	for i := range turns {
		turns[i].Origin = canonical.Origin{Format: string(format), Model: usualModels[format][0]}
		turns[i].Imported = true
	}
	return turns
}

// These are too rare for the property test to find soon. In each, something bears on a round from far away.
func TestCachedRoundsFollowWhatHappensElsewhere(t *testing.T) {
	thought := func(signature string) canonical.Turn {
		return canonical.Turn{Role: canonical.RoleAssistant, Blocks: []canonical.Block{{Kind: canonical.KindReasoning, Text: "Hm.", Signature: signature}}}
	}
	for name, c := range map[string]struct {
		format provider.Format
		run    func(a *agent)
	}{
		"imported thinking brings back the raw ids": {provider.Anthropic, func(a *agent) {
			a.importTurns(arrivedIn(a.format, exchanges("a", 12)...)...)
			a.settle()
			a.importTurns(arrivedIn(a.format, canonical.User("more"), thought("c2ln"), canonical.User("more"))...)
		}},
		"an imported question spares earlier calls their stand-in": {provider.Gemini, func(a *agent) {
			loop := []canonical.Turn{canonical.User("task")}
			for i := range 15 {
				id := fmt.Sprint("a", i)
				loop = append(loop, calling(id), canonical.Result(id, "output"))
			}
			a.importTurns(arrivedIn(a.format, loop...)...)
			a.settle()
			a.importTurns(arrivedIn(a.format, canonical.User("thanks"))...)
			a.settle()
			a.importTurns(arrivedIn(a.format, exchanges("b", 1)[1:]...)...)
			a.importTurns(arrivedIn(a.format, exchanges("c", 1)[1:]...)...)
		}},
		"a result is early, or a second one for a cached call": {provider.OpenAIChat, func(a *agent) {
			a.importTurns(append(exchanges("a", 12), canonical.Result("a5", "again"))...)
			say(a.chat(), calling("z"), canonical.Result("z", "output"))
			a.settle()
			a.importTurns(canonical.Result("a6", "again"))
			a.settle()
			say(a.chat(), calling("a6"))
		}},
		"an empty prefill goes once it is not the last": {provider.Anthropic, func(a *agent) {
			a.opts.IDs = provider.OriginalIDs
			turns := append(exchanges("a", 12), canonical.User("more"), canonical.Turn{Role: canonical.RoleAssistant})
			a.importTurns(arrivedIn(a.format, turns...)...)
			a.settle()
			say(a.chat(), canonical.User("go on"))
		}},
		"a request to continue hides where the tool loop began": {provider.Anthropic, func(a *agent) {
			a.opts.Model = "claude-opus-4-6"
			a.opts.Continue = true
			a.opts.Set = thinkingOnBudget
			say(a.chat(), exchanges("a", 12)...)
			say(a.chat(), canonical.Assistant("Done."), canonical.User("more"), calling("b"), canonical.Result("b", "output"), canonical.Assistant("Well"))
			a.settle()
			say(a.chat(), calling("c"), canonical.Result("c", "output"))
		}},
		"a user's turn has a call": {provider.OpenAIChat, func(a *agent) {
			say(a.chat(), exchanges("a", 12)...)
			say(a.chat(), chatOf("more", "Done.", "more", "Done.", "more")...)
			say(a.chat(), canonical.User("run it", canonical.Call("b", "f", "{}")), canonical.Result("b", "output"))
			say(a.chat(), exchanges("c", 3)...)
		}},
		"an answer has a result in its middle": {provider.OpenAIChat, func(a *agent) {
			answer := canonical.Assistant("First.")
			answer.Blocks = append(answer.Blocks, canonical.Result("none", "output").Blocks[0], canonical.Text("Second."))
			a.importTurns(append(exchanges("a", 12), answer)...)
			say(a.chat(), exchanges("b", 3)...)
		}},
		"an answer begins with the result of the one before": {provider.OpenAIChat, func(a *agent) {
			say(a.chat(), exchanges("a", 12)...)
			for _, id := range []string{"b", "c", "d"} {
				answer := canonical.Assistant("Done.")
				answer.Blocks = append(canonical.Result(id, "output").Blocks, answer.Blocks...)
				say(a.chat(), calling(id, id+"2"), canonical.Result(id+"2", "output"), answer, canonical.User("more"))
			}
		}},
		"an empty prefill goes once another import follows it": {provider.Anthropic, func(a *agent) {
			a.opts.IDs = provider.OriginalIDs
			a.opts.Cache = true
			turns := append(exchanges("a", 12), canonical.User("more"), canonical.Turn{Role: canonical.RoleAssistant})
			a.importTurns(arrivedIn(a.format, turns...)...)
			a.settle()
			a.importTurns(arrivedIn(a.format, canonical.Turn{Role: canonical.RoleUser})...)
		}},
		"a later question spares imported calls their stand-in": {provider.Gemini, func(a *agent) {
			loop := []canonical.Turn{canonical.User("task")}
			for i := range 15 {
				loop = append(loop, exchanges(fmt.Sprint(i), 1)[1:]...)
			}
			a.importTurns(arrivedIn(a.format, loop...)...)
			a.settle()
			a.importTurns(arrivedIn(a.format, canonical.User("thanks"))...)
		}},
		"a second search loads a tool that cached rounds have called": {provider.OpenAIResponses, func(a *agent) {
			load := func(tool string) {
				request := fmt.Sprintf(`{"model":"gpt-5.5","input":[{"type":"additional_tools","role":"developer","tools":[
					{"type":"namespace","name":"n","description":"d","tools":[{"type":"function","name":%q,"parameters":{"type":"object"}}]}]}]}`, tool)
				turns := must(provider.Decode(a.format, []byte(request))).Turns
				turns[0].Setup = nil
				turns[0].Imported = false
				a.importTurns(append(turns, canonical.User("more"))...)
			}
			say(a.chat(), canonical.User("task"))
			load("g")
			say(a.chat(), exchanges("a", 12)...)
			a.settle()
			load("f")
		}},
		"an answer's image is held back until after the next answer": {provider.Anthropic, func(a *agent) {
			a.opts.IDs = provider.OriginalIDs
			drawing := canonical.Turn{Role: canonical.RoleAssistant, Blocks: []canonical.Block{screenshot()}}
			turns := append(exchanges("a", 12), canonical.User("draw"), drawing, canonical.User(""))
			turns = append(turns, exchanges("b", 4)[1:]...)
			a.importTurns(arrivedIn(a.format, turns...)...)
		}},
		"a cache marker moves on from a request to continue": {provider.OpenAIChat, func(a *agent) {
			a.opts.Model = "claude-opus-4-6"
			a.opts.Cache = true
			own := func(answer canonical.Turn) canonical.Turn {
				answer.Origin = canonical.Origin{Format: string(a.format), Model: a.opts.Model}
				return answer
			}
			say(a.chat(), canonical.User("task"), own(calling("a")), canonical.Result("a", ""), canonical.Assistant("Done."))
			say(a.chat(), canonical.User("more"), canonical.Assistant("Well"))
			for i := range 15 { // an empty result takes no marker
				id := fmt.Sprint("b", i)
				say(a.chat(), own(calling(id)), canonical.Result(id, ""))
			}
			a.settle()
			say(a.chat(), exchanges("c", 2)...)
		}},
		"output that was cached whole is cut": {provider.OpenAIChat, func(a *agent) {
			a.opts.MaxOutput = 20
			say(a.chat(), canonical.User("task"))
			for i := range 15 {
				say(a.chat(), exchanges(fmt.Sprint(i), 1)[1:]...)
			}
			a.settle()
			say(a.chat(), canonical.User("more"))
		}},
		"the only usage is in a cached round": {provider.OpenAIChat, func(a *agent) {
			for i := range 3 {
				say(a.chat(), exchanges(fmt.Sprint(i), 6)...)
				say(a.chat(), canonical.User("more"))
				req := a.export(a.opts)
				reply := modeltest.Reply{Text: "Done.", Input: req.Tokens * 2 / 3}
				must(a.chat().AppendResponse(background, req, strings.NewReader(reply.Response(a.format, a.opts.Model))))
			}
			say(a.chat(), exchanges("z", 6)...)
		}},
		"an answer had only some of the cached rounds": {provider.OpenAIChat, func(a *agent) {
			answer := canonical.Assistant("Done.")
			answer.Origin.Model = a.opts.Model
			say(a.chat(), canonical.User("hello"), answer)
			say(a.chat(), exchanges("a", 14)...)
			a.settle()
			answer.Usage.Input = 500
			answer.Request = &canonical.Request{Format: string(a.format), From: 19}
			a.importTurns(answer)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t, 1)
			a.format = c.format
			a.opts = history.ExportOptions{Model: usualModels[c.format][0]}
			c.run(a)
			a.settle()
		})
	}
}

// settle exports often enough to fill the cache, and to use it.
func (a *agent) settle() {
	for range 4 {
		a.export(a.opts)
	}
}

var thinkingOnBudget = map[string]json.RawMessage{"thinking": []byte(`{"type":"enabled","budget_tokens":2000}`)}
