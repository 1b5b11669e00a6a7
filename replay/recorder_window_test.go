package replay_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/provider"
)

// A cutter makes a request of the first few and the last few of something.
type cutter func(f provider.Format, turns []canonical.Turn, first, last int) []byte

func ends[T any](all []T, first, last int) []T {
	return slices.Concat(all[:first], all[max(first, len(all)-last):])
}

func cutTurns(f provider.Format, turns []canonical.Turn, first, last int) []byte {
	return must(provider.Encode(f, ends(turns, first, last), provider.EncodeOptions{})).Body
}

func cutMessages(f provider.Format, turns []canonical.Turn, first, last int) []byte {
	name := formats.Find(string(f)).Layout.History
	var body map[string]json.RawMessage
	var messages []json.RawMessage
	_ = json.Unmarshal(cutTurns(f, turns, 0, len(turns)), &body)
	_ = json.Unmarshal(body[name], &messages)
	body[name] = must(json.Marshal(ends(messages, first, last)))
	return must(json.Marshal(body))
}

func TestAWindowMayBeginAnywhereInAStep(t *testing.T) {
	const count = 6
	for name, cut := range map[string]cutter{"turns": cutTurns, "messages": cutMessages} {
		for _, fs := range [][]provider.Format{
			{provider.OpenAIChat}, {provider.OpenAIResponses}, {provider.Anthropic, provider.OpenAIResponses, provider.Gemini},
		} {
			for first := range 2 {
				for last := 10; last < 15; last++ {
					t.Run(fmt.Sprint(first, " and ", last, " ", name, " in ", fs), func(t *testing.T) {
						var answers []canonical.Turn
						for i := range count + 3 {
							answers = append(answers, canonical.Assistant(fmt.Sprint("Step ", i), twoCalls.Calls()...))
						}
						c := recordAndPlay(t, model(answers...), func(a *app) {
							turns := []canonical.Turn{canonical.User("Go")}
							for i := range answers {
								f, last := fs[i%len(fs)], last
								if i < 4 {
									last = 100
								}
								answer := a.sendBody(f, string(cut(f, turns, first, last)))
								one, two := fmt.Sprint("c", i), fmt.Sprint("d", i)
								turns = append(turns,
									canonical.Assistant(answer.Text(), canonical.Call(one, "weather", `{"city":"Oslo"}`), canonical.Call(two, "weather", `{"city":"Rome"}`)),
									canonical.ErrorResult(one, fmt.Sprint("timeout ", i)), canonical.Result(two, fmt.Sprintf(`{"sun": %d}`, i)))
							}
						})
						wantOneBranch(t, c, len(answers))
					})
				}
			}
		}
	}
}

func TestAWindowThatIsAlwaysTheSame(t *testing.T) {
	texts := append(slices.Repeat([]string{"ok"}, 9), "done")
	for first, question := range []string{"continue", "Go"} {
		c := recordAndPlay(t, model(says(texts...)...), func(a *app) {
			turns := []canonical.Turn{canonical.User(question)}
			for range texts {
				answer := a.send(provider.OpenAIChat, ends(turns, first, 5-first)...)
				turns = append(turns, canonical.Assistant(answer.Text()), canonical.User("continue"))
			}
		})
		wantOneBranch(t, c, len(texts))
	}
}

func TestARetryIsNoWindowIfOnlySomeTurnsAreAlike(t *testing.T) {
	for _, texts := range [][]string{
		{"q1", "ok", "q2", "ok"},
		{"q1", "a1", "q2", "ok", "continue", "ok", "continue", "ok"},
	} {
		h := newHistory()
		for i := 1; i < len(texts); i += 2 {
			post(t, newRecorder(t, h, script(chatAnswer(texts[i]))), "c", chatURL, chatRequest(texts[:i]...))
		}
		asked := len(texts) - 1
		post(t, newRecorder(t, h, script(chatAnswer("new"))), "c", chatURL, chatRequest(texts[:asked]...))
		equal(t, "turns", outline(t, h, "c")[len(texts):], []string{fmt.Sprint(asked, ":new")})
	}
}

func TestASummaryMayKeepAQuestionThatFollowsResults(t *testing.T) {
	const (
		start   = `{"role":"user","content":"q1"},{"role":"assistant","content":[{"type":"tool_use","id":"c","name":"f","input":{}}]}`
		mixed   = `{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":"r"},{"type":"text","text":"q2"}]}`
		summary = `{"role":"user","content":"[Summary of the conversation so far]\nSo far."}`
		kept    = `{"role":"user","content":"q2"},{"role":"assistant","content":"a2"},{"role":"user","content":"q3"}`
	)
	c := recordAndPlay(t, model(says("a2", "a3")...), func(a *app) {
		a.sendBody(provider.Anthropic, `{"messages":[`+start+","+mixed+`]}`)
		a.sendBody(provider.Anthropic, `{"messages":[`+summary+","+kept+`]}`)
	})
	wantOneBranch(t, c, 2)
}

func TestADocumentMayBeSentAsTextToTheNextProvider(t *testing.T) {
	for _, f := range played {
		t.Run(string(f), func(t *testing.T) {
			question := func(notes string) canonical.Turn {
				return canonical.User("Read this", canonical.Attachment("text/plain", []byte(notes)))
			}
			c := recordAndPlay(t, model(says("a1", "a2", "a3", "a4")...), func(a *app) {
				turns := []canonical.Turn{question("Some notes.\n")}
				for _, f := range []provider.Format{provider.Gemini, f, provider.Anthropic} {
					turns = append(turns, canonical.Assistant(a.send(f, turns...).Text()), canonical.User("And?"))
				}
				turns[0] = question("Other notes.\n")
				a.send(f, turns...)
			})
			equal(t, "turns before the edit", slices.IndexFunc(c.Turns[1:], func(t canonical.Turn) bool { return t.Parent == 0 }), 5)
		})
	}
}

func TestTextsMayBeJoinedForTheNextProvider(t *testing.T) {
	c := recordAndPlay(t, model(says("a1", "a2", "a3")...), func(a *app) {
		turns := []canonical.Turn{canonical.User("Fix this:\n", canonical.Text("\treturn 1\n"), canonical.Text("Thanks"))}
		for _, f := range []provider.Format{provider.Anthropic, provider.OpenAIChat, provider.Gemini} {
			turns = append(turns, canonical.Assistant(a.send(f, turns...).Text()), canonical.User("And?"))
		}
	})
	wantOneBranch(t, c, 3)
}

func TestReasoningMayBeSentAsTextToTheNextProvider(t *testing.T) {
	for _, thinking := range []string{"<think>hm</think>", "<think>hm</think> <think>so</think>", "<thinking>hm</thinking>"} {
		c := recordAndPlay(t, model(thoughtful(provider.Anthropic), canonical.Assistant("a2")), func(a *app) {
			a.send(provider.Anthropic, canonical.User("q"))
			echo := canonical.Assistant(thinking+"Checking.", canonical.Call("c", "weather", `{"city":"Oslo"}`))
			a.send(provider.OpenAIChat, canonical.User("q"), echo, canonical.Result("c", "rain"))
		})
		wantOneBranch(t, c, 2)
	}
}

func TestAWindowDoesNotBringBackWhatAnyTextHasReplaced(t *testing.T) {
	h := newHistory()
	r := newRecorder(t, h, script(chatAnswer("a1"), chatAnswer("a2"), chatAnswer("a3")))
	post(t, r, "c", chatURL, chatRequest("q1"))
	post(t, r, "c", chatURL, chatRequest("q1", "a1", "secret q"))
	must(h.Redact(t.Context(), history.RedactOptions{Text: "secret", Replacement: "***"}))
	post(t, r, "c", chatURL, chatRequest("secret q", "a2", "q3"))
	equal(t, "turns", outline(t, h, "c")[2:], []string{"2:*** q", "3:a2", "4:q3", "5:a3"})
}
