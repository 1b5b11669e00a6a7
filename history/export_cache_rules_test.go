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
