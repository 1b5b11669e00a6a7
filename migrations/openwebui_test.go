package migrations_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

func openWebUIChat(current string, messages ...string) string {
	const shape = `{"id":"","title":"T","models":["m"],"params":{"system":"Be brief.","seed":1},"history":{"currentId":%q,"messages":{%s}},"messages":[{"role":"user","content":"copy"}]}`
	return fmt.Sprintf(shape, current, strings.Join(messages, ","))
}

func openWebUIExport(chat string) string {
	return `[{"id":"c","user_id":"me","meta":{"tags":["x","y"]},"chat":` + chat + `}]`
}

const openWebUIAsk = `"1":{"parentId":null,"childrenIds":["2"],"role":"user","content":"a"}`

func openWebUIAnswer(rest string) string {
	return openWebUIExport(openWebUIChat("2", openWebUIAsk, `"2":{"parentId":"1","role":"assistant","model":"m",`+rest+`}`))
}

func TestOpenWebUI(t *testing.T) {
	chat := openWebUIChat("2", `"3":{"parentId":"1","role":"assistant","content":"B"}`, `"2":{"parentId":"1","role":"assistant","content":"A"}`, openWebUIAsk)
	const turns = "[u: a | a: A | +1]"
	checkCases(t, []readCase{
		{name: "a list", text: openWebUIExport(chat), want: []string{"c " + turns}},
		{name: "one chat", text: `{"id":"c","chat":` + chat + `}`, want: []string{"c " + turns}},
		{name: "a bare chat", text: chat, want: []string{turns}},
		{name: "a bare clone has its original's id", text: strings.Replace(chat, `"id":""`, `"id":"o","originalChatId":"o"`, 1), want: []string{turns}},
		{name: "a row", text: fmt.Sprintf(`[{"id":"c","user_id":"me","archived":0,"chat":%q}]`, chat), want: []string{"c " + turns}},
		{name: "no tree", text: openWebUIExport(`{"models":["m"],"messages":[{"role":"user","content":"a"},{"role":"assistant","content":"A"}]}`), want: []string{"c [u: a | a: A]"}},
		{name: "an answer that only its parent links", text: openWebUIChat("2", openWebUIAsk, `"2":{"model":"m","content":"A"}`, `"3":{"followUps":[]}`), want: []string{"[u: a | a: A]"}},
		{name: "a failed answer", text: openWebUIAnswer(`"content":"","error":{"content":"E"}`), want: []string{"c [u: a]"}},
		{name: "an empty answer with text for display", text: openWebUIAnswer(`"content":"","statusHistory":[{"name":"f","input":"x"}],"sources":[{"content":"x"}]`), want: []string{"c [u: a]"}},
		{name: "a copy in an unknown member", text: openWebUIAnswer(`"content":"A","pieces":[{"text":"A"}]`), want: []string{"c [u: a | a: A]"}},
		{name: "Qwen Chat", text: openWebUIAnswer(`"content":"","content_list":[{"content":"A"}]`), failures: []string{`f: line 1: conversation "c": message "2": this looks like an export of Qwen Chat, for which there is no reader: the unknown member "content_list"`}},
		{name: "a call in an unknown member", text: openWebUIAnswer(`"content":"A","tool_calls":[{"id":"k"}]`), failures: []string{`f: line 1: conversation "c": message "2": the unknown member "tool_calls"`}},
		{name: "no role", text: openWebUIChat("1", `"1":{"content":"a"}`), failures: []string{`f: line 1: message "1": unknown role ""`}},
		{name: "an unknown item", text: openWebUIAnswer(`"output":[{"type":"new","content":"A"}]`), failures: []string{`f: line 1: conversation "c": message "2": a part of the unknown type "new"`}},
		{name: "damaged calls", text: openWebUIAnswer(`"content":"<details type=\"tool_calls\" content=\"[{\"></details>"`), failures: []string{`f: line 1: conversation "c": message "2": its tool calls`}},
		{
			name: "files",
			text: openWebUIChat("1", `"1":{"role":"user","content":[{"type":"text","text":"a"}],"files":[{"type":"image","url":"data:image/png;base64,AA=="},{"type":"file","name":"n","file":{"data":{"content":"x"}}},{"type":"image","name":"p.png","url":"/api/v1/files/1/content"}]}`),
			want: []string{"[u: a <image/png> <text/plain> [Attachment not in the export: p.png]]"},
		},
	})
}

func TestOpenWebUIOutput(t *testing.T) {
	var cases []readCase
	for _, c := range []struct{ name, items, want string }{
		{"none", ``, "a: copy"},
		{"reasoning", `{"type":"reasoning","summary":null,"content":[{"type":"output_text","text":"t"}]},{"type":"message","content":[{"type":"output_text","text":"A"}]}`, "a: ~t A"},
		{"calls", `{"type":"function_call","call_id":"k","name":"f","arguments":"{}"},{"type":"function_call_output","call_id":"k","status":"failed","output":[{"type":"input_text","text":"r"}]}`, "a: f#k({}) | t: #k!r"},
		{"code", `{"type":"open_webui:code_interpreter","lang":"python","code":"x","output":{"stdout":"o","result":2}}`, `a: code_interpreter#({"lang":"python","code":"x"}) | t: #=o` + "\n2"},
		{"HTML from a plug-in", `{"type":"message","content":[{"type":"output_text","text":"<details type=\"reasoning\">t</details>A"}]}`, "a: ~t A"},
		{"a provider's tool", `{"type":"web_search_call","id":"ws_1","status":"completed","action":{"type":"search","query":"q"}}`, "a: <web_search_call>"},
	} {
		cases = append(cases, readCase{name: c.name, text: openWebUIAnswer(`"content":"copy","output":[` + c.items + `]`), want: []string{"c [u: a | " + c.want + "]"}})
	}
	checkCases(t, cases)
}

func TestOpenWebUIDetails(t *testing.T) {
	const thought = "<details type=\"reasoning\" done=\"true\">\n<summary>Thought</summary>\n"
	const called = `<details type="tool_calls" done="true" id="k" name="f" arguments="&quot;{\&quot;n\&quot;:1}&quot;"`
	var cases []readCase
	for _, c := range []struct{ name, html, want string }{
		{"escaped reasoning", thought + "&gt; t &lt; u\n&gt; v\n</details>\nA", "a: ~t < u\nv A"},
		{"reasoning that quotes the end tag", thought + "> t &lt; </details>\n> v\n</details>\nA", "a: ~t &lt; </details>\nv A"},
		{"reasoning that was cut off", thought + "> t", "a: ~t"},
		{"a result in an attribute", called + ` result="&quot;r&quot;"><summary>Done</summary></details>A`, `a: f#k({"n":1}) | t: #k=r | a: A`},
		{"a result in the body", called + ">\n<summary>Done</summary>\n&quot;r&quot;\n</details>", `a: f#k({"n":1}) | t: #k=r`},
		{"no result", `<details type="tool_calls" done="false" id="k" name="f"><summary>Executing</summary></details>`, `a: f#k({})`},
		{"lists of calls and results", strings.ReplaceAll(`<details type="tool_calls" done="true" content="[{'id':'k','function':{'name':'f','arguments':'{}'}}]" results="[{'tool_call_id':'k','content':'r'}]">> f: r</details>`, "'", "&quot;"), "a: f#k({}) | t: #k=r"},
		{"code", "<details type=\"code_interpreter\" done=\"true\" output=\"{&quot;stdout&quot;:&quot;o&quot;}\">\n<summary>Analyzed</summary>\n```python\nx\n```\n</details>", `a: code_interpreter#({"lang":"python","code":"x"}) | t: #=o`},
		{"the model's own HTML", "<details><summary>s</summary>x</details>\n", "a: <details><summary>s</summary>x</details>\n"},
		{"a quoted tag", "`<details type=\"reasoning\">` and\n```\n" + thought + "</details>\n```", "a: `<details type=\"reasoning\">` and\n```\n" + thought + "</details>\n```"},
	} {
		cases = append(cases, readCase{name: c.name, text: openWebUIAnswer(fmt.Sprintf(`"content":%q`, c.html)), want: []string{"c [u: a | " + c.want + "]"}})
	}
	checkCases(t, cases)
}

func TestOpenWebUIUsage(t *testing.T) {
	for fields, want := range map[string]canonical.Usage{
		`"usage":{"prompt_tokens":9,"completion_tokens":4,"prompt_tokens_details":{"cached_tokens":5},"completion_tokens_details":{"reasoning_tokens":2}}`: {Input: 9, Output: 4, CacheRead: 5, Reasoning: 2},
		`"usage":{"input_tokens":1,"output_tokens":4,"cache_read_input_tokens":5,"cache_creation_input_tokens":3}`:                                         {Input: 9, Output: 4, CacheRead: 5, CacheWrite: 3},
		`"usage":{"input_tokens":7,"output_tokens":4,"total_tokens":11,"cache_read_input_tokens":2}`:                                                       {Input: 9, Output: 4, CacheRead: 2},
		`"usage":{"prompt_n":9,"predicted_n":4}`:        {Input: 9, Output: 4},
		`"info":{"prompt_eval_count":9,"eval_count":4}`: {Input: 9, Output: 4},
	} {
		same(t, want, only(t, openWebUIAnswer(`"content":"A",`+fields)).Turns[1].Usage)
	}
}

func TestOpenWebUIKeepsDetails(t *testing.T) {
	c := only(t, openWebUIAnswer(`"content":"A","done":false,"annotation":{"rating":1}`))
	same(t, canonical.Labels{Title: "T", Metadata: map[string]string{"user_id": "me", "tags": "x,y", "params": `{"seed":1}`}}, c.Labels)
	same(t, map[string]string{"annotation": `{"rating":1}`}, c.Turns[1].Metadata)
	same(t, true, c.Turns[1].Partial)
	h := newHistory()
	store(t, h, c)
	same(t, `{"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"a"},{"role":"assistant","content":"A"}]}`, export(t, h, "c", provider.OpenAIChat))
}

func TestOpenWebUIReasoningReturnsToItsProvider(t *testing.T) {
	for home, item := range map[provider.Format]string{
		provider.OpenAIResponses: `{"type":"reasoning","id":"rs_1","duration":2,"summary":[],"encrypted_content":"SIGNED"}`,
		provider.OpenAIChat:      `{"type":"reasoning","content":[{"text":"t"}],"reasoning_details":[{"type":"reasoning.text","text":"t","signature":"SIGNED"}]}`,
	} {
		h := newHistory()
		store(t, h, only(t, openWebUIAnswer(`"output":[`+item+`,{"type":"message","content":[{"type":"output_text","text":"A"}]}]`)))
		for _, target := range provider.Formats() {
			body := export(t, h, "c", target)
			if strings.Contains(body, "SIGNED") != (target == home) || strings.Contains(body, "duration") {
				t.Errorf("from %s to %s: %s", home, target, body)
			}
		}
	}
}

func TestOpenWebUICompaction(t *testing.T) {
	const calls = `{"type":"function_call","call_id":"j","name":"f"},{"type":"function_call_output","call_id":"j","output":"q"},{"type":"function_call","call_id":"k","name":"f"},{"type":"function_call_output","call_id":"k","output":"r"}`
	checkCases(t, []readCase{{
		name: "on a message", text: openWebUIAnswer(`"content":"A","contextSummary":"S"`), want: []string{"c [summary: S | a: A | +1]"},
	}, {
		name: "in a tool loop", text: openWebUIAnswer(`"output":[` + calls + `,{"type":"open_webui:context_compaction","call_id":"k","summary":"S"}]`),
		want: []string{"c [summary: S | a: f#k({}) | t: #k=r | +3]"},
	}, {
		name: "off the live branch", text: openWebUIChat("1", openWebUIAsk, `"2":{"parentId":"1","role":"assistant","content":"A","contextSummary":"S"}`),
		want: []string{"[u: a | +1]"},
	}})
}

func TestOpenWebUIKeepsAFailedAnswer(t *testing.T) {
	c := only(t, openWebUIAnswer(`"content":"","error":{"content":"E"},"usage":{"prompt_tokens":9}`))
	same(t, `[{"id":"2","parentId":"1","model":"m","error":{"content":"E"},"usage":{"prompt_tokens":9}}]`, c.Metadata["failed_answers"])
}

func TestOpenWebUIKeepsTheChatsFiles(t *testing.T) {
	withFiles := func(files string, messages ...string) string {
		return strings.Replace(openWebUIChat("1", messages...), `"models"`, `"files":[`+files+`],"models"`, 1)
	}
	const small = `{"id":"f","file":{"data":{"content":"x"}}}`
	large := strings.Replace(small, "x", strings.Repeat("x", 2<<20), 1)
	same(t, "["+small+"]", only(t, withFiles(small, openWebUIAsk)).Metadata["files"])
	same(t, "", only(t, withFiles(small, `"1":{"role":"user","files":[`+small+`]}`)).Metadata["files"])

	c := only(t, withFiles(large, openWebUIAsk))
	same(t, len(large)+2, len(c.Turns[0].Metadata["files"]))
	store(t, newHistory(), c)
	same(t, 0, len(read(withFiles(large, `"1":{"role":"user"}`), "").conversations))
}
