package history_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

const asksSummary = "Write a summary"

func summarizing(opts history.ExportOptions) history.ExportOptions {
	opts.Summarize = &history.SummaryOptions{}
	return opts
}

// summarize has the model answer with that text, and checks that the request can be repeated.
func summarize(t *testing.T, c *history.Conversation, opts history.ExportOptions, text string) (*history.Request, canonical.Turn) {
	t.Helper()
	req := export(t, c, provider.OpenAIChat, opts)
	summary := must(c.AppendResponse(background, req, counted(trueTokens(req), fmt.Sprintf(`"content":%q`, text))))
	again := export(t, c, provider.OpenAIChat, history.ExportOptions{Repeat: summary.Seq, Models: opts.Models})
	equal(t, string(again.Body), string(req.Body))
	return req, summary
}

// loop returns a conversation that is so many steps into a tool loop.
func loop(t *testing.T, steps int) *history.Conversation {
	c := inMemory(t).Conversation("c")
	say(c, canonical.System("rules"), canonical.User("task"))
	for range steps {
		work(c, export(t, c, provider.OpenAIChat, withWindow(0)))
	}
	return c
}

func TestSummarizeAChat(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.System("rules"))
	say(c, chatOf("a", "b", "c")...)
	opts := withWindow(0)
	opts.Settings = canonical.Settings{Stop: []string{"END"}, Schema: []byte(`{"type":"object"}`)}
	must(c.AppendResponse(background, export(t, c, provider.OpenAIChat, opts), answer("d")))
	say(c, canonical.User("e"))
	before := must(c.Turn(background, 6)).Setup

	req, summary := summarize(t, c, history.ExportOptions{Model: "cheap", Summarize: &history.SummaryOptions{Keep: 30, Prompt: "Sum up."}}, " ab\n")
	equal(t, sent(req), "rules a b Sum up.")
	expect(t, req.Body, `"cheap"`, `"tools"`, `"tool_choice":"none"`, "!END", "!response_format")
	equal(t, []any{summary.Summary, summary.KeepFrom, summary.Text(), summary.Origin.Model}, []any{true, 4, "ab", "m"})
	equal(t, must(c.Info(background)).Usage.Input, 7+trueTokens(req))
	equal(t, must(c.Turn(background, summary.Seq)).Setup, before)
	equal(t, sent(export(t, c, provider.OpenAIChat, history.ExportOptions{})), "rules [Summary of the conversation so far]\nab c d e")

	req, _ = summarize(t, c, summarizing(history.ExportOptions{}), "abcd")
	expect(t, []byte(sent(req)), "\nab c d "+asksSummary)
	fails(t, errOf(c.Export(background, provider.OpenAIChat, summarizing(opts))), history.ErrNothingToSummarize)
}

func TestALongLoopIsCompactedAsItGoes(t *testing.T) {
	c := loop(t, 0)
	opts := withWindow(16_000)
	opts.Strict = true
	summaries := 0
	for i := range 50 {
		req := export(t, c, provider.OpenAIChat, opts)
		if req.Tokens > req.Window*3/4 {
			asked, _ := summarize(t, c, summarizing(opts), fmt.Sprint("summary", summaries))
			shared, _, _ := strings.Cut(string(asked.Body), `{"role":"user","content":"`+asksSummary)
			equal(t, strings.HasPrefix(string(req.Body), shared), true)
			summaries++
			req = export(t, c, provider.OpenAIChat, opts)
			isClose(t, req)
			equal(t, req.Tokens < 4000, true)
		}
		equal(t, strings.Count(string(req.Body), `"task"`), 1)
		if i%10 == 0 {
			for _, f := range provider.Formats() {
				expect(t, export(t, c, f, history.ExportOptions{Strict: true}).Body, "task")
			}
		}
		work(c, req)
	}
	equal(t, summaries, 4)
}

func TestTheQuestionOutlivesASummaryInAnyWindow(t *testing.T) {
	c := loop(t, 20)
	summarize(t, c, summarizing(withWindow(0)), "so far")
	for _, budget := range []int{0, 3500, 100_000} {
		req := export(t, c, provider.OpenAIChat, history.ExportOptions{Budget: budget})
		expect(t, req.Body, `so far"},{"role":"user","content":"task"},{"tool_calls"`)
		equal(t, export(t, c, provider.OpenAIChat, history.ExportOptions{Repeat: work(c, req)}).Body, req.Body)
	}
	say(c, canonical.User("next"))
	expect(t, export(t, c, provider.OpenAIChat, history.ExportOptions{}).Body, "task")
	req := export(t, c, provider.OpenAIChat, history.ExportOptions{Budget: 3500})
	expect(t, req.Body, "!task")
	equal(t, export(t, c, provider.OpenAIChat, history.ExportOptions{Repeat: work(c, req)}).Body, req.Body)
}

func TestPendingCallsOutliveASummary(t *testing.T) {
	c := loop(t, 3)
	say(c, calling("x", "y"), canonical.Assistant("Meanwhile."), canonical.Result("x", "first"))
	pending := must(c.Pending(background))
	opts := history.ExportOptions{Strict: true, Summarize: &history.SummaryOptions{Keep: 1}}
	_, summary := summarize(t, c, opts, "so far")
	equal(t, summary.KeepFrom, 9)
	equal(t, must(c.Pending(background)), pending)
	say(c, canonical.Result("y", "second"))
	expect(t, export(t, c, provider.Anthropic, history.ExportOptions{}).Body, "first", "second", "![Tool output]")
}

func TestAHistoryOverTheWindowIsSummarizedInParts(t *testing.T) {
	c := loop(t, 40)
	opts := withWindow(12_000)
	var read []byte
	for export(t, c, provider.OpenAIChat, opts).Tokens > 9000 {
		req, _ := summarize(t, c, summarizing(opts), "so far")
		equal(t, trueTokens(req) <= 11_000, true)
		read = append(read, req.Body...)
	}
	read = append(read, export(t, c, provider.OpenAIChat, opts).Body...)
	for i := range 40 {
		equal(t, strings.Count(string(read), fmt.Sprintf("step%d.", 3+2*i)), 1)
	}
	_ = failsAs[*history.BudgetError](t, errOf(loop(t, 9).Export(background, provider.OpenAIChat, summarizing(withWindow(1500)))))
}

func TestARefusedRequestForASummaryShrinks(t *testing.T) {
	overflow := func(req *history.Request) *history.Refusal {
		message := fmt.Sprintf("prompt is too long: %d tokens > 9000 maximum", trueTokens(req))
		return &history.Refusal{Err: &provider.Error{Message: message}, Request: req}
	}
	for _, refused := range []history.ExportOptions{summarizing(withWindow(0)), withWindow(0)} {
		c := loop(t, 20)
		opts := summarizing(withWindow(0))
		opts.Refused = overflow(export(t, c, provider.OpenAIChat, refused))
		req, _ := summarize(t, c, opts, "so far")
		expect(t, req.Body, "step3.", asksSummary)
		equal(t, trueTokens(req)/3000, 2)
	}
}

func TestWhatIsNoSummaryIsNotStored(t *testing.T) {
	c := loop(t, 9)
	req := export(t, c, provider.OpenAIChat, summarizing(withWindow(0)))
	for body, want := range map[string]error{
		`{"choices":[{"message":{"content":" "},"finish_reason":"stop"}]}`:                    history.ErrNoSummary,
		`{"choices":[{"message":{"content":"<think>Hm.</think>"},"finish_reason":"stop"}]}`:   history.ErrNoSummary,
		`{"choices":[{"message":{"refusal":"No."},"finish_reason":"stop"}]}`:                  history.ErrNoSummary,
		`{"choices":[{"message":{"content":"So f"},"finish_reason":"length"}]}`:               history.ErrNoSummary,
		`{"choices":[{"message":{"content":"So f"},"finish_reason":"SAFETY"}]}`:               history.ErrNoSummary,
		`{"choices":[{"message":{"content":"Next:",` + callsF + `},"finish_reason":"stop"}]}`: history.ErrNoSummary,
		`data: {"choices":[{"delta":{"content":"So f"}}]}` + "\n\n":                           provider.ErrCut,
	} {
		turn, err := c.AppendResponse(background, req, strings.NewReader(body))
		fails(t, err, want)
		equal(t, turn, canonical.Turn{})
	}
	req = export(t, c, provider.OpenAIResponses, summarizing(withWindow(0)))
	const refusal = `{"object":"response","status":"completed","output":[{"type":"message","role":"assistant","content":[{"type":"refusal","refusal":"No."}]}]}`
	fails(t, errOf(c.AppendResponse(background, req, strings.NewReader(refusal))), history.ErrNoSummary)
	equal(t, must(c.Info(background)).Head.Seq, 20)
}

func TestASummaryFromAnyFormatGoesToEveryFormat(t *testing.T) {
	for from, body := range map[provider.Format]string{
		provider.Anthropic:       `{"type":"message","stop_reason":"end_turn","content":[{"type":"thinking","thinking":"Hm.","signature":"s"},{"type":"text","text":"so far"}]}`,
		provider.Gemini:          `{"candidates":[{"finishReason":"STOP","content":{"role":"model","parts":[{"text":"so far","thoughtSignature":"c2ln"}]}}]}`,
		provider.Bedrock:         `{"stopReason":"end_turn","output":{"message":{"role":"assistant","content":[{"text":"so far"}]}}}`,
		provider.OpenAIResponses: `{"object":"response","status":"completed","output":[{"type":"message","id":"msg_1","role":"assistant","content":[{"type":"output_text","text":"so far"}]}]}`,
	} {
		c := loop(t, 9)
		must(c.AppendResponse(background, export(t, c, from, summarizing(withWindow(0))), strings.NewReader(body)))
		for _, to := range provider.Formats() {
			expect(t, export(t, c, to, withWindow(0)).Body, `\nso far`, "task", "!step3.", "!Hm.", "!msg_1")
		}
	}
}

func TestASummaryFollowsTheTurnsThatOvertookIt(t *testing.T) {
	for _, anyHead := range []bool{false, true} {
		c := loop(t, 9)
		req := export(t, c, provider.OpenAIChat, summarizing(withWindow(0)))
		say(c, canonical.User("meanwhile"))
		opts := history.ResponseOptions{Key: "k", AnyHead: anyHead}
		seq := must(c.AppendResponseWith(background, req, answer("so far"), opts)).Head.Seq
		expect(t, export(t, c, provider.OpenAIChat, withWindow(0)).Body, "so far", "task", "meanwhile", "!step3.")
		equal(t, export(t, c, provider.OpenAIChat, history.ExportOptions{Repeat: seq}).Body, req.Body)
		equal(t, must(c.AppendResponseWith(background, req, answer("so far"), opts)).Duplicate, true)
	}
}

func TestALateSummaryLeavesTheDefaultsAlone(t *testing.T) {
	c := loop(t, 9)
	req := export(t, c, provider.OpenAIChat, summarizing(withWindow(0)))
	work(c, export(t, c, provider.OpenAIChat, history.ExportOptions{Model: "newer", System: "other rules"}))
	must(c.AppendResponse(background, req, answer("so far")))
	expect(t, export(t, c, provider.OpenAIChat, history.ExportOptions{}).Body, "so far", "newer", "other rules")
}

func TestASummaryOfTurnsThatHaveChangedIsDropped(t *testing.T) {
	for name, change := range map[string]func(*history.Conversation){
		"an edit":     func(c *history.Conversation) { replace(c, 2, canonical.User("another task")) },
		"a rewind":    func(c *history.Conversation) { ok(t, c.Rewind(background, 4)) },
		"a redaction": func(c *history.Conversation) { must(c.Redact(background, history.RedactOptions{Text: "step3"})) },
	} {
		for _, anyHead := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", any head ", anyHead), func(t *testing.T) {
				c := loop(t, 9)
				req := export(t, c, provider.OpenAIChat, summarizing(withWindow(0)))
				change(c)
				done, err := c.AppendResponseWith(background, req, answer("step3 is done"), history.ResponseOptions{AnyHead: anyHead})
				_ = failsAs[*history.ConflictError](t, err)
				equal(t, done, history.Appended{})
				expect(t, export(t, c, provider.OpenAIChat, withWindow(0)).Body, "!is done")
			})
		}
	}
}

func TestSummaryOptionsAreChecked(t *testing.T) {
	c := loop(t, 3)
	for opts, want := range map[history.SummaryOptions]error{
		{Keep: -1}: history.ErrInvalid, {Prompt: " "}: history.ErrInvalid, {Prompt: "\xff"}: history.ErrInvalid,
		{Keep: 1 << 30}: history.ErrNothingToSummarize,
	} {
		_, err := c.Export(background, provider.OpenAIChat, history.ExportOptions{Summarize: &opts})
		fails(t, err, want)
	}
}
