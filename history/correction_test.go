package history_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/media/mediatest"
	"github.com/histstore/histstore/provider"
)

// trueTokens is how the model of these tests counts.
func trueTokens(req *history.Request) int { return len(req.Body) * 2 / 9 }

// counted returns an answer with that usage, half of it cached. message holds the members of its message.
func counted(tokens int, message string) *strings.Reader {
	return strings.NewReader(fmt.Sprintf(`{"model":"m","choices":[{"message":{%s},"finish_reason":"stop"}],
		"usage":{"prompt_tokens":%d,"completion_tokens":3,"prompt_tokens_details":{"cached_tokens":%d}}}`, message, tokens, tokens/2))
}

const callsF = `"tool_calls":[{"id":"a","type":"function","function":{"name":"f","arguments":"{}"}}]`

// work takes a step of a tool loop: the model answers req with a call, whose result has about 1,000 tokens.
func work(c *history.Conversation, req *history.Request) int {
	seq := must(c.AppendResponse(background, req, counted(trueTokens(req), callsF))).Seq
	say(c, canonical.Result("a", fmt.Sprintf("step%d. %s", seq, strings.Repeat("word ", 900))))
	return seq
}

func withWindow(tokens int) history.ExportOptions {
	return history.ExportOptions{Model: "m", MaxTokens: 1000, Tools: []canonical.Tool{{Name: "f"}}, Models: provider.Models{"m": {Window: tokens}}}
}

func isClose(t *testing.T, req *history.Request) {
	t.Helper()
	if want := trueTokens(req); req.Tokens < want*92/100 || req.Tokens > want*108/100 {
		t.Fatalf("the request says %d tokens, and has %d", req.Tokens, want)
	}
}

func TestTokensFollowTheUsage(t *testing.T) {
	type options = history.ExportOptions
	changes := map[string]func(*history.Conversation, *options){
		"nothing": func(*history.Conversation, *options) {},
		"last":    func(_ *history.Conversation, o *options) { o.Last = 8 },
		"budget":  func(_ *history.Conversation, o *options) { o.Budget = 9000 },
		"tools": func(_ *history.Conversation, o *options) {
			o.Tools = []canonical.Tool{{Name: "f", Description: strings.Repeat("does ", 5000)}}
		},
		"summary": func(c *history.Conversation, _ *options) {
			summary := canonical.Summary(strings.Repeat("so far ", 500))
			summary.KeepFrom = 15
			say(c, summary)
		},
	}
	for name, change := range changes {
		for version := 1; version <= 2; version++ {
			t.Run(fmt.Sprint(name, ", version ", version), func(t *testing.T) {
				c := over(t, ofVersion(version)).Conversation("c")
				say(c, canonical.System(strings.Repeat("rule ", 900)), canonical.User("task"))
				opts := withWindow(100_000)
				for i := range 20 {
					if i == 10 {
						change(c, &opts)
					}
					req := export(t, c, provider.OpenAIChat, opts)
					equal(t, req.Window, 100_000)
					if i > 1 {
						isClose(t, req)
					}
					work(c, req)
				}
			})
		}
	}
}

func TestTokensOfAnImportedHistory(t *testing.T) {
	text := strings.Repeat("word ", 9000)
	for name, c := range map[string]struct{ reported, last, want int }{
		"whole":               {10_000, 0, 20_000},
		"a window":            {10_000, 1, 10_000},
		"of some other turns": {3000, 0, 30_000},
	} {
		t.Run(name, func(t *testing.T) {
			said := canonical.Assistant("Yes.")
			said.Origin.Model = "m"
			said.Usage.Input = c.reported
			chat := inMemory(t).Conversation("c")
			say(chat, canonical.User(text), said, canonical.User(text))
			got := export(t, chat, provider.OpenAIChat, history.ExportOptions{Model: "m", Last: c.last}).Tokens
			equal(t, (got+500)/1000*1000, c.want)
		})
	}
}

func TestUsageThatSaysNothingOfTheRequest(t *testing.T) {
	const claude = "claude-sonnet-4-5"
	const search = `{"type":"server_tool_use","id":"srvtoolu_1","name":"web_search","input":{}},
		{"type":"web_search_tool_result","tool_use_id":"srvtoolu_1","content":[]},`
	reply := func(c *history.Conversation, blocks string, tokens int) {
		req := export(t, c, provider.Anthropic, history.ExportOptions{Model: claude})
		must(c.AppendResponse(background, req, strings.NewReader(fmt.Sprintf(`{"type":"message","stop_reason":"end_turn",
			"content":[%s{"type":"text","text":"Yes."}],"usage":{"input_tokens":5,"cache_read_input_tokens":%d}}`, blocks, tokens))))
		say(c, canonical.User("And?"))
	}
	thousands := func(c *history.Conversation, model string) int {
		return export(t, c, provider.Anthropic, history.ExportOptions{Model: model}).Tokens / 1000
	}
	c := inMemory(t).Conversation("c")
	say(c, canonical.User(strings.Repeat("word ", 9000)))
	equal(t, thousands(c, claude), 15)
	reply(c, "", 10_000)
	equal(t, thousands(c, claude), 10)
	reply(c, search, 25_000)
	equal(t, thousands(c, claude), 10)
	reply(c, "", 40)
	equal(t, thousands(c, claude), 10)
	equal(t, thousands(c, "claude-opus-4-7"), 15)
}

func TestFitWindow(t *testing.T) {
	for version := 1; version <= 2; version++ {
		c := over(t, ofVersion(version)).Conversation("c")
		say(c, canonical.User("task"))
		opts := withWindow(21_000)
		opts.FitWindow = true
		var sizes []int
		for range 60 {
			req := export(t, c, provider.OpenAIChat, opts)
			expect(t, req.Body, "task")
			sizes = append(sizes, trueTokens(req))
			again := export(t, c, provider.OpenAIChat, history.ExportOptions{Repeat: work(c, req)})
			equal(t, string(again.Body), string(req.Body))
		}
		moves := 0
		for i := 1; i < len(sizes); i++ {
			if grown := sizes[i] - sizes[i-1]; grown < 1000 || grown > 1100 {
				moves++
			}
		}
		if most := slices.Max(sizes); most > 20_000 || most < 17_500 || moves > 8 {
			t.Fatalf("version %d: %d moves in %v", version, moves, sizes)
		}
	}
}

func TestFitWindowLeavesRoomForTheAnswer(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.User(strings.Repeat("word ", 9000)))
	room := func(f provider.Format, opts history.ExportOptions) int {
		opts.Model, opts.FitWindow, opts.Models = "m", true, provider.Models{"m": {Window: 12_000}}
		return failsAs[*history.BudgetError](t, errOf(c.Export(background, f, opts))).Budget
	}
	equal(t, room(provider.Gemini, history.ExportOptions{MaxTokens: 2000}), 9500)
	equal(t, room(provider.Anthropic, history.ExportOptions{}), (12_000-4096)*95/100)
	equal(t, room(provider.OpenAIChat, history.ExportOptions{}), 7600)

	unknown := export(t, c, provider.OpenAIChat, history.ExportOptions{Model: "m", FitWindow: true})
	equal(t, unknown.Window, 0)
	expect(t, []byte(unknown.Report[0].Detail), `"m" is not known`)

	opts := withWindow(1000)
	opts.FitWindow = true
	fails(t, errOf(c.Export(background, provider.OpenAIChat, opts)), history.ErrInvalid)
	fails(t, errOf(c.Export(background, provider.OpenAIChat, history.ExportOptions{FitWindow: true, Budget: 9})), history.ErrInvalid)
}

func TestAPDFIsChargedByItsPages(t *testing.T) {
	scan := mediatest.PDFOf("<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Count 1/Kids[3 0 R]>>", "<</Type/Page>>", "("+strings.Repeat("x", 3<<20)+")")
	for version := 1; version <= 2; version++ {
		h := over(t, ofVersion(version))
		for data, want := range map[string]int{scan: 2400, mediatest.PDF(50): 120_000} {
			c := h.NewConversation()
			say(c, canonical.User("", canonical.Attachment("application/pdf", mediatest.Bytes(data))))
			req := export(t, c, provider.Anthropic, history.ExportOptions{Budget: 180_000})
			expect(t, req.Body, `"document"`)
			equal(t, req.Tokens, want+8)
		}
	}
}

func TestAPageCostsLessOnGemini(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.User("", canonical.Attachment("application/pdf", mediatest.Bytes(mediatest.PDF(500)))))
	for _, opts := range []history.ExportOptions{{Budget: 300_000}, {Model: "gemini-2.5-pro", FitWindow: true}} {
		equal(t, export(t, c, provider.Gemini, opts).Tokens, 500*560+8)
	}
}

func TestASavingIsNotExpectedOfFurtherText(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.User("task"))
	opts := withWindow(41_000)
	opts.FitWindow = true
	opts.Tools[0].Description = strings.Repeat(" ", 30_000)
	must(c.AppendResponse(background, export(t, c, provider.OpenAIChat, opts), counted(2000, `"content":"Yes."`)))
	for range 20 {
		say(c, chatOf(strings.Repeat("word ", 3000), "Yes.")...)
		req := export(t, c, provider.OpenAIChat, opts)
		tokens := 2000 + (len(req.Body)-30_000)/4
		if req.Tokens < tokens*95/100 || tokens > 40_000 {
			t.Fatalf("the request says %d tokens, and has %d", req.Tokens, tokens)
		}
	}
}

func TestAFileInAnOpaqueBlockIsNoText(t *testing.T) {
	scan := mediatest.PDFOf("<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Count 1/Kids[3 0 R]>>", "<</Type/Page>>", "("+strings.Repeat("x", 1<<20)+")")
	const fetched = `{"type":"message","stop_reason":"end_turn","content":[{"type":"server_tool_use","id":"srvtoolu_1","name":"web_fetch","input":{}},
		{"type":"web_fetch_tool_result","tool_use_id":"srvtoolu_1","content":{"type":"web_fetch_result","url":"https://example.com",
		"content":{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":%q}}}}]}`
	const drawn = `{"object":"response","status":"completed","output":[{"type":"image_generation_call","id":"ig_1","status":"completed","result":%q}]}`
	for _, c := range []struct {
		format    provider.Format
		answer    string
		thousands int
	}{
		{provider.Anthropic, fmt.Sprintf(fetched, scan), 2},
		{provider.Anthropic, fmt.Sprintf(fetched, strings.Repeat("Ep", 75_000)), 50},
		{provider.OpenAIResponses, fmt.Sprintf(drawn, mediatest.Noise(400, 400)), 1},
	} {
		chat := inMemory(t).Conversation("c")
		say(chat, canonical.User("task"))
		must(chat.AppendResponse(background, nil, strings.NewReader(c.answer)))
		say(chat, canonical.User("And?"))
		equal(t, export(t, chat, c.format, history.ExportOptions{}).Tokens/1000, c.thousands)
	}
}
