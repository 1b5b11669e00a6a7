package provider_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

func TestRareShapesAreLossless(t *testing.T) {
	const hi = `{"role":"user","content":"hi"}`
	for f, bodies := range map[provider.Format][]string{
		provider.OpenAIChat: {
			`{"messages":[` + hi + `,{"role":"assistant","audio":{"id":"audio_1"}},` + hi + `]}`,
			`{"messages":[{"role":"assistant","function_call":{"name":"f","arguments":"{}"}},{"role":"function","name":"f","content":null}]}`,
		},
		provider.OpenAIResponses: {
			`{"input":[{"type":"local_shell_call","call_id":"c","action":{"command":["ls"]}},{"type":"local_shell_call_output","id":"c","output":"a.go"}]}`,
			`{"input":[{"type":"item_reference","id":"fc_1"},{"type":"function_call_output","call_id":"c","output":"ok"}]}`,
			`{"prompt":{"id":"pmpt_1"},"tool_choice":"required","input":"hi"}`,
		},
		provider.Anthropic: {
			`{"max_tokens":9,"mcp_servers":[{"name":"m"}],"tool_choice":{"type":"any"},"messages":[` + hi + `]}`,
			`{"max_tokens":9,"messages":[` + hi + `,{"role":"assistant","content":[]}]}`,
		},
		provider.Gemini:   {`{"cachedContent":"cachedContents/1","contents":[{"role":"user","parts":[{"functionResponse":{"name":"f","response":{"a":1}}}]}]}`},
		provider.Kimi:     {`{"messages":[` + hi + `,{"role":"assistant","content":"","partial":true,"name":"Narrator"}]}`},
		provider.DeepSeek: {`{"messages":[` + hi + `,{"role":"assistant","content":"","reasoning_content":"Hmm","prefix":true}]}`},
		provider.Ollama: {
			`{"messages":[{"role":"assistant","content":"","tool_calls":[{"function":{"name":"f","arguments":{}}}]},{"role":"tool","content":"shot","images":["iVBORw0KGgoAAAANSUhEUgAAAAgAAAAIAQAAAADsdIMmAAAAC0lEQVR42mNgQAUAABAAAaoZ+IIAAAAASUVORK5CYII="]}]}`,
		},
	} {
		for _, body := range bodies {
			t.Run(string(f), func(t *testing.T) {
				encoded, err := provider.Encode(f, decode(t, f, body), provider.EncodeOptions{IDs: provider.OriginalIDs})
				if err != nil {
					t.Fatal(err)
				}
				sameJSON(t, []byte(body), encoded.Body)
			})
		}
	}
}

func TestRareShapesCrossOver(t *testing.T) {
	const hi = `{"role":"user","content":"hi"}`
	for name, c := range map[string]struct {
		body   string
		to     provider.Format
		want   []string
		report string
	}{
		"a proxy's thinking": {
			`{"model":"claude-x","messages":[` + hi + `,{"role":"assistant","thinking_blocks":[{"signature":"SIGN"}],"content":[{"type":"reasoning","text":"THOUGHT"},{"type":"text","text":"a"}]}]}`,
			provider.OpenAIChat, []string{"!SIGN", "!THOUGHT"}, "thinking_blocks",
		},
		"an open model's reasoning": {
			`{"model":"openai/gpt-oss-120b","input":[{"type":"reasoning","id":"rs_1","content":[{"type":"reasoning_text","text":"THOUGHT"}]},{"type":"message","id":"msg_1","role":"assistant","content":"a"}]}`,
			provider.OpenAIResponses, []string{"!THOUGHT", "!rs_1"}, "reasoning",
		},
		"a prefill that is no longer last": {
			`[` + hi + `,{"role":"assistant","content":"a","prefix":true},` + hi + `]`, provider.Mistral, []string{`"prefix":false`}, "",
		},
		"a cited sentence": {
			`{"system":"s","messages":[` + hi + `,{"role":"assistant","content":[{"type":"text","text":"It is "},{"type":"text","text":"blue","citations":[{}]},{"type":"text","text":"."}]}]}`,
			provider.OpenAIChat, []string{"It is blue."}, "citations",
		},
		"a list of allowed tools": {
			`{"contents":[{"parts":[{"text":"hi"}]}],"tools":[{"googleSearch":{},"functionDeclarations":[{"name":"f"},{"name":"h"}]}],"toolConfig":{"functionCallingConfig":{"mode":"ANY","allowedFunctionNames":["f","g"]}}}`,
			provider.Anthropic, []string{`"any"`, `!"h"`}, "does not allow",
		},
		"a strict tool": {`{"messages":[` + hi + `],"tools":[{"function":{"name":"f","strict":true}}]}`, provider.Gemini, []string{"!strict"}, "strict"},
		"a video of no known type": {
			`[{"role":"user","content":[{"type":"video_url","video_url":{"url":"https://example.com/v"}}]}]`, provider.Gemini, []string{"could not be included"}, "media",
		},
		"output that only looks like blocks": {
			`[{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"ls","arguments":"{}"}}]},{"role":"tool","tool_call_id":"a","content":[{"type":"file","name":"a.go"}]}]`,
			provider.Anthropic, []string{"a.go"}, "",
		},
		"a shell call": {
			`[{"type":"shell_call","call_id":"a","action":{"commands":["make test"]}},{"type":"shell_call_output","call_id":"a","output":[]}]`,
			provider.Anthropic, []string{"make test"}, "",
		},
		"a document of text blocks": {
			`[{"role":"user","content":[{"text":"hi"},{"document":{"name":"n","source":{"content":[{"text":"inside"}]}}}]}]`, provider.Anthropic, []string{"inside"}, "",
		},
		"a custom tool": {
			`[{"type":"custom_tool_call","call_id":"a","name":"patch","input":"free text"},{"type":"custom_tool_call_output","call_id":"a","output":"ok"}]`,
			provider.Anthropic, []string{"free text"}, "foreign-data",
		},
		"a model id in the body": {`{"modelId":"old","messages":[{"role":"user","content":[{"text":"hi"}]}]}`, provider.Bedrock, []string{`"modelId":"us.anthropic`}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			encoded := encode(t, c.to, decode(t, "", c.body), provider.EncodeOptions{Strict: true})
			expect(t, encoded.Body, c.want...)
			expect(t, []byte(fmt.Sprint(encoded.Report)), c.report)
		})
	}
}

func TestLimitLeavesRoomBesideThinking(t *testing.T) {
	opts := provider.EncodeOptions{Setup: withTools(provider.Anthropic, ""), Set: map[string]json.RawMessage{"thinking": []byte(`{"type":"enabled","budget_tokens":3000}`)}}
	expect(t, encode(t, provider.Anthropic, []canonical.Turn{canonical.User("hi")}, opts).Body, `"max_tokens":5222`)
}
