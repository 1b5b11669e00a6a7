package history_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

func drawWindow(t *rapid.T) history.ExportOptions {
	opts := withWindow(rapid.SampledFrom([]int{6000, 50_000}).Draw(t, "window"))
	opts.MaxOutput = rapid.SampledFrom([]int{0, 100}).Draw(t, "max output")
	opts.KeepScreenshots = rapid.IntRange(0, 1).Draw(t, "screenshots")
	switch rapid.IntRange(0, 3).Draw(t, "limit") {
	case 1:
		opts.FitWindow = true
	case 2:
		opts.Budget = 5000
	case 3:
		opts.Last = 3
	}
	if rapid.IntRange(0, 2).Draw(t, "summarize") == 0 {
		opts = summarizing(opts)
	}
	return opts
}

func TestEveryRequestIsRepeatedWhateverFollowed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := inMemory(t).Conversation("c")
		say(c, canonical.System("rules"), canonical.User("task"))
		bodies := map[int]string{} // by the seq of their answer
		for i := range 25 {
			last := must(c.Info(background)).Head.Seq
			switch rapid.IntRange(0, 7).Draw(t, "before") {
			case 0:
				say(c, canonical.User(fmt.Sprint("q", i)))
			case 1:
				replace(c, max(last-rapid.IntRange(0, 5).Draw(t, "back"), 2), canonical.User(fmt.Sprint("edit", i)))
			}
			opts := drawWindow(t)
			req, err := c.Export(background, provider.OpenAIChat, opts)
			if _, over := errors.AsType[*history.BudgetError](err); over || errors.Is(err, history.ErrNothingToSummarize) {
				continue
			}
			ok(t, err)
			expect(t, export(t, c, provider.OpenAIChat, opts).Body, "![Tool output]")
			if opts.Summarize != nil {
				bodies[must(c.AppendResponse(background, req, counted(trueTokens(req), `"content":"so far"`))).Seq] = string(req.Body)
				continue
			}
			bodies[must(c.AppendResponse(background, req, counted(trueTokens(req), callsF))).Seq] = string(req.Body)
			say(c, canonical.Result("a", strings.Repeat("word ", 90), screenshot()))
		}
		for seq, body := range bodies {
			equal(t, string(export(t, c, provider.OpenAIChat, history.ExportOptions{Repeat: seq}).Body), body)
		}
	})
}
