package migrations_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

const (
	aiSDKAsk  = `{"id":"u","role":"user","parts":[{"type":"text","text":"a"}]}`
	aiSDKText = `{"type":"text","text":"A"}`
	aiSDKStep = `{"type":"step-start"}`
)

// aiSDKChat is a question, and an answer with the given parts.
func aiSDKChat(parts ...string) string {
	return `[` + aiSDKAsk + `,{"id":"m","role":"assistant","parts":[` + strings.Join(parts, ",") + `]}]`
}

func aiSDKTool(id, state, rest string) string {
	return fmt.Sprintf(`{"type":"tool-f","toolCallId":%q,"state":%q,"input":{}%s}`, id, state, rest)
}

func TestAISDKUIMessages(t *testing.T) {
	done := aiSDKTool("c", "output-available", `,"output":{"n":1}`)
	searched := aiSDKTool("s", "output-available", `,"output":"hit","providerExecuted":true`)
	checkCases(t, []readCase{{
		name: "results follow their whole step",
		text: aiSDKChat(aiSDKStep, `{"type":"reasoning","text":"t"}`, done, aiSDKText, aiSDKTool("d", "output-error", `,"errorText":"no"`), aiSDKStep, aiSDKText),
		want: []string{`[u: a | a: ~t f#c({}) A f#d({}) | t: #c={"n":1} | t: #d!no | a: A]`},
	}, {
		name: "a dynamic tool, and one named result",
		text: aiSDKChat(`{"type":"dynamic-tool","toolName":"g","toolCallId":"c","state":"output-error","rawInput":"{x","errorText":"bad"}`,
			`{"type":"tool-result","toolCallId":"d","state":"output-available","input":{},"output":"r"}`),
		want: []string{"[u: a | a: g#c({x) result#d({}) | t: #c!bad | t: #d=r]"},
	}, {
		name: "approvals",
		text: aiSDKChat(aiSDKTool("c", "approval-requested", ""), aiSDKTool("d", "approval-responded", `,"approval":{"approved":true}`),
			aiSDKTool("e", "approval-responded", `,"approval":{"approved":false}`), aiSDKTool("g", "output-denied", `,"approval":{"reason":"no"}`)),
		want: []string{"[u: a | a: f#c({}) f#d({}) f#e({}) f#g({}) | t: #e!The call was denied. | t: #g!no]"},
	}, {
		name: "a call that was cut off", text: aiSDKChat(aiSDKText, aiSDKTool("c", "input-streaming", "")), want: []string{"[u: a | a: A]"},
	}, {
		name: "the provider's result comes before the text", text: aiSDKChat(searched, aiSDKText),
		want: []string{"[u: a | a: f#s({}) | t: #s=hit | a: A]"},
	}, {
		name: "but parts no call from its result", text: aiSDKChat(done, searched, aiSDKText),
		want: []string{`[u: a | a: f#c({}) f#s({}) A | t: #c={"n":1} | t: #s=hit]`},
	}, {
		name: "steering", text: aiSDKChat(aiSDKText, `{"type":"steering-message","parts":[{"type":"text","text":"b"}]}`, aiSDKText),
		want: []string{"[u: a | a: A | u: b | a: A]"},
	}, {
		name: "files",
		text: aiSDKChat(`{"type":"file","mediaType":"image/png","url":"data:image/png;base64,AA=="}`, `{"type":"file","mediaType":"image/png","url":"blob:x","filename":"b.png"}`,
			`{"type":"reasoning-file","mediaType":"image/png","url":"data:image/png;base64,AA=="}`),
		want: []string{"[u: a | a: <image/png> [Attachment not in the export: b.png]]"},
	}, {
		name: "Anthropic's compaction", text: aiSDKChat(`{"type":"text","text":"s","providerMetadata":{"anthropic":{"type":"compaction"}}}`, aiSDKText),
		want: []string{"[u: a | a: <compaction> A]"},
	}, {
		name: "wrapped", text: `{"id":"c1","title":"T","messages":` + aiSDKChat(aiSDKText) + `}`, want: []string{"c1 [u: a | a: A]"},
	}, {
		name: "an unknown part with content", text: aiSDKChat(`{"type":"note","text":"x"}`),
		failures: []string{`f: line 1: message 2: part 1: a part of the unknown type "note"`},
	}, {
		name: "an unknown state", text: aiSDKChat(aiSDKTool("c", "paused", "")),
		failures: []string{`f: line 1: message 2: part 1: a call has the unknown state "paused"`},
	}, {
		name: "a text that is elsewhere", text: aiSDKChat(`{"type":"text","content":"x"}`),
		failures: []string{"f: line 1: message 2: part 1: text: want a string"},
	}, {
		name: "a provider's calls among them", from: "ai-sdk", text: `[` + aiSDKAsk + `,{"role":"assistant","tool_calls":[{"id":"c"}]}]`,
		failures: []string{`f: line 1: message 2: "tool_calls" holds a call`},
	}, {
		name: "a provider's reasoning among them", from: "ai-sdk", text: `[` + aiSDKAsk + `,{"role":"assistant","content":"A","reasoning_content":"t"}]`,
		failures: []string{`f: line 1: message 2: it has a field of Chat Completions`},
	}})
}

func TestAISDKVersion4(t *testing.T) {
	call := func(id string, step int) string {
		return fmt.Sprintf(`{"state":"result","step":%d,"toolCallId":%q,"toolName":"f","args":{},"result":"r"}`, step, id)
	}
	part := func(id string, step int) string {
		return `{"type":"tool-invocation","toolInvocation":` + call(id, step) + `}`
	}
	checkCases(t, []readCase{{
		name: "parts win over their copies",
		text: `[{"role":"assistant","content":"AA","reasoning":"t","toolInvocations":[` + call("c", 0) + `],"parts":[{"type":"reasoning","reasoning":"t","details":[]},` +
			aiSDKText + `,` + part("c", 0) + `,` + aiSDKText + `]}]`,
		want: []string{"[a: ~t A f#c({}) | t: #c=r | a: A]"},
	}, {
		name: "before there were parts",
		text: `[{"role":"user","content":"a","experimental_attachments":[{"contentType":"image/png","url":"https://example.com/a"}]},{"role":"data","content":"x"},
			{"role":"assistant","content":"A","toolInvocations":[` + call("c", 0) + `,` + call("d", 0) + `,` + call("e", 1) + `]}]`,
		want: []string{"[u: a <image/png> | a: f#c({}) f#d({}) | t: #c=r | t: #d=r | a: f#e({}) | t: #e=r | a: A]"},
	}, {
		name: "core messages",
		text: `[{"role":"assistant","content":[{"type":"tool-call","toolCallId":"c","toolName":"f","args":{"x":1}}]},
			{"role":"tool","content":[{"type":"tool-result","toolCallId":"c","result":"no","isError":true}]}]`,
		want: []string{`[a: f#c({"x":1}) | t: #c!no]`},
	}})
}

func TestAISDKOutputs(t *testing.T) {
	var cases []readCase
	for _, c := range [][2]string{
		{`{"type":"text","value":"r"}`, "=r"},
		{`{"type":"json","value":{"n":1}}`, `={"n":1}`},
		{`{"type":"error-json","value":[1]}`, "![1]"},
		{`{"type":"execution-denied","reason":"no"}`, "!no"},
		{`{"type":"content","value":[{"type":"text","text":"r"},{"type":"image-data","data":"AA==","mediaType":"image/png"}]}`, "=r"},
		{`{"type":"content","value":[{"type":"file-id","fileId":"file-1"}]}`, "=[Attachment not in the export: file-1]"},
		{`{"type":"tide","n":1}`, `={"type":"tide","n":1}`},
	} {
		text := `[{"role":"tool","content":[{"type":"tool-approval-response","approved":true},{"type":"tool-result","toolCallId":"c","output":` + c[0] + `}]}]`
		cases = append(cases, readCase{name: c[0], text: text, want: []string{"[t: #c" + c[1] + "]"}})
	}
	checkCases(t, cases)
}

func TestAISDKFileData(t *testing.T) {
	for _, data := range []string{
		`"aGk="`, `"data:text/plain;base64,aGk="`, `{"type":"Buffer","data":[104,105]}`, `{"0":104,"1":105}`,
		`{"type":"data","data":"aGk="}`, `{"type":"text","text":"hi"}`, `{"type":"url","url":"data:text/plain;base64,aGk="}`,
	} {
		c := only(t, `[{"role":"user","content":[{"type":"file","mediaType":"text/plain","data":`+data+`}]}]`)
		same(t, &canonical.Media{Type: "text/plain", Data: "aGk="}, c.Turns[0].Blocks[0].Media)
	}
}

func TestAISDKRows(t *testing.T) {
	const parts = `[{"type":"text","text":"a"}]`
	const files = `[{"url":"https://example.com/a","contentType":"image/png"}]`
	const row = `{"id":"m1","chatId":"c1","role":"user","createdAt":"2026-02-03T09:00:00Z","vote":"up","parts":%s,"attachments":%s}`
	for _, text := range []string{fmt.Sprintf(row, parts, files), fmt.Sprintf(row, fmt.Sprintf("%q", parts), fmt.Sprintf("%q", files))} {
		c := only(t, "["+text+"]")
		same(t, "c1 [u: a <image/png>]", sketch(c))
		same(t, []string{"m1", "up"}, []string{c.Turns[0].Key, c.Turns[0].Metadata["vote"]})
		same(t, time.Date(2026, 2, 3, 9, 0, 0, 0, time.UTC), c.Turns[0].Time)
	}
}

func TestAISDKKeepsWhatIsOnlyShown(t *testing.T) {
	const source, data = `{"type":"source-url","url":"https://example.com"}`, `{"type":"data-tide","data":1}`
	answer := only(t, aiSDKChat(source, data, `{"type":"text","text":"A","state":"streaming"}`)).Turns[1]
	same(t, map[string]string{"sources": "[" + source + "]", "data_parts": "[" + data + "]"}, answer.Metadata)
	same(t, true, answer.Partial)
}

func TestAISDKGrownAnswerOnlyAddsTurns(t *testing.T) {
	h := newHistory()
	path := filepath.Join(t.TempDir(), "chat.json")
	migrate(t, h, write(t, path, `{"id":"c","messages":`+aiSDKChat(aiSDKTool("c", "approval-requested", ""))+`}`))
	_, stored := migrate(t, h, write(t, path, `{"id":"c","messages":`+aiSDKChat(aiSDKTool("c", "output-available", `,"output":1`), aiSDKStep, aiSDKText)+`}`))
	same(t, 2, added(stored))
}

func TestAISDKSignaturesReturnToTheirProvider(t *testing.T) {
	reasoning := func(metadata string) string {
		return `{"type":"reasoning","text":"t","providerMetadata":` + metadata + `}`
	}
	call := func(metadata string) string {
		return aiSDKTool("c", "output-available", `,"output":1,"callProviderMetadata":`+metadata)
	}
	for _, c := range []struct {
		parts       []string
		home, other provider.Format
		want        string
	}{
		{[]string{reasoning(`{"anthropic":{"signature":"SIGN"}}`), aiSDKText}, provider.Anthropic, provider.Gemini, `"signature":"SIGN"`},
		{[]string{reasoning(`{"anthropic":{"redactedData":"SIGN"}}`), aiSDKText}, provider.Anthropic, provider.Gemini, `"data":"SIGN"`},
		{[]string{`{"type":"reasoning","details":[{"type":"text","text":"t","signature":"SIGN"}]}`, aiSDKText}, provider.Anthropic, provider.Gemini, `"signature":"SIGN"`},
		{[]string{reasoning(`{"amazonBedrock":{"signature":"SIGN"}}`), aiSDKText}, provider.Anthropic, provider.OpenAIResponses, `"signature":"SIGN"`},
		{[]string{call(`{"anthropic":{"cacheControl":{}},"vertex":{"thoughtSignature":"SIGN"}}`)}, provider.Gemini, provider.Anthropic, `"thoughtSignature":"SIGN"`},
		{
			[]string{reasoning(`{"openai":{"itemId":"rs_1"}}`), reasoning(`{"openai":{"itemId":"rs_1","reasoningEncryptedContent":"SIGN"}}`), call(`{"openai":{"itemId":"fc_1"}}`)},
			provider.OpenAIResponses, provider.Anthropic, `"id":"rs_1","summary":[{"type":"summary_text","text":"t"},{"type":"summary_text","text":"t"}],"encrypted_content":"SIGN"`,
		},
	} {
		h := newHistory()
		store(t, h, only(t, `{"id":"c","messages":`+aiSDKChat(c.parts...)+`}`))
		if body := export(t, h, "c", c.home); !strings.Contains(body, c.want) {
			t.Errorf("%s lacks %s: %s", c.home, c.want, body)
		}
		if body := export(t, h, "c", c.other); strings.Contains(body, "SIGN") {
			t.Errorf("%s has the signature: %s", c.other, body)
		}
	}
}

func TestAISDKClaimsNoOtherFormat(t *testing.T) {
	for _, msg := range []string{
		`{"role":"user","parts":[{"text":"a"}]}`,
		`{"role":"user","parts":[{"type":"text","content":"a"},{"type":"reasoning","content":"t"},{"type":"tool_call","name":"f"}]}`,
		`{"role":"user","content":[{"type":"image","source":{"type":"url","url":"https://example.com"}}]}`,
		`{"role":"user","content":[{"type":"file","file":{"file_id":"f"}}]}`,
	} {
		for _, c := range read("["+msg+"]", "").conversations {
			if c.Source == "ai-sdk" {
				t.Errorf("claimed %s", msg)
			}
		}
	}
}

func TestAISDKTakesTheStartOfAnthropicsAnswer(t *testing.T) {
	const start = `{"type":"custom","kind":"anthropic.message_start","providerMetadata":{"anthropic":{"id":"msg_1","model":"claude-x",
		"usage":{"input_tokens":5,"cache_read_input_tokens":100,"cache_creation_input_tokens":10,"output_tokens":1}}}}`
	answer := only(t, aiSDKChat(aiSDKStep, start, aiSDKText)).Turns[1]
	same(t, canonical.Origin{Format: "anthropic", Model: "claude-x"}, answer.Origin)
	same(t, canonical.Usage{Input: 115, CacheRead: 100, CacheWrite: 10}, answer.Usage)
	same(t, "msg_1", answer.Billing.ResponseID)
}

func TestAISDKChatThatGetsItsFirstMarkOnlyAddsTurns(t *testing.T) {
	const plain = `{"id":"1","role":"user","content":"a"},{"id":"2","role":"assistant","content":"A"}`
	const grown = plain + `,{"id":"3","role":"user","content":"b"},
		{"id":"4","role":"assistant","content":"","toolInvocations":[{"state":"result","toolCallId":"c","toolName":"f","args":{},"result":1}]}`
	for _, form := range []string{`[%s]`, `{"id":"c","messages":[%s]}`} {
		h := newHistory()
		path := filepath.Join(t.TempDir(), "chat.json")
		migrate(t, h, write(t, path, fmt.Sprintf(form, plain)))
		_, stored := migrate(t, h, write(t, path, fmt.Sprintf(form, grown)))
		same(t, 3, added(stored))
	}
	turns := only(t, "["+grown+"]").Turns
	same(t, []string{"", "3", "4"}, []string{turns[2].Key, turns[2].Metadata["id"], turns[3].Key})
}
