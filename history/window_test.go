package history_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

func exchange(i int) []canonical.Turn {
	return []canonical.Turn{canonical.User(fmt.Sprint("q", i)), calling("a", "b"), canonical.Result("a", strings.Repeat("é", 100+i%7*20)), canonical.Result("b", "ok")}
}

func perTurn(canonical.Turn) int { return 1 }

func TestLast(t *testing.T) {
	h, w := watch(t)
	c := h.Conversation("c")
	say(c, canonical.System("rules"))
	for i := range 100 {
		say(c, exchange(i)...)
	}
	for last, want := range map[int]string{1: "rules", 4: "rules q99", 5: "rules q99", 8: "rules q98 q99"} {
		w.turnReads = 0
		req := export(t, c, provider.OpenAIChat, history.ExportOptions{Last: last, Strict: true})
		equal(t, sent(req), want)
		equal(t, req.Report[0].Kind, provider.ChangeWindow)
		equal(t, w.turnReads <= 10, true)
	}
	equal(t, export(t, c, provider.Kimi, history.ExportOptions{Last: 400}).Body, export(t, c, provider.Kimi, history.ExportOptions{}).Body)
}

func TestBudgetStartMovesRarelyAndFar(t *testing.T) {
	for name, c := range map[string]struct {
		opts     history.ExportOptions
		answered bool
	}{
		"estimate":                {history.ExportOptions{Budget: 5000}, false},
		"estimate, with answers":  {history.ExportOptions{Budget: 5000}, true},
		"a counter":               {history.ExportOptions{Budget: 120, CountTokens: perTurn}, false},
		"a counter, with answers": {history.ExportOptions{Budget: 150, CountTokens: perTurn}, true},
	} {
		t.Run(name, func(t *testing.T) {
			h, w := watch(t)
			chat := h.Conversation("c")
			say(chat, canonical.System("rules"))
			var sizes []int // in exchanges
			for i := range 150 {
				say(chat, exchange(i)...)
				w.turnReads = 0
				req := export(t, chat, provider.OpenAIChat, c.opts)
				equal(t, w.turnReads < 220, true)
				expect(t, req.Body, `"rules"},{"role":"user"`, "!did not finish", "![Tool output]")
				sizes = append(sizes, strings.Count(sent(req), "q"))
				if c.answered {
					must(chat.AppendResponse(background, req, answer("done")))
				}
			}
			full := slices.Max(sizes)
			moves := 0
			for i := 1; i < len(sizes); i++ {
				if sizes[i] > sizes[i-1] {
					continue
				}
				moves++
				if sizes[i-1] < full-2 || sizes[i]*100 < full*55 || sizes[i]*100 > full*85 {
					t.Fatalf("the window went from %d to %d of %d: %v", sizes[i-1], sizes[i], full, sizes)
				}
			}
			equal(t, moves > 5 && full > 20 && full <= 30, true)
		})
	}
}

func TestBudgetCountsToolsAndSystemPrompt(t *testing.T) {
	h, w := watch(t)
	c := h.Conversation("c")
	say(c, exchange(0)...)
	var counted []string
	opts := history.ExportOptions{System: "be \"brief\"", Tools: []canonical.Tool{{Name: "look"}}, Budget: 6, CountTokens: func(turn canonical.Turn) int {
		equal(t, w.inside, false)
		counted = append(counted, turn.Text())
		return 1
	}}
	export(t, c, provider.Anthropic, opts)
	expect(t, []byte(strings.Join(counted, " ")), `be "brief"`, "look", "q0")

	opts.Budget = 5
	equal(t, *failsAs[*history.BudgetError](t, errOf(c.Export(background, provider.Anthropic, opts))), history.BudgetError{Budget: 5, Need: 6})

	say(c, canonical.User("a question that is too long"))
	equal(t, failsAs[*history.BudgetError](t, errOf(c.Export(background, provider.Anthropic, history.ExportOptions{Budget: 5}))).Need, 17)
}

func TestLongToolLoopKeepsItsQuestion(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, chatOf("old", "older", "task")...)
	opts := history.ExportOptions{Budget: 12, CountTokens: perTurn}
	for i := range 20 {
		say(c, calling("a"), canonical.Result("a", fmt.Sprint("step", i, ".")))
	}
	req := export(t, c, provider.OpenAIChat, opts)
	expect(t, req.Body, "task", "step19.", "!step14.", "!old")
	seq := must(c.AppendResponse(background, req, answer("end"))).Seq
	equal(t, export(t, c, provider.OpenAIChat, history.ExportOptions{Repeat: seq}).Body, req.Body)
}

func TestSummary(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.System("rules"))
	say(c, chatOf("a", "b")...)
	say(c, canonical.Summary("first"), canonical.User("c"), canonical.Assistant("d"))
	const label = "rules [Summary of the conversation so far]\n"
	equal(t, sent(export(t, c, provider.OpenAIChat, history.ExportOptions{})), label+"first c d")

	second := canonical.Summary("second")
	second.KeepFrom = 3
	say(c, second, canonical.User("e"))
	equal(t, sent(export(t, c, provider.OpenAIChat, history.ExportOptions{})), label+"second b c d e")
	equal(t, sent(export(t, c, provider.OpenAIChat, history.ExportOptions{Last: 1})), label+"second e")
	equal(t, sent(export(t, c, provider.OpenAIChat, history.ExportOptions{At: 3})), "rules a b")
	equal(t, live(c), "rules a b first c d second e")
}

func TestOldOutputIsCutShort(t *testing.T) {
	h, w := watch(t)
	c := h.Conversation("c")
	say(c, append(exchange(0), exchange(7)...)...)
	w.updates = 0
	body := export(t, c, provider.OpenAIChat, history.ExportOptions{MaxOutput: 5}).Body
	expect(t, body, `"éé\n[196 more bytes cut]"`, strings.Repeat("é", 100), `"ok"`)
	equal(t, w.updates, 0)
}

func TestInvalidUnicodeIsKeptAndMendedAtExport(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.User("\"sound\""), calling("a"), canonical.Result("a", "half \xed\xa0\xbd"))
	req := export(t, c, provider.Anthropic, history.ExportOptions{})
	expect(t, req.Body, `"\"sound\""`, "half \uFFFD\"")
	equal(t, req.Report[len(req.Report)-1].Kind, provider.ChangeBadUnicode)
	equal(t, must(c.Turn(background, 3)).Blocks[0].Output(), "half \xed\xa0\xbd")
}

func TestExportAllocatesLittle(t *testing.T) {
	h, _ := onDisk(t)
	c := h.Conversation("c")
	var turns []canonical.Turn
	for i := range 1000 {
		turns = append(turns, exchange(i)...)
	}
	say(c, turns...)
	for _, f := range provider.Formats() {
		// The least of several, as the race detector empties pools at random.
		least := 1e9
		for range 4 {
			least = min(least, testing.AllocsPerRun(1, func() { must(c.Export(background, f, history.ExportOptions{Model: "m"})) }))
		}
		if least > float64(len(turns))/10 {
			t.Errorf("%s: %.0f allocations for %d turns", f, least, len(turns))
		}
	}
}

func TestBudgetTooSmallForTheSystemPrompt(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.System(strings.Repeat("rules ", 100)))
	equal(t, failsAs[*history.BudgetError](t, errOf(c.Export(background, provider.Kimi, history.ExportOptions{Budget: 50}))).Need, 208)
}

func TestWindowKeepsABuiltInCallWithItsOutput(t *testing.T) {
	h := inMemory(t)
	step := `,{"type":"shell_call","call_id":"a"},{"type":"shell_call_output","call_id":"a"}`
	c := h.Conversation(importJSON(h, `[{"role":"user","content":"task"}`+strings.Repeat(step, 9)+`]`).ID)
	for _, opts := range []history.ExportOptions{{Last: 1}, {Budget: 4, CountTokens: perTurn}} {
		body := string(must(c.Export(background, provider.OpenAIResponses, opts)).Body)
		equal(t, []int{strings.Count(body, `"shell_call"`), strings.Count(body, `"shell_call_output"`)}, []int{1, 1})
	}
}

func TestWindowThatBeginsWithASystemMessage(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.System("rules"), canonical.User("a"), canonical.System("late"), canonical.User("b"))
	equal(t, sent(export(t, c, provider.OpenAIChat, history.ExportOptions{Last: 2, System: "other"})), "other late b")
}

func TestLongExportIsTheSameOnAnyNumberOfCores(t *testing.T) {
	c := inMemory(t).Conversation("c")
	var turns []canonical.Turn
	for i := range 1500 {
		turns = append(turns, exchange(i)...)
	}
	say(c, turns...)
	must(c.AppendWith(background, history.AppendOptions{Parent: 4000}, turns...))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := export(t, c, provider.Kimi, history.ExportOptions{}).Body
	runtime.GOMAXPROCS(4)
	equal(t, string(must(c.Export(background, provider.Kimi, history.ExportOptions{})).Body) == string(one), true)
	expect(t, one, `"functions.f:4999"`, `!"functions.f:5000"`)
}
