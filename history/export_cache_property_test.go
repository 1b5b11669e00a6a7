package history_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/arbitrary"
	"github.com/histstore/histstore/internal/modeltest"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store/memory"
)

// usualModels has, for each format, models whose rules differ.
var usualModels = map[provider.Format][]string{
	provider.OpenAIChat:         {"gpt-5.5", "claude-sonnet-4-5", "gemini-3.6-flash", "Qwen/Qwen3.6-35B-A3B", "gemma-3-27b-it"},
	provider.OpenAIResponses:    {"gpt-5.5", "grok-4.3"},
	provider.Anthropic:          {"claude-sonnet-4-5", "claude-opus-5-5", arbitrary.Tight},
	provider.Bedrock:            {"claude-sonnet-4-5", "claude-opus-5-5", "us.amazon.nova-2-lite-v1:0"},
	provider.Gemini:             {"gemini-3.6-flash"},
	provider.GeminiInteractions: {"gemini-3.6-flash"},
	provider.Mistral:            {"mistral-large-latest"},
	provider.Kimi:               {"kimi-k2.7-code"},
	provider.DeepSeek:           {"deepseek-v4-pro"},
	provider.Ollama:             {"Qwen/Qwen3.6-35B-A3B"},
}

func TestPropertyACachedExportIsTheFullOne(t *testing.T) {
	exports, spared := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		a := newAgent(t, rapid.Uint64().Draw(t, "seed"))
		a.cached.SetExportCache(oneOf(a, 1<<20, 1<<20, 1<<20, 6000))
		a.calm = oneOf(a, 3, 8, 30)
		a.repeatIDs = a.oneIn(3)
		if a.oneIn(2) {
			say(a.chat(), canonical.System(a.text()))
		}
		say(a.chat(), canonical.User(a.text()))
		a.switchTo(oneOf(a, provider.Formats()...))
		for range 70 {
			a.step(t)
		}
		exports += a.exports
		spared += a.spared
	})
	if spared < exports/5 {
		t.Errorf("only %d of %d exports read less for the cache", spared, exports)
	}
}

// An agent exports after every step, with a cache and without, while all sorts of things happen.
type agent struct {
	*rand.Rand // rapid's own draws favour the first choice too much for a long run
	t          tester
	store      *watched
	cached     *history.History
	other      *history.History // stands for another process
	format     provider.Format
	opts       history.ExportOptions
	calm       int // how many usual steps there are to one that is not
	repeatIDs  bool
	n          int // numbers the texts and the calls

	exports, spared int
}

func newAgent(t tester, seed uint64) *agent {
	s := &watched{Store: memory.New()}
	a := &agent{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, store: s, cached: history.New(s), other: history.New(s)}
	a.other.SetExportCache(0)
	ok(t, a.chat().Create(background, canonical.Labels{}))
	return a
}

func oneOf[T any](a *agent, choices ...T) T { return choices[a.IntN(len(choices))] }

func (a *agent) oneIn(n int) bool { return a.IntN(n) == 0 }

// chat returns the conversation as either process has it.
func (a *agent) chat() *history.Conversation { return oneOf(a, a.cached, a.other).Conversation("c") }

func (a *agent) text() string {
	a.n++
	return fmt.Sprintf("text%d \"é\"\n%s", a.n, strings.Repeat("word ", a.IntN(20)))
}

func (a *agent) switchTo(format provider.Format) {
	a.format = format
	a.opts = history.ExportOptions{Model: oneOf(a, usualModels[format]...), Models: arbitrary.Overrides, Cache: a.oneIn(2), Continue: a.oneIn(3)}
	a.opts.IDs = oneOf(a, "", "", provider.OriginalIDs, provider.NoIDs)
	a.opts.Settings.ThinkingBudget = oneOf(a, 0, 2000)
	a.opts.Tools = oneOf(a, []canonical.Tool{}, []canonical.Tool{{Name: "f"}, {Name: "g.h"}})
	switch a.IntN(12) {
	case 0:
		a.opts.Budget = oneOf(a, 1500, 3000)
	case 1:
		a.opts.FitWindow = true
	case 2:
		a.opts.MaxOutput = 60
	case 3:
		a.opts.KeepScreenshots = 1
	case 4:
		a.opts.Last = 30
	}
}

// export fails unless the cache makes no difference to a request, to what its answer is stored with, or to an error.
func (a *agent) export(opts history.ExportOptions) *history.Request {
	before := a.store.turnReads
	got, err := a.cached.Conversation("c").Export(background, a.format, opts)
	between := a.store.turnReads
	want, wantErr := a.other.Conversation("c").Export(background, a.format, opts)
	a.exports++
	if between-before < a.store.turnReads-between {
		a.spared++
	}
	equal(a.t, fmt.Sprint(err), fmt.Sprint(wantErr))
	if !reflect.DeepEqual(got, want) {
		equal(a.t, strings.Split(string(got.Body), "},{"), strings.Split(string(want.Body), "},{"))
		equal(a.t, got.Report, want.Report)
		got.Body, want.Body = nil, nil
		a.t.Fatalf("got %+v\nwant %+v", got, want)
	}
	return got
}

func (a *agent) step(t *rapid.T) {
	if a.oneIn(a.calm) {
		sayForeignThings := func() { a.sayForeignThings(t) }
		oneOf(a, a.changePast, a.changeOptions, a.sayOddThing, a.sayOddThing, a.sayOddThing, sayForeignThings)()
	}
	req := a.export(a.opts)
	if req == nil {
		say(a.chat(), canonical.User(a.text()))
		return
	}
	calls := a.answer(req)
	if a.oneIn(4 * a.calm) {
		a.export(a.opts) // of a history that ends with an answer
	}
	for _, call := range calls {
		if !a.oneIn(5 * a.calm) {
			say(a.chat(), canonical.Result(call.ID, a.text()))
		}
	}
	if len(calls) == 0 && !a.oneIn(2*a.calm) || a.oneIn(10) {
		say(a.chat(), canonical.User(a.text()))
	}
}

// answer stores one in any of the ways that apps have, and returns its calls.
func (a *agent) answer(req *history.Request) []canonical.Block {
	reply := modeltest.Reply{Text: a.text(), Input: oneOf(a, 1, req.Tokens/2+1, req.Tokens)}
	for i := range oneOf(a, 0, 1, 1, 1, 1, 2) {
		reply.Calls = append(reply.Calls, canonical.Call(a.callID(i), oneOf(a, "f", "f", "f", "g.h"), `{"n":1}`))
	}
	if a.oneIn(5) {
		turn := canonical.Assistant(reply.Text, reply.Calls...)
		turn.Origin.Model = a.opts.Model
		turn.Usage.Input = oneOf(a, 0, reply.Input)
		return say(a.chat(), turn)[0].Calls()
	}
	if !a.oneIn(3) {
		reply.Thinking = a.text()
		reply.Signature = "c2lnbmVk"
	}
	turn, err := a.chat().AppendResponse(background, req, strings.NewReader(reply.Response(a.format, a.opts.Model)))
	ok(a.t, err)
	return turn.Calls()
}

func (a *agent) callID(i int) string {
	if a.repeatIDs {
		return fmt.Sprintf("callid%03d", i+2*a.IntN(15))
	}
	a.n++
	return fmt.Sprintf("callid%03d", a.n)
}

func (a *agent) head() int { return must(a.chat().Info(background)).Head.Seq }

func (a *agent) changePast() {
	earlier := max(a.head()-a.IntN(30), 1)
	switch a.IntN(6) {
	case 0:
		ok(a.t, a.chat().Rewind(background, earlier))
	case 1:
		replace(a.chat(), earlier, canonical.User(a.text()))
	case 2:
		must(a.chat().Redact(background, history.RedactOptions{Text: fmt.Sprintf("text%d ", a.IntN(a.n))}))
	case 3: // the same id, as many turns, and other texts
		n := a.head()
		ok(a.t, a.chat().Delete(background))
		for range (n + 1) / 2 {
			say(a.chat(), canonical.User(a.text()), canonical.Assistant(a.text()))
		}
	case 4:
		summary := canonical.Summary(a.text())
		_, _ = a.chat().Append(background, summary) // it is refused in the middle of a call
	case 5:
		opts := a.opts
		opts.At = earlier
		a.export(opts)
		a.export(opts)
	}
}

func (a *agent) changeOptions() {
	switch a.IntN(6) {
	case 0:
		a.switchTo(oneOf(a, provider.Formats()...))
	case 1:
		a.switchTo(a.format)
	case 2:
		a.opts.System = a.text()
	case 3:
		a.opts.Set = map[string]json.RawMessage{"thinking": []byte(`{"type":"disabled"}`)}
	case 4:
		a.opts.ToolChoice = oneOf[provider.ToolChoice](a, "", "none", "f")
	case 5:
		opts := a.opts
		opts.Strict = true
		a.export(opts)
	}
}

func (a *agent) sayOddThing() {
	turns := []canonical.Turn{
		canonical.User(a.text(), screenshot(), screenshot()),
		canonical.User(" "),
		canonical.User("a lone \xed\xa0\x80"),
		canonical.System(a.text()),
		canonical.Assistant(a.text()),
		canonical.Assistant(""),
		canonical.Assistant("<think>hmm</think>" + a.text()),
		canonical.Assistant("", canonical.Call(a.callID(0), a.text()[:6], oneOf(a, "{}", "[", ""))),
		canonical.Result(a.callID(0), a.text()),
	}
	for _, call := range must(a.chat().Pending(background)) {
		turns = append(turns, canonical.Result(call.ID, a.text(), screenshot()), canonical.ErrorResult(call.ID, ""))
	}
	turn := oneOf(a, turns...)
	if _, err := a.chat().Append(background, turn); err != nil {
		a.importTurns(turn) // as an import takes a result that has no call
	}
}

func (a *agent) importTurns(turns ...canonical.Turn) {
	must(a.other.Import(background, canonical.Conversation{ID: "c", Turns: turns}, history.ImportOptions{After: a.head()}))
}

// sayForeignThings adds a request as other programs send them, with its templates, markers and built-in tools.
func (a *agent) sayForeignThings(t *rapid.T) {
	from := cmp.Or(oneOf(a, "", "", oneOf(a, provider.Formats()...)), a.format)
	turns := arbitrary.CaseFrom(t, from).Turns
	for range oneOf(a, 1, 3) { // so that not all of it is the first of its kind
		a.importTurns(turns...)
	}
}
