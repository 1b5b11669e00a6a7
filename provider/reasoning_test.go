package provider_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

// answers each hold the reasoning THOUGHT, signed SIGN where the format signs, and one call.
var answers = map[provider.Format]string{
	provider.OpenAIChat: `{"model":"qwen3","choices":[{"message":{"reasoning":"THOUGHT","refusal":null,"function_call":{"name":"","arguments":""},` + chatCall + `},"finish_reason":"tool_calls"}],
		"usage":{"prompt_tokens":10,"completion_tokens":5,"prompt_tokens_details":{"cached_tokens":4}}}`,
	provider.Kimi:     `{"model":"kimi-k2.5","choices":[{"message":{"reasoning_content":"THOUGHT",` + chatCall + `},"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":10,"completion_tokens":5,"cached_tokens":4}}`,
	provider.DeepSeek: `{"model":"deepseek-v4-flash","choices":[{"message":{"reasoning_content":"THOUGHT",` + chatCall + `},"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":10,"completion_tokens":5,"prompt_cache_hit_tokens":4}}`,
	provider.Mistral: `{"model":"magistral","choices":[{"message":{"content":[{"type":"thinking","thinking":[{"type":"text","text":"THOUGHT"}]}],` + chatCall + `},"finish_reason":"tool_calls"}],
		"usage":{"prompt_tokens":10,"completion_tokens":5,"prompt_tokens_details":{"cached_tokens":4}}}`,
	provider.Ollama: `{"model":"qwen3-vl","message":{"thinking":"THOUGHT","content":"","tool_calls":[{"function":{"name":"f","arguments":{}}}]},"done":true,"done_reason":"stop","prompt_eval_count":10,"eval_count":5}`,
	provider.OpenAIResponses: `{"object":"response","model":"gpt-5","status":"completed","output":[{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"THOUGHT"}],"encrypted_content":"SIGN"},
		{"type":"function_call","id":"fc_1","call_id":"a","name":"f","arguments":"{}"}],"usage":{"input_tokens":10,"output_tokens":5,"input_tokens_details":{"cached_tokens":4}}}`,
	provider.Anthropic: `{"type":"message","model":"claude-sonnet-4-5-20250929","stop_reason":"tool_use","content":[{"type":"thinking","thinking":"THOUGHT","signature":"SIGN"},{"type":"redacted_thinking","data":"Eabc"},
		{"type":"tool_use","id":"a","name":"f","input":{}}],"usage":{"input_tokens":6,"cache_read_input_tokens":4,"output_tokens":5}}`,
	provider.Bedrock: `{"stopReason":"tool_use","output":{"message":{"content":[{"reasoningContent":{"reasoningText":{"text":"THOUGHT","signature":"SIGN"}}},{"reasoningContent":{"redactedContent":"RWFiYw=="}},
		{"toolUse":{"toolUseId":"a","name":"f","input":{}}}]}},"usage":{"inputTokens":6,"cacheReadInputTokens":4,"outputTokens":5}}`,
	provider.Gemini: `{"modelVersion":"gemini-3-pro-preview","candidates":[{"finishReason":"STOP","content":{"parts":[{"text":"THOUGHT","thought":true},{"functionCall":{"name":"f","args":{}},"thoughtSignature":"SIGN"}]}}],
		"usageMetadata":{"promptTokenCount":10,"cachedContentTokenCount":4,"candidatesTokenCount":2,"thoughtsTokenCount":3}}`,
	interactions: `{"object":"interaction","model":"gemini-3-pro-preview","status":"requires_action","steps":[{"type":"thought","summary":[{"type":"text","text":"THOUGHT"}],"signature":"SIGN"},
		{"type":"function_call","id":"a","name":"f","arguments":{}}],"usage":{"total_input_tokens":10,"total_cached_tokens":4,"total_output_tokens":2,"total_thought_tokens":3}}`,
}

const chatCall = `"tool_calls":[{"id":"a","type":"function","function":{"name":"f","arguments":"{}"}}]`

func answered(t *testing.T, f provider.Format) []canonical.Turn {
	t.Helper()
	turn, err := provider.DecodeResponse(f, strings.NewReader(answers[f]), nil)
	if err != nil {
		t.Fatal(err)
	}
	return []canonical.Turn{canonical.User("Go."), turn, canonical.Result("", "ok")}
}

func TestAnswersKeepUsageAndStopReason(t *testing.T) {
	for f := range answers {
		var heard []provider.Delta
		turn, err := provider.DecodeResponse(f, strings.NewReader(answers[f]), func(d provider.Delta) { heard = append(heard, d) })
		u := turn.Usage
		if err != nil || turn.Stop == "" || len(turn.Calls()) != 1 || u.Input != 10 || u.Output != 5 || u.CacheRead != 4 && f != provider.Ollama {
			t.Errorf("%s: %+v, %v", f, turn, err)
		}
		if len(heard) != 1 || heard[0] != (provider.Delta{Text: "THOUGHT", Reasoning: true}) {
			t.Errorf("%s: the deltas are %v", f, heard)
		}
	}
}

func TestReasoningGoesOnlyToItsMaker(t *testing.T) {
	claude := map[provider.Format]bool{provider.Anthropic: true, provider.Bedrock: true}
	for from := range answers {
		turns := answered(t, from)
		for _, to := range provider.Formats() {
			opts := provider.EncodeOptions{}
			if from == provider.OpenAIChat && to == from {
				opts.Setup = withModel(nil, to, "qwen3")
			}
			encoded := encode(t, to, turns, opts)
			switch {
			case from != to && (!claude[from] || !claude[to]):
				expect(t, encoded.Body, "!THOUGHT", "!SIGN")
				reported(t, encoded, provider.ChangeReasoning)
			case strings.Contains(answers[from], "SIGN"):
				expect(t, encoded.Body, "THOUGHT", "SIGN", "!c2tpcF90", "!skip_thought")
			default:
				expect(t, encoded.Body, "THOUGHT", "!function_call")
			}
		}
	}
}

func TestReasoningFollowsTheModel(t *testing.T) {
	for _, c := range []struct {
		from, to    provider.Format
		model, want string
	}{
		{provider.Anthropic, provider.Bedrock, "us.anthropic.claude-opus-4-6", `"redactedContent":"RWFiYw=="`},
		{provider.Bedrock, provider.Anthropic, "claude-opus-4-6", `"data":"Eabc"`},
		{provider.Anthropic, provider.Bedrock, "amazon.nova-pro", "!SIGN"},
		{provider.Bedrock, provider.Bedrock, "meta.llama4", "!SIGN"},
		{provider.Anthropic, provider.Anthropic, "minimax-m2", "!SIGN"},
		{provider.OpenAIResponses, provider.OpenAIResponses, "o4-mini", "SIGN"},
		{provider.OpenAIResponses, provider.OpenAIResponses, "grok-4", "!SIGN"},
		{provider.OpenAIChat, provider.OpenAIChat, "gpt-4.1", "!THOUGHT"},
		{provider.OpenAIChat, provider.Ollama, "qwen3", `"thinking":"THOUGHT"`},
		{provider.DeepSeek, provider.OpenAIChat, "deepseek-v4-flash", `"reasoning_content":"THOUGHT"`},
		{provider.Anthropic, provider.Kimi, "kimi-k2.5", `"reasoning_content":" "`},
		{provider.Anthropic, provider.DeepSeek, "deepseek-reasoner", `"reasoning_content":""`},
		{provider.Anthropic, provider.Gemini, "gemini-3-pro", `"thoughtSignature":"c2tpcF90`},
	} {
		expect(t, encode(t, c.to, answered(t, c.from), provider.EncodeOptions{Setup: withModel(nil, c.to, c.model)}).Body, c.want)
	}
}

func TestThinkingIsTurnedOffForAForeignToolLoop(t *testing.T) {
	opts := provider.EncodeOptions{Set: map[string]json.RawMessage{"thinking": []byte(`{"type":"enabled","budget_tokens":8000}`)}}
	expect(t, encode(t, provider.Anthropic, answered(t, provider.Gemini), opts).Body, "!budget_tokens")
	expect(t, encode(t, provider.Anthropic, answered(t, provider.Anthropic), opts).Body, "budget_tokens", `"max_tokens":12096`)
	ended := append(answered(t, provider.Gemini), canonical.Assistant("Done."), canonical.User("More."))
	expect(t, encode(t, provider.Anthropic, ended, opts).Body, "budget_tokens")
}

func TestCutStreamsExportValidly(t *testing.T) {
	for f, events := range map[provider.Format][]string{
		provider.Anthropic: {
			`{"type":"message_start","message":{"role":"assistant","model":"claude-sonnet-4-5","content":[]}}`,
			`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Hmm"}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"SIGN"}}`,
			`{"type":"content_block_stop","index":0}`,
			`{"type":"content_block_start","index":1,"content_block":{"type":"server_tool_use","id":"srvtoolu_1","name":"web_search","input":{}}}`,
			`{"type":"content_block_stop","index":1}`,
			`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a","name":"f","input":{}}}`,
			`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"a\":"}}`,
		},
		provider.OpenAIResponses: {
			`{"type":"response.created","response":{"model":"gpt-5","output":[]}}`,
			`{"type":"response.output_item.added","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[]}}`,
			`{"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"SIGN"}}`,
			`{"type":"response.output_item.added","output_index":1,"item":{"type":"function_call","id":"fc_1","call_id":"a","name":"f","arguments":""}}`,
			`{"type":"response.function_call_arguments.delta","output_index":1,"delta":"{\"a\":"}`,
		},
		provider.Kimi: {
			`{"model":"kimi-k2.5","choices":[{"index":0,"delta":{"reasoning_content":"Hmm"}}]}`,
			`{"choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"f","arguments":"{\"a\":"}}]}}]}`,
		},
	} {
		for n := 2; n <= len(events); n++ {
			turn, err := provider.DecodeResponse(f, strings.NewReader("data: "+strings.Join(events[:n], "\n\ndata: ")+"\n\n"), nil)
			if !errors.Is(err, provider.ErrCut) || !turn.Partial {
				t.Fatalf("%s after %d events: %+v, %v", f, n, turn, err)
			}
			for _, to := range provider.Formats() {
				encode(t, to, []canonical.Turn{canonical.User("Go."), turn, canonical.User("Go on.")}, provider.EncodeOptions{})
			}
		}
	}
}

func TestErrorBodyIsQuoted(t *testing.T) {
	turn, err := provider.DecodeResponse(provider.Anthropic, strings.NewReader(`{"type":"error","error":{"type":"overloaded_error","message":"Try later"}}`), nil)
	if refusal, ok := errors.AsType[*provider.Error](err); !ok || refusal.Type != "overloaded_error" || !strings.Contains(err.Error(), `"Try later"`) || turn.Role != "" {
		t.Errorf("got %+v, %v", turn, err)
	}
}
