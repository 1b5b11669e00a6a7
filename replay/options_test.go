package replay_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay"
)

func ownPlayer(a *app) *replay.Player {
	return must(replay.NewPlayer(dump(a.t, a.chat), replay.PlayerOptions{}))
}

func TestASetupForOneRequestIsThatOfItsStep(t *testing.T) {
	search := canonical.Tool{Name: "web.search"}
	once := history.ExportOptions{Once: true, Tools: []canonical.Tool{search}}
	first := newApp(t, model(canonical.Assistant("a1"), canonical.Assistant("", canonical.Call("", "web.search", "{}")), canonical.Assistant("a3")))
	run := func(a *app) {
		a.say(canonical.User("q1"))
		a.ask(provider.Anthropic, history.ExportOptions{Tools: []canonical.Tool{weather, {Name: "other"}}})
		a.say(canonical.User("q2"))
		call := a.ask(provider.Anthropic, once).Calls()[0]
		equal(t, "the tool that is called", call.Name, search.Name)
		a.say(canonical.Result(call.ID, "found"))
		a.ask(provider.Anthropic, history.ExportOptions{Once: true, Tools: []canonical.Tool{}})
	}
	run(first)
	var counts []int
	for _, s := range steps(t, first.chat, replay.StepOptions{}) {
		counts = append(counts, len(s.Tools))
	}
	equal(t, "tools of each step", counts, []int{2, 1, 0})
	run(newApp(t, ownPlayer(first)))
}

func TestAPromptForOneRequestChoosesTheConversation(t *testing.T) {
	prompts := []string{"Test.", "Search.", " "}
	run := func(through http.RoundTripper, prompt string) *app {
		a := newApp(t, through)
		a.say(canonical.System("Work."), canonical.User("Go"))
		a.ask(provider.OpenAIChat, history.ExportOptions{Once: true, System: prompt})
		return a
	}
	var players []*replay.Player
	for i, prompt := range prompts {
		players = append(players, ownPlayer(run(model(says(fmt.Sprint("a", i))...), prompt)))
	}
	all := players[0].With(players[1:]...)
	for _, i := range []int{2, 1, 0} {
		equal(t, prompts[i], run(all, prompts[i]).heard, []string{fmt.Sprint("a", i)})
	}
}

// agentModel calls tools for so many steps, writes a summary when it is asked for one, and counts its input.
func agentModel(steps int) transport {
	n := 0
	return func(r *http.Request) (*http.Response, error) {
		n++
		body := peek(r)
		answer := canonical.Assistant(fmt.Sprint("Step ", n), twoCalls.Calls()...)
		if strings.Contains(body, "Sum up.") || n > steps {
			answer = canonical.Assistant(fmt.Sprint("Done up to ", n))
		}
		answer.Usage = canonical.Usage{Input: len(body) / 4, CacheRead: len(body) / 8, Output: 20}
		return model(append([]canonical.Turn{answer}, make([]canonical.Turn, n)...)...)(r)
	}
}

func TestAnAgentThatMindsItsWindow(t *testing.T) {
	const steps = 20
	small := provider.Models{"m": {Window: 3000}}
	for name, opts := range map[string]history.ExportOptions{
		"summaries":   {Models: small, Summarize: &history.SummaryOptions{Prompt: "Sum up."}},
		"the window":  {Models: small, FitWindow: true},
		"screenshots": {KeepScreenshots: 1},
	} {
		for _, f := range played {
			t.Run(fmt.Sprint(name, " in ", f), func(t *testing.T) {
				compact := opts
				compact.Cache = true
				compact.Stream = true
				compact.MaxTokens = 100
				compact.Tools = []canonical.Tool{weather}
				usual := compact
				usual.Model = "m"
				usual.Summarize = nil
				windowed, answers := false, 0
				c := recordAndPlay(t, agentModel(steps), func(a *app) {
					a.say(canonical.System("Be brief."), canonical.User("Go"))
					for step := 0; ; step++ {
						req := must(a.chat.Export(t.Context(), f, usual))
						windowed = windowed || strings.Contains(fmt.Sprint(req.Report), string(provider.ChangeWindow))
						if compact.Summarize != nil && req.Tokens > req.Window/2 {
							a.ask(f, compact)
						}
						calls := a.ask(f, usual).Calls()
						if len(calls) == 0 {
							answers = step + 1
							return
						}
						shot := canonical.Result(calls[1].ID, "sun")
						if opts.KeepScreenshots > 0 {
							shot = canonical.Result(calls[1].ID, "sun", picture(32+step))
						}
						a.say(canonical.Result(calls[0].ID, fmt.Sprint(step, strings.Repeat(" rain", 100))), shot)
					}
				})
				equal(t, "something was left out", windowed, true)
				live := 0
				for _, turn := range c.Live() {
					if turn.Request != nil {
						live++
					}
				}
				equal(t, "live answers", live, answers)
			})
		}
	}
}

func TestAStopReasonIsTranslated(t *testing.T) {
	for stop, want := range map[string]string{"max_tokens": "length", "max_messages": "length", "malformed_tokens": "stop"} {
		answer := canonical.Assistant("a")
		answer.Origin.Format = string(provider.Anthropic)
		answer.Stop = stop
		p := playerOf(replay.PlayerOptions{}, canonical.User("q"), answer)
		equal(t, stop, ask(t, p, provider.OpenAIChat, chatRequest("q")).Stop, want)
	}
}
