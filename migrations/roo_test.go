package migrations_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

func rooList(messages ...string) string { return "[" + strings.Join(messages, ",") + "]" }

// rooMessage takes content as JSON, and further fields.
func rooMessage(role, content string, fields ...string) string {
	return `{"role":"` + role + `","content":` + content + "," + strings.Join(append(fields, `"ts":1770000000000`), ",") + "}"
}

// rooChat has a message for each letter: the user's for a small one, and an answer for a capital.
func rooChat(letters string, fields ...string) string {
	var messages []string
	for _, letter := range strings.Split(letters, "") {
		role := "user"
		if letter == strings.ToUpper(letter) {
			role = "assistant"
		}
		messages = append(messages, rooMessage(role, `"`+letter+`"`, fields...))
	}
	return strings.Join(messages, ",")
}

const (
	rooCall   = `{"type":"tool_use","id":"c","name":"f","input":{}}`
	rooHidden = `"truncationParent":"t"`
)

var (
	rooTask     = rooMessage("user", `[{"type":"text","text":"<environment_details>"}]`)
	rooSummary  = rooMessage("assistant", `"S"`, `"isSummary":true,"condenseId":"s"`)
	rooMarker   = rooMessage("user", `"cut"`, `"isTruncationMarker":true,"truncationId":"t"`)
	rooFreshOne = rooMessage("user", `"S"`, `"isSummary":true,"condenseId":"s"`)
)

func TestRoo(t *testing.T) {
	checkCases(t, []readCase{{
		name: "a summary that starts afresh", text: rooList(rooChat("aAb", `"condenseParent":"s"`), rooFreshOne, rooChat("B")),
		want: []string{"[summary: S | a: B | +3]"},
	}, {
		name: "a summary that follows the task", text: rooList(rooChat("a"), rooChat("Ab", `"condenseParent":"s"`), rooSummary, rooChat("cCdD")),
		want: []string{"[u: a | a: S | u: c | a: C | u: d | a: D | +5]"},
	}, {
		name: "the oldest summary has no id", text: rooList(rooChat("aAb"), rooMessage("assistant", `"S"`, `"isSummary":true`)),
		want: []string{"[u: a | a: S | +2]"},
	}, {
		name: "a truncation", text: rooList(rooChat("a"), rooChat("Ab", rooHidden), rooMarker, rooChat("B")),
		want: []string{"[u: a | u: cut | a: B | +3]"},
	}, {
		name: "a marker before what it hides", text: rooList(rooChat("a"), rooMarker, rooChat("Ab", rooHidden), rooChat("B")),
		want: []string{"[u: a | u: cut | a: B | +3]"},
	}, {
		name: "a truncation that hides a summary", text: rooList(rooChat("a"), strings.Replace(rooFreshOne, "{", "{"+rooHidden+",", 1), rooMarker),
		want: []string{"[summary: cut | +2]"},
	}, {
		name: "a rewind has removed the summary and the marker", text: rooList(rooChat("a", `"condenseParent":"s"`), rooChat("A", rooHidden)),
		want: []string{"[u: a | a: A]"},
	}, {
		name: "a truncation with a gap", text: rooList(rooChat("a"), rooChat("A", rooHidden), rooChat("b"), rooMarker),
		failures: []string{"f: line 1: message 2: a truncation hides it"},
	}, {
		name: "reasoning as an entry, a block and details",
		text: rooList(rooTask, `{"type":"reasoning","encrypted_content":"X","summary":[{"type":"summary_text","text":"x"}],"ts":1}`, rooChat("A"),
			rooMessage("assistant", `[{"type":"reasoning","text":"y","summary":[]},{"type":"text","text":"B"}]`),
			rooMessage("assistant", `"C"`, `"reasoning_details":[{"type":"reasoning.text","text":"z"}]`), `{"type":"reasoning","encrypted_content":"X","ts":1}`),
		want: []string{"[u: <environment_details> | a: ~x A | a: ~y B | a: ~z C | a: ~]"},
	}, {
		name: "an unknown block", text: rooList(rooTask, rooMessage("assistant", `[{"type":"new","text":"x"}]`)),
		failures: []string{`f: line 1: message 2: a part of the unknown type "new"`},
	}, {
		name: "calls of another format", text: rooList(rooTask, rooMessage("assistant", `""`, `"tool_calls":[{"id":"c"}]`)),
		failures: []string{`f: line 1: message 2: "tool_calls" holds a call`},
	}})
}

func TestRooMarks(t *testing.T) {
	for name, c := range map[string]struct{ text, source string }{
		"Anthropic's blocks with a time": {rooList(rooMessage("assistant", rooList(rooCall))), "roo"},
		"tools in text":                  {rooList(rooTask), "roo"},
		"Cline with no time":             {`[{"role":"assistant","content":"A","modelInfo":{"modelId":"m","providerId":"p"}}]`, "roo"},
		"Chat Completions with a time":   {rooList(rooMessage("user", `[{"type":"text","text":"a"}]`), rooChat("A")), "openai-chat"},
		"a request that Cline sends":     {`[{"role":"assistant","content":[{"type":"text","text":"<environment_details>"},` + rooCall + `]}]`, "anthropic"},
	} {
		t.Run(name, func(t *testing.T) { same(t, c.source, only(t, c.text).Source) })
	}

	row := only(t, rooMessage("assistant", rooList(rooCall), `"chat_id":"c","id":"m1","created_at":"2026-02-03"`))
	same(t, "m1", row.Turns[0].Key)
}

func TestRooFieldsAreNeverSent(t *testing.T) {
	c := only(t, rooList(rooChat("a", `"own":"GONE"`),
		rooMessage("assistant", `[{"type":"tool_use","id":"c","name":"f","input":{},"call_id":"GONE","reasoning_details":["GONE"]}]`,
			`"id":"GONE","modelInfo":{"modelId":"claude-sonnet-4-5","providerId":"anthropic","mode":"GONE"}`,
			`"metrics":{"tokens":{"prompt":2,"completion":3,"cached":7},"cost":0.5}`),
		rooMessage("user", `[{"type":"tool_result","tool_use_id":"c","call_id":"GONE","content":[{"type":"text","text":"r","own":"GONE"}]}]`)))
	answer := c.Turns[1]
	same(t, time.UnixMilli(1770000000000).UTC(), answer.Time)
	same(t, canonical.Usage{Input: 9, Output: 3, CacheRead: 7}, answer.Usage)
	same(t, map[string]string{"cost": "0.5", "mode": "GONE"}, answer.Metadata)
	same(t, "GONE", answer.Billing.ResponseID)

	compatible := rooMessage("assistant", `"A"`, `"modelInfo":{"modelId":"m","providerId":"openai"},"metrics":{"tokens":{"prompt":9,"cached":7}}`)
	same(t, canonical.Usage{Input: 9, CacheRead: 7}, only(t, rooList(compatible)).Turns[0].Usage)

	h := newHistory()
	c.ID = "c"
	store(t, h, c)
	if body := export(t, h, c.ID, provider.Anthropic); strings.Contains(body, "GONE") || strings.Contains(body, `"ts"`) {
		t.Error(body)
	}
}

func TestRooSignaturesGoBackToTheirMaker(t *testing.T) {
	const thinking = `{"type":"thinking","thinking":"x","signature":"U0lH"},` + rooCall
	cline := func(name, model string) string {
		return `"modelInfo":{"providerId":"` + name + `","modelId":"` + model + `"}`
	}
	for name, c := range map[string]struct {
		blocks, fields string
		format         provider.Format
	}{
		"thinking":             {thinking, `"id":"1"`, provider.Anthropic},
		"encrypted reasoning":  {`{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"U0lH"},` + rooCall, `"id":"1"`, provider.OpenAIResponses},
		"a signature's block":  {rooCall + `,{"type":"thoughtSignature","thoughtSignature":"U0lH"}`, `"id":"1"`, provider.Gemini},
		"Cline's signed call":  {`{"type":"tool_use","id":"c","name":"f","input":{},"signature":"U0lH"}`, cline("gemini", "gemini-2.5-pro"), provider.Gemini},
		"Cline with a gateway": {thinking, cline("openrouter", "google/gemini-2.5-pro"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			checkSignatureGoesTo(t, rooList(rooTask, rooMessage("assistant", rooList(c.blocks), c.fields)), c.format, "U0lH")
		})
	}
}

func TestRooMigratesAgain(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		added         int
	}{
		"stored as a plain list": {`[{"role":"user","content":"a"},{"role":"assistant","content":[` + rooCall + `]}]`, rooList(rooChat("a"), rooMessage("assistant", rooList(rooCall))), 0},
		"a fresh start since":    {rooList(rooTask, rooChat("A")), rooList(rooTask, rooChat("A"), rooFreshOne), 1},
		"a summary since":        {rooList(rooTask, rooChat("AbcC")), rooList(rooTask, rooChat("Ab"), rooSummary, rooChat("cCd")), 5},
		"a truncation since":     {rooList(rooTask, rooChat("AbBc")), rooList(rooTask, rooChat("Ab", rooHidden), rooMarker, rooChat("Bc")), 3},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHistory()
			path := filepath.Join(t.TempDir(), "api_conversation_history.json")
			_, first := migrate(t, h, write(t, path, c.before))
			_, second := migrate(t, h, write(t, path, c.after))
			same(t, first[0].ID, second[0].ID)
			same(t, c.added, added(second))
		})
	}
}

func TestClineResultsInText(t *testing.T) {
	const other = `{"type":"tool_use","id":"d","name":"g","input":{}}`
	text := func(s string) string { return `{"type":"text","text":"` + s + `"}` }
	chat := func(answer string, reply ...string) string {
		return rooList(rooTask, rooMessage("assistant", "["+answer+"]"), rooMessage("user", rooList(reply...)))
	}
	const start = "[u: <environment_details> | a: "
	checkCases(t, []readCase{{
		name: "in order, whatever their labels", text: chat(rooCall+","+other, text(`[x for 'a\nb'] Result:\nr`), text(`[y] Result:\ns`), text("b")),
		want: []string{start + "f#c({}) g#d({}) | u: #c=[x for 'a\nb'] Result:\nr #d=[y] Result:\ns b]"},
	}, {
		name: "beside a tool_result", text: chat(rooCall+","+other, `{"type":"tool_result","tool_use_id":"c","content":"r"}`, text(`[g] Result:\ns`)),
		want: []string{start + "f#c({}) g#d({}) | u: #c=r #d=[g] Result:\ns]"},
	}, {
		name: "a label in a block of its own", text: chat(rooCall, text("[f] Result:"), text("r"), text("b")),
		want: []string{start + "f#c({}) | u: #c=[f] Result:\nr b]"},
	}, {
		name: "of a tool that was written as XML", text: chat(text("<f/>"), text(`[f] Result:\nr`)),
		want: []string{start + "<f/> | u: [f] Result:\nr]"},
	}, {
		name: "other text", text: chat(rooCall, text("[TASK RESUMPTION] b")),
		want: []string{start + "f#c({}) | u: [TASK RESUMPTION] b]"},
	}})
}
