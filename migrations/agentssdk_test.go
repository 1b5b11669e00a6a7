package migrations_test

import (
	"strings"
	"testing"

	"github.com/histstore/histstore/provider"
)

const agentsSDKCall = `{"type":"function_call","callId":"c","name":"f","arguments":"{}"}`

func TestAgentsSDK(t *testing.T) {
	checkCases(t, []readCase{{
		name: "an item on each line",
		text: lines(`{"role":"user","content":"a"}`, `{"type":"reasoning","content":[],"rawContent":[{"type":"reasoning_text","text":"t"}]}`, agentsSDKCall,
			`{"type":"function_call_result","callId":"c","name":"f","output":{"type":"text","text":"r"}}`),
		want: []string{"[u: a | a: ~t f#c({}) | t: #c=r]"},
	}, {
		name: "a plain item among them", text: `[` + agentsSDKCall + `,{"type":"function_call_output","call_id":"c","output":"r"}]`,
		want: []string{"[a: f#c({}) | t: #c=r]"},
	}, {
		name: "audio", text: `[{"role":"user","providerData":{},"content":[{"type":"audio","audio":"AA==","format":"wav","transcript":"a"}]}]`,
		want: []string{"[u: <audio/wav> a]"},
	}, {
		name: "an unknown item", text: `[` + agentsSDKCall + `,{"type":"fax_call","callId":"d","arguments":"x"}]`,
		failures: []string{`f: line 1: message 2: a part of the unknown type "fax_call"`},
	}, {
		name: "an image that is nowhere", text: `[{"type":"function_call_result","callId":"c","output":{"type":"image"}}]`,
		failures: []string{`f: line 1: message 1: output: a part of the type "image" has no data`},
	}})
}

func TestAgentsSDKItemsAreReadAsTheyAreSent(t *testing.T) {
	for _, c := range [][2]string{
		{
			`{"role":"user","content":[{"type":"input_image","image":"https://example.com/a"},{"type":"input_file","file":{"id":"file-1"}}]}`,
			`{"type":"message","role":"user","content":[{"type":"input_image","image_url":"https://example.com/a"},{"type":"input_file","file_id":"file-1"}]}`,
		}, {
			`{"type":"message","id":"FAKE_ID","role":"assistant","content":[{"type":"output_text","text":"A","providerData":{"role":"assistant","reasoning":"t"}}]}`,
			`{"type":"message","role":"assistant","content":[{"type":"output_text","text":"A","annotations":[]}]}`,
		}, {
			`{"type":"reasoning","id":"rs_1","content":[{"type":"input_text","text":"t"}],"providerData":{"encryptedContent":"E"}}`,
			`{"type":"reasoning","id":"rs_1","encrypted_content":"E","summary":[{"type":"summary_text","text":"t"}]}`,
		}, {
			`{"type":"function_call_result","callId":"c","name":"f","output":{"type":"image","image":{"data":"AA==","mediaType":"image/png"}}}`,
			`{"type":"function_call_output","call_id":"c","output":[{"type":"input_image","image_url":"data:image/png;base64,AA=="}]}`,
		}, {
			`{"type":"computer_call_result","callId":"c","output":{"type":"computer_screenshot","data":"data:image/png;base64,AA=="}}`,
			`{"type":"computer_call_output","call_id":"c","output":{"type":"computer_screenshot","image_url":"data:image/png;base64,AA=="}}`,
		}, {
			`{"type":"shell_call","callId":"c","action":{"commands":["ls"],"timeoutMs":5}}`,
			`{"type":"shell_call","call_id":"c","action":{"commands":["ls"],"timeout_ms":5}}`,
		}, {
			`{"type":"shell_call_output","callId":"c","output":[{"stdout":"r","stderr":"","outcome":{"type":"exit","exitCode":2}}]}`,
			`{"type":"shell_call_output","call_id":"c","output":[{"stdout":"r","stderr":"","outcome":{"type":"exit","exit_code":2}}]}`,
		}, {
			`{"type":"apply_patch_call","callId":"c","operation":{"type":"delete_file","path":"a"}}`,
			`{"type":"apply_patch_call","call_id":"c","operation":{"type":"delete_file","path":"a"}}`,
		}, {
			`{"type":"hosted_tool_call","id":"ig_1","name":"x","status":"completed","output":"AA==","providerData":{"type":"image_generation"}}`,
			`{"type":"image_generation_call","id":"ig_1","status":"completed","result":"AA=="}`,
		}, {
			`{"type":"tool_search_output","callId":"c","tools":[{"deferLoading":true,"parameters":{"pierName":{}}}]}`,
			`{"type":"tool_search_output","call_id":"c","tools":[{"defer_loading":true,"parameters":{"pierName":{}}}]}`,
		},
	} {
		want := read("["+c[1]+"]", string(provider.OpenAIResponses)).conversations[0]
		same(t, want.Turns, only(t, "["+c[0]+"]").Turns)
	}
}

func TestAgentsSDKReadsPythonsItemsAsResponses(t *testing.T) {
	const text = `[{"role":"user","content":"a"},{"type":"function_call","id":"fc_1","call_id":"c","name":"f","arguments":"{}","extra":1}]`
	same(t, read(text, "openai-responses").conversations[0].Turns, read(text, "agents-sdk").conversations[0].Turns)
	same(t, "openai-responses", only(t, text).Source)
}

func TestAgentsSDKNeverSendsAnAppsFields(t *testing.T) {
	c := only(t, `{"id":"c","messages":[{"role":"user","content":"a","mood":"calm"},`+agentsSDKCall+`]}`)
	same(t, "calm", c.Turns[0].Metadata["mood"])
	h := newHistory()
	store(t, h, c)
	if body := export(t, h, "c", provider.OpenAIResponses); strings.Contains(body, "calm") {
		t.Errorf("the field is sent: %s", body)
	}
}
