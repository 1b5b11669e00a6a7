package replay_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/replay"
)

func TestStepsRepeatWhatWasSent(t *testing.T) {
	ctx := t.Context()
	chat := storeTrip(t, newHistory(), "a")
	clock := canonical.Tool{Name: "clock"}
	exchanges := []struct {
		format provider.Format
		opts   history.ExportOptions
		answer string
	}{
		{provider.OpenAIChat, history.ExportOptions{Model: "m", Last: 3, Stream: true, Set: map[string]json.RawMessage{"temperature": []byte("0.50")}}, chatAnswer("One")},
		{provider.Anthropic, history.ExportOptions{Model: "c", System: "Other", Tools: []canonical.Tool{clock}, ToolChoice: provider.ChooseNone, Budget: 120},
			`{"type":"message","role":"assistant","content":[{"type":"text","text":"Two"}],"stop_reason":"end_turn"}`},
		{provider.Gemini, history.ExportOptions{Model: "g", IDs: provider.NoIDs, MaxTokens: 9, Tools: []canonical.Tool{}},
			`{"candidates":[{"content":{"role":"model","parts":[{"text":"Three"}]},"finishReason":"STOP"}]}`},
	}
	var sent []string
	for _, x := range exchanges {
		must(chat.Append(ctx, canonical.User("<b>&\u2028 é")))
		req := must(chat.Export(ctx, x.format, x.opts))
		must(chat.AppendResponse(ctx, req, strings.NewReader(x.answer)))
		sent = append(sent, string(req.Body))
	}

	all := steps(t, chat, replay.StepOptions{})
	equal(t, "steps", len(all), 6)
	for i, s := range all[3:] {
		equal(t, "request", string(s.Request), sent[i])
		equal(t, "answer", s.Answer.Text(), []string{"One", "Two", "Three"}[i])
		equal(t, "tools", s.Tools, [][]canonical.Tool{{weather}, {clock}, nil}[i])
		equal(t, "model", s.Model, exchanges[i].opts.Model)

		var line bytes.Buffer
		equal(t, "bytes written", must(s.WriteTo(&line)), int64(len(line.String())))
		equal(t, "line ends", strings.Count(line.String(), "\n"), 1)
		var read replay.Step
		ok(t, json.Unmarshal(line.Bytes(), &read))
		equal(t, "request in the line", string(read.Request), sent[i])
		equal(t, "answer in the line", read.Answer, s.Answer)
	}
}

func TestStepsForAnyProvider(t *testing.T) {
	chat := storeTrip(t, newHistory(), "a")
	must(chat.AppendWith(t.Context(), history.AppendOptions{Parent: 7}, canonical.Assistant("Welcome.")))
	for _, f := range provider.Formats() {
		var turns []int
		for _, s := range steps(t, chat, replay.StepOptions{Format: f, Model: "other"}) {
			turns = append(turns, s.Seq)
			equal(t, string(f)+" findings", len(must(provider.Lint(f, s.Request))), 0)
			equal(t, "model", s.Model, "other")
			equal(t, "the request holds its answer", strings.Contains(string(s.Request), s.Answer.Text()), false)
		}
		equal(t, string(f), turns, []int{3, 6, 9})
	}
}

func TestImportedStepsKeepTheirIDs(t *testing.T) {
	const request = `{"model":"m","seed":1,"messages":[{"role":"user","content":"Hi"},` +
		`{"role":"assistant","content":null,"tool_calls":[{"id":"raw7","type":"function","function":{"name":"f","arguments":"{ }"}}]},` +
		`{"role":"tool","tool_call_id":"raw7","content":"ok"}`
	h := newHistory()
	c := must(provider.Decode(provider.OpenAIChat, []byte(request+`,{"role":"assistant","content":"Done"}]}`)))
	chat := h.Conversation(must(h.Import(t.Context(), c, history.ImportOptions{})).ID)
	equal(t, "request", string(steps(t, chat, replay.StepOptions{})[1].Request), request+"]}")
	contains(t, string(steps(t, chat, replay.StepOptions{Format: provider.Anthropic})[1].Request), `"toolu_`)
}

func TestStepsOfOddConversations(t *testing.T) {
	h := newHistory()
	must(h.Conversation("greeting").Append(t.Context(), canonical.Assistant("Hello \xff")))
	var line bytes.Buffer
	must(steps(t, h.Conversation("greeting"), replay.StepOptions{})[0].WriteTo(&line))
	contains(t, strings.ToValidUTF8(line.String(), "!"), `"tools":[]`, "Hello \uFFFD")

	var errs []error
	for _, err := range replay.Steps(t.Context(), h.Conversation("nope"), replay.StepOptions{}) {
		errs = append(errs, err)
	}
	if len(errs) != 1 || !errors.Is(errs[0], history.ErrNotFound) {
		t.Errorf("errors = %v", errs)
	}
}
