package replay_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay"
)

var twoCalls = canonical.Assistant("Checking.", canonical.Call("", "weather", `{"city":"Oslo"}`), canonical.Call("", "weather", `{"city":"Rome"}`))

func TestASwitchOfProviderKeepsOneBranch(t *testing.T) {
	for _, from := range played {
		for _, to := range played {
			t.Run(fmt.Sprint(from, " to ", to), func(t *testing.T) {
				opts := history.ExportOptions{Tools: []canonical.Tool{weather}, Stream: true}
				upstream := model(twoCalls, canonical.Turn{}, twoCalls, twoCalls, canonical.Assistant("Wet."), canonical.Assistant("Any time."))
				c := recordAndPlay(t, upstream, func(a *app) {
					a.say(canonical.System("Be brief."), canonical.User("Oslo or Rome?"))
					calls := a.ask(from, opts).Calls()
					a.say(canonical.ErrorResult(calls[1].ID, "timeout"), canonical.Result(calls[0].ID, `{"sky": "rain"}`))
					answer, answered := a.try(from, opts)
					if !answered {
						answer = a.ask(to, opts)
					}
					calls = answer.Calls()
					a.say(canonical.Result(calls[1].ID, "map", picture(32)), canonical.Result(calls[0].ID, "", picture(33)), canonical.User("Hurry."))
					calls = a.ask(from, opts).Calls()
					a.say(canonical.Result(calls[0].ID, ""), canonical.System("It is late."), canonical.User("Well?"))
					a.ask(to, opts)
					a.say(canonical.User("Thanks"))
					a.ask(from, opts)
				})
				lostImages := func(t canonical.Turn) bool { return strings.Contains(fmt.Sprint(t.Blocks), "could not be included") }
				if from == to || !slices.ContainsFunc(c.Turns, lostImages) { // or the second provider is sent more than is stored
					wantOneBranch(t, c, 5)
				}
			})
		}
	}
}

func TestAnAppMayTranslateItsOwnHistory(t *testing.T) {
	const (
		claude = `{"type":"message","role":"assistant","stop_reason":"tool_use","content":[{"type":"thinking","thinking":"hm","signature":"c2ln"},
			{"type":"server_tool_use","id":"srvtoolu_1","name":"web_search","input":{"query":"rain"}},
			{"type":"text","text":"One "},{"type":"text","text":"moment."},{"type":"tool_use","id":"toolu_1","name":"f","input":{"n":1}}]}`
		asChat = `{"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"a\nb"},
			{"role":"assistant","content":"[web_search]\nrain\nOne moment.","tool_calls":[{"id":"mine","type":"function","function":{"name":"f","arguments":"{\"n\": 1}"}}]},
			{"role":"system","content":"Hurry."},{"role":"tool","tool_call_id":"mine","content":"r"}]}`
		question = `{"role":"user","content":[{"type":"text","text":"a"},{"type":"text","text":"b"}]}`
		hoisted  = `{"system":"Be brief.\nHurry.","messages":[` + question + `,
			{"role":"assistant","content":[{"type":"text","text":"One moment."},{"type":"tool_use","id":"x","name":"f","input":{"n":1}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"x","content":"r"}]},{"role":"assistant","content":"Done."},{"role":"user","content":"c"}]}`
	)
	c := recordAndPlay(t, script(claude, chatAnswer("Done."), `{"type":"message","content":[{"type":"text","text":"Bye."}]}`), func(a *app) {
		a.sendBody(provider.Anthropic, `{"system":"Be brief.","messages":[`+question+`]}`)
		a.sendBody(provider.OpenAIChat, asChat)
		a.sendBody(provider.Anthropic, hoisted)
	})
	wantOneBranch(t, c, 3)
}

func TestASlidingWindowKeepsOneBranch(t *testing.T) {
	const count = 30
	sometimes := func(i int) int { return i / 9 }
	for name, c := range map[string]struct {
		kept, last       int
		question, answer func(int) int
	}{
		"by exchanges":             {0, 7, nil, nil},
		"by messages":              {0, 6, nil, nil},
		"only the last answer":     {0, 2, nil, nil},
		"with the first question":  {1, 5, nil, nil},
		"with the first exchanges": {4, 5, nil, nil},
		"the same questions":       {1, 4, sometimes, nil},
		"the same answers":         {0, 5, nil, sometimes},
		"the same exchanges":       {0, 5, func(i int) int { return min(i, 1) }, func(int) int { return 0 }},
	} {
		text := func(prefix string, number func(int) int, i int) string {
			if number != nil {
				i = number(i)
			}
			return fmt.Sprint(prefix, i)
		}
		var answers []string
		for i := range count {
			answers = append(answers, text("a", c.answer, i))
		}
		for _, f := range []provider.Format{provider.OpenAIChat, provider.Anthropic, provider.Bedrock} {
			t.Run(fmt.Sprint(name, " in ", f), func(t *testing.T) {
				recorded := recordAndPlay(t, model(says(answers...)...), func(a *app) {
					var turns []canonical.Turn
					for i := range count {
						turns = append(turns, canonical.User(text("q", c.question, i)))
						kept := min(c.kept, len(turns))
						prompt := []canonical.Turn{canonical.System(fmt.Sprint("It is ", i))}
						answer := a.send(f, slices.Concat(prompt, turns[:kept], turns[max(kept, len(turns)-c.last):])...)
						turns = append(turns, canonical.Assistant(answer.Text()))
					}
				})
				wantOneBranch(t, recorded, count)
				equal(t, "turns", len(recorded.Turns), 1+2*count)
			})
		}
	}
}

func TestAWindowComesBackAsItWasSent(t *testing.T) {
	requests := []string{chatRequest("q1"), chatRequest("q1", "a1", "q2"), chatRequest("q1", "a2", "q3"), chatRequest("q3", "a3", "q4")}
	h := newHistory()
	r := newRecorder(t, h, script(chatAnswer("a1"), chatAnswer("a2"), chatAnswer("a3"), chatAnswer("a4")))
	for _, request := range requests {
		post(t, r, "c", chatURL, request)
	}
	var repeated []string
	for _, s := range steps(t, h.Conversation("c"), replay.StepOptions{}) {
		repeated = append(repeated, string(s.Request))
	}
	equal(t, "requests", repeated, requests)

	p := must(replay.NewPlayer(dump(t, h.Conversation("c")), replay.PlayerOptions{}))
	status, _ := post(t, p, "", chatURL, chatRequest("q4"))
	equal(t, "status for less than was recorded", status, http.StatusBadRequest)
}

func TestEditsAndRetriesStillBranch(t *testing.T) {
	for name, c := range map[string]struct{ request, want []string }{
		"the same again":       {[]string{"q2", "a2", "q3"}, []string{"5:new"}},
		"the last question":    {[]string{"q2", "a2", "x"}, []string{"4:x", "7:new"}},
		"an earlier question":  {[]string{"q1", "a1", "x"}, []string{"2:x", "7:new"}},
		"the last answer":      {[]string{"q3", "x", "q4"}, []string{"5:x", "7:q4", "8:new"}},
		"inside the window":    {[]string{"q2", "a2", "x", "a3", "q4"}, []string{"4:x", "7:a3", "8:q4", "9:new"}},
		"the window's start":   {[]string{"x", "a3", "q4"}, []string{"0:x", "7:a3", "8:q4", "9:new"}},
		"a question once more": {[]string{"q3"}, []string{"5:new"}},
	} {
		h := newHistory()
		r := newRecorder(t, h, script(chatAnswer("a1"), chatAnswer("a2"), chatAnswer("a3"), chatAnswer("new")))
		for _, request := range [][]string{{"q1"}, {"q1", "a1", "q2"}, {"q2", "a2", "q3"}, c.request} {
			post(t, r, "c", chatURL, chatRequest(request...))
		}
		equal(t, name, outline(t, h, "c")[6:], c.want)
	}
}

func TestAWindowDoesNotBringBackWhatWasRedacted(t *testing.T) {
	h := newHistory()
	r := newRecorder(t, h, script(chatAnswer("a1"), chatAnswer("secret a"), chatAnswer("a3"), chatAnswer("a4")))
	post(t, r, "c", chatURL, chatRequest("q1"))
	post(t, r, "c", chatURL, chatRequest("q1", "a1", "secret q"))
	must(h.Redact(t.Context(), history.RedactOptions{Text: "secret"}))
	post(t, r, "c", chatURL, chatRequest("secret q", "secret a", "q3"))
	post(t, r, "c", chatURL, chatRequest("secret q", "secret a", "q3", "a3", "q4"))
	if turns := outline(t, h, "c"); len(turns) != 8 || strings.Contains(fmt.Sprint(turns), "secret") {
		t.Errorf("stored: %q", turns)
	}
}

// work is a coding agent's tool loop, with a compaction after each of the given steps.
func work(a *app, f provider.Format, opts history.ExportOptions, compactions ...int) {
	opts.Tools = []canonical.Tool{weather}
	a.say(canonical.System("Be brief."), canonical.User("Go"))
	for step := 0; ; step++ {
		answer := a.ask(f, opts)
		calls := answer.Calls()
		if len(calls) == 0 {
			return
		}
		a.say(canonical.Result(calls[0].ID, fmt.Sprint(step, strings.Repeat(" rain", 60))), canonical.Result(calls[1].ID, "sun"))
		if step%5 == 4 {
			a.say(canonical.User("And now?"))
		}
		if slices.Contains(compactions, step) {
			a.compact(f, answer.Seq-1)
		}
	}
}

func TestAnAgentsLoopIsStoredOnce(t *testing.T) {
	loop := func(steps int) (answers []canonical.Turn) {
		for i := range steps {
			answers = append(answers, canonical.Assistant(fmt.Sprint("Step ", i, " of ", steps), twoCalls.Calls()...))
		}
		return answers
	}
	for _, f := range played {
		for name, opts := range map[string]history.ExportOptions{"whole": {}, "budget": {Budget: 600}, "last": {Last: 4}, "cut": {MaxOutput: 20}} {
			t.Run(fmt.Sprint(f, " ", name), func(t *testing.T) {
				c := recordAndPlay(t, model(append(loop(12), says("Done.")...)...), func(a *app) { work(a, f, opts) })
				wantOneBranch(t, c, 13)

				upstream := model(slices.Concat(loop(3), says("So far."), loop(4), says("And further."), loop(5), says("Done."))...)
				c = recordAndPlay(t, upstream, func(a *app) { work(a, f, opts, 2, 6) })
				live := slices.DeleteFunc(c.Live(), func(t canonical.Turn) bool { return t.Request == nil })
				equal(t, "live answers", len(live), 13)
			})
		}
	}
}

func TestASummaryThatKeepsNothing(t *testing.T) {
	c := recordAndPlay(t, model(says("a1", "So far.", "a2", "a3")...), func(a *app) {
		a.say(canonical.User("q1"))
		a.compact(provider.Anthropic, a.ask(provider.Anthropic, history.ExportOptions{}).Seq)
		for _, question := range []string{"q2", "q3"} {
			a.say(canonical.User(question))
			a.ask(provider.OpenAIChat, history.ExportOptions{})
		}
	})
	wantOneBranch(t, c, 4)
}

func TestAnAppsOwnSummary(t *testing.T) {
	c := recordAndPlay(t, model(says("a1", "a2", "They spoke of q1.", "a3", "a4")...), func(a *app) {
		for _, request := range [][]string{
			{"q1"}, {"q1", "a1", "q2"}, {"q1", "a1", "Sum it up."},
			{"Earlier: They spoke of q1.", "a2", "q3"}, {"Earlier: They spoke of q1.", "a2", "q3", "a3", "q4"},
		} {
			a.sendBody(provider.OpenAIChat, chatRequest(request...))
		}
	})
	equal(t, "turns", len(c.Turns), 11)
	equal(t, "the summary keeps", c.Turns[6].KeepFrom, 4)
}

func TestASmallerRequestAfterARefusal(t *testing.T) {
	upstream := model(slices.Concat(says("a1", "a2"), []canonical.Turn{{}}, says("a3", "a4"))...)
	c := recordAndPlay(t, upstream, func(a *app) {
		var opts history.ExportOptions
		for _, question := range []string{"q1", "q2", "q3", "q4"} {
			a.say(canonical.User(question))
			if _, answered := a.try(provider.Anthropic, opts); !answered {
				opts.Last = 1
				a.ask(provider.Anthropic, opts)
				opts.Last = 3
			}
		}
	})
	wantOneBranch(t, c, 4)
}

func BenchmarkRecorder(b *testing.B) {
	for name, window := range map[string]int{"whole": 400, "window": 39} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				var texts []string
				h := newHistory()
				for i := range 200 {
					text := fmt.Sprint(i, strings.Repeat(" word", 100))
					texts = append(texts, "q"+text)
					r := newRecorder(b, h, script(chatAnswer("a"+text)))
					post(b, r, "c", chatURL, chatRequest(texts[max(len(texts)-window, 0):]...))
					texts = append(texts, "a"+text)
				}
				b.ReportMetric(float64(must(h.Conversation("c").Info(b.Context())).Turns), "turns")
			}
		})
	}
}

func TestASwitchUnderAContextID(t *testing.T) {
	h := newHistory()
	r := replay.NewRecorder(h, replay.RecorderOptions{ByContextID: true, Transport: model(twoCalls, twoCalls, canonical.Assistant("Wet."))})
	a := newApp(t, transport(func(req *http.Request) (*http.Response, error) { return r.RoundTrip(req.WithContext(t.Context())) }))
	a.say(canonical.System("Be brief."), canonical.User("Oslo or Rome?"))
	for _, f := range []provider.Format{provider.Anthropic, provider.OpenAIChat, provider.Gemini} {
		for _, call := range a.ask(f, history.ExportOptions{}).Calls() {
			a.say(canonical.Result(call.ID, "rain"))
		}
	}
	all := ids(t, h)
	equal(t, "conversations", len(all), 1)
	wantOneBranch(t, dump(t, h.Conversation(all[0])), 3)
}

func TestAnImageMayBeScaledForTheNextProvider(t *testing.T) {
	c := recordAndPlay(t, model(says("a1", "a2", "a3")...), func(a *app) {
		a.say(canonical.User("Look", picture(9000)))
		for _, f := range []provider.Format{provider.OpenAIChat, provider.Anthropic, provider.OpenAIChat} {
			a.ask(f, history.ExportOptions{})
			if len(a.heard) < 3 {
				a.say(canonical.User("And?"))
			}
		}
	})
	wantOneBranch(t, c, 3)
}
