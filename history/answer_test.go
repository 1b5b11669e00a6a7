package history_test

import (
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

func plainAnswer(blocks ...canonical.Block) canonical.Turn {
	return canonical.Turn{Role: canonical.RoleAssistant, Blocks: blocks}
}

func TestAnswerOfPlainBlocksKeepsItsSignatures(t *testing.T) {
	thought := canonical.Block{Kind: canonical.KindReasoning, Text: "Hmm.", Signature: "c2lnbmVk"}
	redacted := canonical.Block{Kind: canonical.KindReasoning, Name: "redacted", Signature: "aGlkZGVu"}
	text, call := canonical.Text("Looking."), canonical.Call("raw", "f", "{}")
	signedText, signedCall := text, call
	signedText.Signature, signedCall.Signature = "dGV4dA==", "Y2FsbA=="
	thoughtItem, callItem := thought, call
	thoughtItem.Wire.ItemID, callItem.Wire.ItemID = "rs_1", "fc_1"

	for _, test := range []struct {
		format provider.Format
		model  string
		answer canonical.Turn
		want   []string
	}{
		{provider.Anthropic, "claude-opus-5-5", plainAnswer(thought, redacted, text, call), []string{`"signature":"c2lnbmVk"`, `"data":"aGlkZGVu"`}},
		{provider.Gemini, "gemini-3-pro-preview", plainAnswer(signedText, signedCall), []string{`"Looking.","thoughtSignature":"dGV4dA=="`, `},"thoughtSignature":"Y2FsbA=="`}},
		{provider.OpenAIResponses, "gpt-5", plainAnswer(thoughtItem, callItem), []string{`"encrypted_content":"c2lnbmVk"`, "rs_1", "fc_1"}},
		{provider.OpenAIResponses, "gpt-5", plainAnswer(thoughtItem, text, call), []string{`"encrypted_content":"c2lnbmVk"`, "Looking.", "!rs_1"}},
	} {
		c := inMemory(t).Conversation("c")
		// After a summary, only the request's seal shows what Claude's thinking followed.
		say(c, canonical.User("Long ago."), canonical.Assistant("Yes."), canonical.Summary("We met."), canonical.User("Rain?"))
		req := export(t, c, test.format, history.ExportOptions{Model: test.model, System: "Rules."})
		stored, err := c.AppendAnswer(background, req, test.answer)
		ok(t, err)
		equal(t, stored.Origin, canonical.Origin{Format: string(test.format), Model: test.model})
		equal(t, test.answer.Calls()[0].ID, "")
		say(c, canonical.Result(stored.Calls()[0].ID, "rain"))

		expect(t, export(t, c, test.format, history.ExportOptions{}).Body, append(test.want, "Rules.")...)
		expect(t, export(t, c, provider.OpenAIChat, history.ExportOptions{Model: "gpt-4.1"}).Body, "!Hmm.", "!c2lnbmVk", "!Y2FsbA==")
		equal(t, export(t, c, test.format, history.ExportOptions{Repeat: stored.Seq}).Body, req.Body)
		equal(t, stored.Request.Digest != 0, true)
	}
}

func TestAnswerIsStoredOnceAndOnlyAtItsHead(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.User("Rain?"))
	req := export(t, c, provider.OpenAIChat, history.ExportOptions{Model: "m"})
	for range 2 {
		equal(t, must(c.AppendAnswer(background, req, keyed("k", canonical.Assistant("Yes.")))).Seq, 2)
	}
	late, err := c.AppendAnswer(background, req, canonical.Assistant("No."))
	equal(t, failsAs[*history.ConflictError](t, err).Got.Seq, 2)
	equal(t, late.Text(), "No.")
	equal(t, live(c), "Rain? Yes.")
}

func TestAnswersCallsAreReadAsAResponses(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, canonical.User("Rain?"))
	req := export(t, c, provider.Anthropic, history.ExportOptions{Model: "m", Tools: []canonical.Tool{{Name: "sky.look"}}})
	expect(t, req.Body, "!sky.look")
	sentName := must(provider.DecodeTools(provider.Anthropic, req.Body))[0].Name
	cut := plainAnswer(canonical.Call("raw", sentName, `{"city":"Os`))
	cut.Stop = "length"
	stored := must(c.AppendAnswer(background, req, cut))
	equal(t, stored.Calls()[0].Name, "sky.look")
	equal(t, stored.Partial, true)
	equal(t, len(must(c.Due(background))), 0)
}

func TestAnswerThatIsASummary(t *testing.T) {
	c := inMemory(t).Conversation("c")
	say(c, chatOf("q1", "a1", "q2", "a2", "q3", "a3")...)
	req := export(t, c, provider.OpenAIChat, history.ExportOptions{Model: "m", Summarize: &history.SummaryOptions{}})
	fails(t, errOf(c.AppendAnswer(background, req, calling("a"))), history.ErrNoSummary)
	stored := must(c.AppendAnswer(background, req, keyed("k", canonical.Assistant("So far."))))
	equal(t, stored.Summary, true)
	equal(t, stored.Key, "k")
}

func TestAnswerThatFitsNoRequest(t *testing.T) {
	h := inMemory(t)
	c, other := h.Conversation("c"), h.Conversation("other")
	say(c, canonical.User("Rain?"))
	say(other, canonical.User("Rain?"))
	req := export(t, c, provider.OpenAIChat, history.ExportOptions{Model: "m"})
	yes := canonical.Assistant("Yes.")
	foreign := yes
	foreign.Origin.Format = string(provider.Gemini)

	fails(t, errOf(c.AppendAnswer(background, nil, yes)), history.ErrInvalid)
	fails(t, errOf(other.AppendAnswer(background, req, yes)), history.ErrInvalid)
	fails(t, errOf(c.AppendAnswer(background, req, canonical.User("Yes."))), history.ErrInvalid)
	fails(t, errOf(c.AppendAnswer(background, req, foreign)), history.ErrInvalid)
	equal(t, live(c), "Rain?")
}
