package provider_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/histstore/histstore/provider"
)

func TestDecodeRefusesWhatItWouldMisread(t *testing.T) {
	const ask = `{"role":"user","content":"a"},`
	for name, c := range map[string]struct{ body, want string }{
		"typed parts":                             {`[{"role":"user","parts":[{"type":"note","content":"a"}]}]`, `[0]: the block "note" is not understood`},
		"parts of another kind":                   {`[{"role":"user","parts":[{"kind":"text","body":"a"}]}]`, `[0]: the block`},
		"a call in camel case":                    {`[` + ask + `{"role":"assistant","content":[{"type":"toolCall","name":"f","arguments":{"n":1}}]}]`, `[1]: the block "toolCall"`},
		"a call with no argument":                 {`[` + ask + `{"role":"assistant","content":[{"type":"toolCall","name":"f","arguments":{}}]}]`, `[1]: the block "toolCall"`},
		"even beside a model":                     {`{"model":"m","messages":[` + ask + `{"role":"assistant","content":[{"type":"tool_call","name":"f","args":{"n":1}}]}]}`, `messages[1]: the block "tool_call"`},
		"items of an event log":                   {`[` + ask + `{"type":"tool_call","name":"f","args":{"n":1}}]`, `[1]: the block "tool_call"`},
		"a new block, in a list":                  {`[{"role":"user","content":[{"type":"voice_note","text":"a"}]}]`, `[0]: the block "voice_note"`},
		"calls in a field":                        {`[` + ask + `{"role":"assistant","content":"b","toolCalls":[{"id":"c"}]}]`, `[1]: "toolCalls" holds a call or a result`},
		"calls deep in a field":                   {`[` + ask + `{"role":"assistant","content":"b","extra":{"steps":[{"tool":"f","args":{}}]}}]`, `[1]: "extra" holds a call or a result`},
		"a result in a field":                     {`[` + ask + `{"role":"tool","tool_call_id":"c","content":"","result":"ok"}]`, `[1]: there is no "content", and "result"`},
		"blocks in a field":                       {`[{"role":"user","blocks":[{"block_type":"text","text":"a"}]}]`, `[0]: there is no "content", and "blocks"`},
		"text in a field":                         {`[{"role":"user","id":"1","utterance":"a"}]`, `[0]: there is no "content", and "utterance"`},
		"content in a wrapper":                    {`[{"role":"user","content":{"format":2,"parts":[{"type":"text","text":"a"}]}}]`, `[0]: "content" is an object`},
		"the answer beside":                       {`{"messages":[{"role":"user","content":"a"}],"completion":"b"}`, `"completion" holds a part of the conversation`},
		"a call in an untyped block":              {`[{"role":"assistant","content":[{"text":"a"},{"tool_call":{"tool_name":"f","arguments":{}}}]}]`, `[0]: the block "tool_call"`},
		"parts beside empty content":              {`[{"role":"user","content":"","contentParts":[{"type":"text","text":"a"}]}]`, `[0]: the message is empty, and "contentParts"`},
		"text under another name":                 {`[{"role":"user","content":[{"type":"text","value":"a"}]}]`, `[0]: "value" is no field of a "text" block`},
		"text in an object":                       {`[{"role":"user","content":[{"type":"text","text":{"value":"a"}}]}]`, `[0]: the "text" of a block is an object`},
		"text named like its type":                {`[{"role":"user","content":[{"type":"markdown","markdown":"a"}]}]`, `[0]: the block "markdown"`},
		"a result inside its call":                {`[{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"f","arguments":"{}"},"result":"ok"}]}]`, `[0]: "result" is no field of a "function" block`},
		"arguments as parameters":                 {`[{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"f","parameters":{"n":1}}}]}]`, `[0]: "parameters" is no field`},
		"a document as a result":                  {`[{"role":"tool","tool_call_id":"c","content":[{"type":"document","document":{"data":"ok"}}]}]`, `[0]: the block "document"`},
		"reasoning by its channel":                {`[{"role":"assistant","channel":"analysis","content":"Hm."}]`, `[0]: "channel" says that the message is "analysis"`},
		"an answer in a message":                  {`[{"role":"user","content":"a","reply":"b"}]`, `[0]: "reply" holds a part of the conversation`},
		"text under another name, beside a model": {`{"model":"m","messages":[{"role":"user","content":[{"type":"text","content":"a"}]}]}`, `"content" is no field of a "text" block`},
		"a result inside a flat call":             {`[{"role":"assistant","tool_calls":[{"id":"c","name":"f","args":{},"result":"ok"}]}]`, `"result" is no field`},
		"text as data":                            {`[{"role":"user","content":[{"type":"plain","data":"a"}]}]`, `the block "plain"`},
		"content as an object of texts":           {`[{"role":"assistant","content":{"text":"a","reasoning":"Hm."}}]`, `"content" is an object`},
		"a role in a field":                       {`[{"info":{"role":"assistant"},"parts":[{"text":"a"}]}]`, `[0]: there is no "role", and "info"`},
		"the AI SDK":                              {`{"model":"m","messages":[{"role":"user","parts":[{"type":"text","text":"a"}]}]}`, "AI SDK"},
		"the Agents SDK":                          {`[{"type":"function_call","callId":"c","name":"f","arguments":"{}"}]`, "Agents SDK"},
		"pydantic-ai":                             {`[{"kind":"request","parts":[{"part_kind":"user-prompt","content":"a"}]}]`, "pydantic-ai"},
		"OpenTelemetry":                           {`[{"role":"user","parts":[{"type":"text","content":"a"}]}]`, "OpenTelemetry"},
		"Cursor":                                  {`[{"role":"user","message":{"content":[{"type":"text","text":"a"}]}}]`, "Cursor"},
		"LibreChat":                               {`{"messages":[{"messageId":"1","isCreatedByUser":true,"text":"a"}]}`, "LibreChat"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := provider.Decode("", []byte(c.body))
			if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, provider.ErrUndetected) {
				t.Errorf("got %v, want %s", err, c.want)
			}
		})
	}
}

func TestNamingAFormatMakesNoNonsenseOfAnother(t *testing.T) {
	for format, body := range map[provider.Format]string{
		provider.Gemini:     `[{"role":"user","parts":[{"type":"note","content":"a"}]}]`,
		provider.OpenAIChat: `[{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"f","input":{}}],"tool_calls":[{"function":{"name":"g"}}]}]`,
		provider.Anthropic:  `[{"role":"user","utterance":"a"}]`,
	} {
		if _, err := provider.Decode(format, []byte(body)); err == nil {
			t.Errorf("%s took %s", format, body)
		}
	}
}

func TestNewBlockOfAProviderStaysLossless(t *testing.T) {
	for _, c := range []struct {
		from, to provider.Format
		body     string
	}{
		{"", provider.Anthropic, `{"model":"m","max_tokens":1,"system":"s","messages":[{"role":"user","content":[{"type":"voice_note","text":"KEPT"}]}]}`},
		{"", provider.Anthropic, `[{"role":"user","content":[{"type":"tool_result","tool_use_id":"1"},{"type":"voice_note","text":"KEPT"}]}]`},
		{"", provider.Anthropic, `[{"role":"user","content":[{"type":"search_result","source":"s","title":"t","content":[{"type":"text","text":"KEPT"}]}]}]`},
		{provider.Anthropic, provider.Anthropic, `[{"role":"user","content":[{"type":"voice_note","text":"KEPT"}]}]`},
		{"", provider.OpenAIChat, `{"model":"m","messages":[{"role":"user","content":[{"type":"voice_note","text":"KEPT"}]}]}`},
		{"", provider.OpenAIChat, `{"model":"m","messages":[{"role":"user","content":"a","mood":"KEPT"}]}`},
		{"", provider.OpenAIChat, `{"model":"m","knob":"KEPT","messages":[{"role":"user","content":"a"}]}`},
		{provider.OpenAIChat, provider.OpenAIChat, `{"model":"m","messages":[{"role":"user","content":"a","timestamp":"KEPT"}]}`},
		{provider.OpenAIChat, provider.OpenAIChat, `[{"role":"user","content":"a","mood":"KEPT"}]`},
		{"", provider.Bedrock, `[{"role":"user","content":[{"text":"a"}]},{"role":"assistant","content":[{"toolUse":{"type":"server_tool_use","toolUseId":"1","name":"f","input":{"q":"KEPT"}}},{"toolResult":{"type":"f_result","toolUseId":"1","content":[]}}]}]`},
		{"", provider.OpenAIChat, `{"model":"m","messages":[{"role":"user","content":[{"type":"text","text":"a","value":"KEPT"}]}]}`},
		{"", provider.Gemini, `[{"role":"user","parts":[{"voiceNote":{"text":"KEPT"}}]}]`},
		{"", provider.OpenAIResponses, `[{"type":"robot_call","id":"1","arguments":"KEPT"},{"role":"user","content":"a"}]`},
	} {
		if got := decodeAndEncode(t, c.from, c.to, c.body); !strings.Contains(got, "KEPT") {
			t.Errorf("%s became %s", c.body, got)
		}
	}
}

func decodeAndEncode(t *testing.T, from, to provider.Format, body string) string {
	t.Helper()
	c, err := provider.Decode(from, []byte(body))
	if err != nil {
		t.Fatalf("%s: %v", body, err)
	}
	encoded, err := provider.Encode(to, c.Turns, provider.EncodeOptions{})
	if err != nil {
		t.Fatalf("%s: %v", body, err)
	}
	return string(encoded.Body)
}

func TestAnAppsFieldsAreMetadata(t *testing.T) {
	const body = `{"model":"m","createdAt":"GONE","temperature":0.5,"folder":{"id":"GONE"},"messages":[{"id":"GONE","role":"user","name":"ann","content":"a","pinned":true}]}`
	c, err := provider.Decode("", []byte(body))
	if err != nil {
		t.Fatal(err)
	}
	want := []map[string]string{{"createdAt": "GONE", "folder": `{"id":"GONE"}`}, {"id": "GONE", "pinned": "true"}}
	if d := cmp.Diff(want, []map[string]string{c.Metadata, c.Turns[0].Metadata}); d != "" {
		t.Error(d)
	}
	if got := decodeAndEncode(t, "", provider.OpenAIChat, body); strings.Contains(got, "GONE") || !strings.Contains(got, "ann") || !strings.Contains(got, "0.5") {
		t.Errorf("got %s", got)
	}
	for to, body := range map[provider.Format]string{
		provider.Anthropic:       `[{"role":"user","content":[{"type":"tool_result","tool_use_id":"1"}],"ts":"GONE"}]`,
		provider.Gemini:          `{"title":"GONE","contents":[{"role":"user","parts":[{"text":"a"}],"seen":"GONE"}]}`,
		provider.OpenAIResponses: `[{"type":"function_call","call_id":"1","name":"f","arguments":"{}","created_at":"GONE","agent":"GONE"}]`,
		provider.OpenAIChat:      `{"model":{"id":"GONE"},"folderId":"GONE","messages":[{"role":"user","content":[{"type":"text","text":"a","uiState":"GONE"}]}]}`,
	} {
		if got := decodeAndEncode(t, "", to, body); strings.Contains(got, "GONE") {
			t.Errorf("got %s", got)
		}
	}
}

func TestFieldsThatLoseNothingAreNoReasonToRefuse(t *testing.T) {
	for _, body := range []string{
		`[{"role":"assistant","content":"a","usage":{"server_tool_use":{"web_search_requests":0}}}]`,
		`[{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"f","arguments":"{}"}}],"raw":{"tool_calls":[{"id":"c"}]}}]`,
		`[{"role":"tool","tool_call_id":"c","content":"ok","tool_args":{"n":"1"}}]`,
		`[{"role":"assistant","content":"","error":{"message":"overloaded"}}]`,
	} {
		if _, err := provider.Decode("", []byte(body)); err != nil {
			t.Errorf("%s: %v", body, err)
		}
	}
}

func TestALargeFieldGoesWithTheFirstTurn(t *testing.T) {
	tree := strings.Repeat("x", 2<<20)
	c, err := provider.Decode("", []byte(`{"tree":"`+tree+`","messages":[{"role":"user","content":"a"}]}`))
	if err != nil || len(c.Metadata) > 0 || c.Turns[0].Metadata["tree"] != tree {
		t.Errorf("got %d labels, %v", len(c.Metadata), err)
	}
}
