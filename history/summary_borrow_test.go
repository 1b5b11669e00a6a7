package history_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/memory"
)

func summaryFrom(seq int, text string) canonical.Turn {
	summary := canonical.Summary(text)
	summary.KeepFrom = seq
	return summary
}

func shown(t *testing.T, c *history.Conversation, opts history.ExportOptions) string {
	t.Helper()
	return strings.ReplaceAll(sent(export(t, c, provider.OpenAIChat, opts)), "[Summary of the conversation so far]\n", "")
}

func replace(c *history.Conversation, seq int, turn canonical.Turn) {
	must(c.AppendWith(background, history.AppendOptions{Replace: seq}, turn))
}

func TestAnEditKeepsTheSummary(t *testing.T) {
	x := canonical.User("x")
	for name, c := range map[string]struct {
		edit func(*history.Conversation)
		want string
	}{
		"the first kept turn": {func(c *history.Conversation) { replace(c, 3, x) }, "AB x"},
		"a later one":         {func(c *history.Conversation) { replace(c, 5, x) }, "AB c d x"},
		"a replaced one":      {func(c *history.Conversation) { replace(c, 2, x) }, "a x"},
		"the first":           {func(c *history.Conversation) { replace(c, 1, x) }, "x"},
		"twice":               {func(c *history.Conversation) { replace(c, 5, canonical.User("y")); replace(c, 10, x) }, "AB c d x"},
		"after a rewind":      {func(c *history.Conversation) { ok(t, c.Rewind(background, 4)); say(c, x) }, "AB c d x"},
		"under two summaries": {func(c *history.Conversation) { say(c, summaryFrom(8, "AF")); replace(c, 5, x) }, "AB c d x"},
		"that the second kept": {func(c *history.Conversation) {
			say(c, summaryFrom(5, "AD"))
			replace(c, 5, x)
		}, "AD x"},
		"the summary that was chosen of two": {func(c *history.Conversation) {
			replace(c, 7, summaryFrom(3, "other"))
			replace(c, 8, x)
		}, "AB c d e f x"},
		"another program's": {func(c *history.Conversation) {
			imported := x
			imported.Imported = true
			replace(c, 5, imported)
		}, "a b c d x"},
	} {
		for version := 1; version <= 2; version++ {
			t.Run(fmt.Sprint(name, ", version ", version), func(t *testing.T) {
				h := over(t, ofVersion(version))
				chat := h.Conversation("c")
				say(chat, chatOf("a", "b", "c", "d", "e", "f")...)
				say(chat, summaryFrom(3, "AB"), canonical.User("g"), canonical.Assistant("h"))
				c.edit(chat)

				other := inMemory(t)
				must(other.Import(background, must(chat.Dump(background)), history.ImportOptions{}))
				fork := must(chat.Fork(background, history.ForkOptions{}))
				for _, same := range []*history.Conversation{chat, fork, other.Conversation("c")} {
					equal(t, shown(t, same, history.ExportOptions{}), c.want)
					equal(t, shown(t, same, history.ExportOptions{Budget: 1000}), c.want)
				}
				req := export(t, chat, provider.OpenAIChat, history.ExportOptions{})
				seq := must(chat.AppendResponse(background, req, answer("z"))).Seq
				equal(t, shown(t, chat, history.ExportOptions{Repeat: seq}), c.want)
				equal(t, shown(t, chat, history.ExportOptions{}), c.want+" z")
			})
		}
	}
}

func TestRegeneratingAKeptAnswerKeepsTheSummary(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, chatOf("a", "b", "c")...)
	must(c.AppendResponse(background, export(t, c, provider.OpenAIChat, history.ExportOptions{}), answer("d")))
	say(c, summaryFrom(3, "AB"))

	req := export(t, c, provider.OpenAIChat, history.ExportOptions{Repeat: 4})
	equal(t, sent(req), "a b c")
	seq := must(c.AppendResponse(background, req, answer("x"))).Seq
	equal(t, shown(t, c, history.ExportOptions{}), "AB c x")
	equal(t, shown(t, c, history.ExportOptions{Repeat: seq}), "a b c")
}

func TestAnAnswerThatWasAskedWithoutTheSummaryIsRepeatedSo(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, chatOf("a", "b", "c", "d")...)
	say(c, summaryFrom(3, "AB"))
	replace(c, 3, canonical.User("x"))
	byOlderRelease := canonical.Assistant("y")
	byOlderRelease.Request = &canonical.Request{Format: string(provider.OpenAIChat)}
	equal(t, shown(t, c, history.ExportOptions{Repeat: say(c, byOlderRelease)[0].Seq}), "a b x")
}

func TestAnEditInALoopKeepsTheQuestion(t *testing.T) {
	c := loop(t, 9)
	summarize(t, c, summarizing(withWindow(0)), "so far")
	replace(c, 20, canonical.Result("a", "edited"))
	req := export(t, c, provider.OpenAIChat, history.ExportOptions{Strict: true})
	expect(t, req.Body, "so far", "task", "edited", "!step3.")
	equal(t, len(req.Report), 1)
	equal(t, export(t, c, provider.OpenAIChat, history.ExportOptions{Repeat: work(c, req)}).Body, req.Body)
}

func TestDamageOnAnotherBranchSpoilsNoExport(t *testing.T) {
	s := memory.New()
	c := history.New(s).Conversation("c")
	say(c, chatOf("a", "b", "c")...)
	replace(c, 3, canonical.User("x"))
	ok(t, s.Update(background, "c", func(store.Reader) ([]store.Entry, error) {
		return []store.Entry{{Key: record.TurnKey("c", 3), Value: []byte("\x00junk")}}, nil
	}))
	equal(t, shown(t, c, history.ExportOptions{}), "a b x")
}

func TestEditsAreSearchedForASummaryOnce(t *testing.T) {
	h, w := watch(t)
	c := h.Conversation("c")
	for range 100 {
		replace(c, say(c, canonical.User("a"))[0].Seq, canonical.User("b"))
	}
	for _, most := range []int{120, 30} {
		w.turnReads = 0
		equal(t, shown(t, c, history.ExportOptions{Last: 1}), "b")
		equal(t, w.turnReads < most, true)
	}
	say(c, summaryFrom(200, "so far"))
	replace(c, 200, canonical.User("x"))
	equal(t, shown(t, c, history.ExportOptions{}), "so far x")
}

func TestRedactingABorrowedSummaryErasesTheDigest(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, append(chatOf("a", "b", "c"), summaryFrom(3, "PIN 4711"))...)
	replace(c, 3, canonical.User("x"))
	seq := must(c.AppendResponse(background, export(t, c, provider.OpenAIChat, history.ExportOptions{}), answer("y"))).Seq
	must(c.Redact(background, history.RedactOptions{Text: "4711"}))
	equal(t, must(c.Turn(background, seq)).Request.Digest, 1)
}
