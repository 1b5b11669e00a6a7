package migrations_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
)

func opencodeExport(info string, messages ...string) string {
	return `{"info":{"id":"ses_1"` + info + `},"messages":[` + strings.Join(messages, ",") + `]}`
}

func opencodeSays(id, role, info string, parts ...string) string {
	return fmt.Sprintf(`{"info":{"id":%q,"role":%q%s},"parts":[%s]}`, id, role, info, strings.Join(parts, ","))
}

func opencodeText(text string) string {
	return fmt.Sprintf(`{"id":"p%s","type":"text","text":%q}`, text, text)
}

func opencodeTool(id, state string) string {
	return fmt.Sprintf(`{"type":"tool","callID":%q,"tool":"f","state":{"input":{},%s}}`, id, state)
}

func TestOpencode(t *testing.T) {
	const aborted = `,"error":{"name":"MessageAbortedError"}`
	const summary = `,"summary":true,"finish":"stop"`
	ask := opencodeSays("1", "user", "", opencodeText("a"))
	answer := opencodeSays("2", "assistant", "", opencodeText("A"), opencodeText("B"))
	again := opencodeSays("3", "user", "", opencodeText("b"))
	checkCases(t, []readCase{{
		name: "each state of a call",
		text: opencodeExport("", ask, opencodeSays("2", "assistant", "", `{"type":"step-start"}`,
			opencodeTool("c", `"status":"completed","output":"r","time":{"compacted":1}`), opencodeTool("d", `"status":"error","error":"no"`),
			opencodeTool("e", `"status":"error","metadata":{"interrupted":true,"output":"so far"}`), opencodeTool("g", `"status":"running"`),
			`{"type":"step-finish"}`, `{"type":"patch"}`, `{"type":"step-start"}`, opencodeText("A"))),
		want: []string{"ses_1 [u: a | a: f#c({}) f#d({}) f#e({}) f#g({}) | t: #c=r | t: #d!no | t: #e=so far | a: A]"},
	}, {
		name: "the user's parts",
		text: opencodeExport("", opencodeSays("1", "user", "", `{"type":"text","text":"x","ignored":true}`, `{"type":"agent","name":"plan"}`,
			`{"type":"file","mime":"text/plain","url":"file:///a"}`, `{"type":"file","mime":"image/png","url":"data:image/png;base64,AA=="}`,
			`{"type":"subtask","agent":"plan","prompt":"p"}`)),
		want: []string{"ses_1 [u: <image/png> [The user gave a task to the agent plan]\np]"},
	}, {
		name: "of failed answers, only one that was stopped after its reasoning is sent",
		text: opencodeExport("", ask, opencodeSays("2", "assistant", `,"error":{"name":"APIError"}`, opencodeText("X")),
			opencodeSays("3", "assistant", aborted, `{"type":"reasoning","text":"t"}`), opencodeSays("4", "assistant", aborted, opencodeText("A"))),
		want: []string{"ses_1 [u: a | a: A | +2]"},
	}, {
		name: "a compaction keeps its tail",
		text: opencodeExport("", ask, answer, again, opencodeSays("4", "user", "", `{"type":"compaction","tail_start_id":"3"}`),
			opencodeSays("5", "assistant", summary, opencodeText("S"))),
		want: []string{"ses_1 [summary: S | u: b | +2]"},
	}, {
		name: "a compaction that failed",
		text: opencodeExport("", ask, opencodeSays("4", "user", "", `{"type":"compaction"}`), opencodeSays("5", "assistant", summary+aborted, opencodeText("S"))),
		want: []string{"ses_1 [u: a | +1]"},
	}, {
		name: "a revert", text: opencodeExport(`,"revert":{"messageID":"3"}`, ask, answer, again), want: []string{"ses_1 [u: a | a: A B | +1]"},
	}, {
		name: "a revert inside a message", text: opencodeExport(`,"revert":{"messageID":"2","partID":"pB"}`, ask, answer, again),
		want: []string{"ses_1 [u: a | a: A | +2]"},
	}, {
		name: "a revert of everything", text: opencodeExport(`,"revert":{"messageID":"1"}`, ask, answer),
		warnings: []string{"f: line 1: the session is skipped"}, failures: []string{"f: there are no messages"},
	}, {
		name: "an unknown part with content", text: opencodeExport("", opencodeSays("1", "user", "", `{"type":"note","text":"x"}`)),
		failures: []string{`f: line 1: conversation "ses_1": message 1: part 1: a part of the unknown type "note"`},
	}})
}

func TestOpencodeLabels(t *testing.T) {
	c := only(t, opencodeExport(`,"title":"T","parentID":"ses_0","directory":"/srv"`,
		opencodeSays("1", "user", "", `{"type":"text","text":"a","synthetic":true}`),
		opencodeSays("2", "assistant", `,"providerID":"gateway","modelID":"claude-x","finish":"stop"`,
			`{"type":"reasoning","text":"t","metadata":{"anthropic":{"signature":"S"}}}`, opencodeText("A"))))
	same(t, canonical.Labels{Title: "T", Metadata: map[string]string{"cwd": "/srv", "tool": "opencode"}}, c.Labels)
	same(t, "ses_0", c.Parent)
	same(t, true, c.SubAgent)
	same(t, "true", c.Turns[0].Metadata["injected"])
	answer := c.Turns[1]
	same(t, canonical.Origin{Format: "anthropic", Provider: "gateway", Model: "claude-x"}, answer.Origin)
	same(t, []string{"2", "stop", "S"}, []string{answer.Key, answer.Stop, answer.Blocks[0].Signature})
}

func TestOpencodeCountsReasoningOnce(t *testing.T) {
	for _, counts := range []string{`"output":12,"total":130`, `"output":20,"total":130`, `"output":20`} {
		finish := `{"type":"step-finish","tokens":{"input":5,"reasoning":8,"cache":{"read":100,"write":5},` + counts + `}}`
		c := only(t, opencodeExport("", opencodeSays("2", "assistant", "", opencodeText("A"), finish)))
		same(t, canonical.Usage{Input: 110, Output: 20, Reasoning: 8, CacheRead: 100, CacheWrite: 5}, c.Turns[0].Usage)
	}
}

func TestOpencodeCountsAPartlyRevertedAnswerOnce(t *testing.T) {
	answer := opencodeSays("2", "assistant", `,"tokens":{"input":100,"output":10}`, opencodeText("A"), opencodeText("B"))
	c := only(t, opencodeExport(`,"revert":{"messageID":"2","partID":"pB"}`, answer))
	same(t, "ses_1 [a: A | +1]", sketch(c))
	same(t, canonical.Usage{Input: 100, Output: 10}, c.Turns[0].Usage.Add(c.Turns[1].Usage))
}
