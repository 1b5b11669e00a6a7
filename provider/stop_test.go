package provider_test

import (
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

func TestStopReasonOfAnswers(t *testing.T) {
	const (
		geminiCall = `{"candidates":[{"content":{"parts":[{"functionCall":{"name":"f"}}]},"finishReason":`
		shell      = `{"status":"completed","output":[{"type":"shell_call","call_id":"a","action":{},"environment":`
		step       = "data: " + `{"event_type":"step.start","step":{"type":"function_call","id":"a","name":"f"}}` + "\n\n"
	)
	for want, answers := range map[provider.StopReason][]string{
		provider.StopDone: {
			`{"content":[],"stop_reason":"stop_sequence"}`,
			`{"message":{"content":"a"},"done":true}`,
			shell + `{"type":"container_reference"}}]}`,
		},
		provider.StopCalls: {
			geminiCall + `"STOP"}]}`,
			shell + `null}]}`,
			`{"choices":[{"message":{"tool_calls":[{"function":{"name":"f"}}]},"finish_reason":"stop"}]}`,
			`{"status":"requires_action","steps":[{"type":"function_call","id":"a","name":"f","arguments":{}}]}`,
		},
		provider.StopLength: {
			geminiCall + `"MAX_TOKENS"}]}`,
			`{"content":[{"type":"tool_use","id":"a","name":"f","input":{}}],"stop_reason":"max_tokens"}`,
			`{"choices":[{"message":{},"finish_reason":"MAX_TOKENS"}]}`,
			`{"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"},"output":[]}`,
			`{"status":"incomplete","steps":[]}`,
			step + `data: {"event_type":"interaction.completed","interaction":{"status":"incomplete","usage":{"total_output_tokens":9}}}`,
		},
		provider.StopRefused: {
			`{"candidates":[{"finishReason":"RECITATION"}]}`,
			`{"output":{"message":{"content":[]}},"stopReason":"guardrail_intervened"}`,
			`{"choices":[{"message":{"refusal":"No."},"finish_reason":"stop"}]}`,
			`{"status":"completed","output":[{"role":"assistant","content":[{"type":"refusal","refusal":"No."}]}]}`,
		},
		provider.StopPaused: {`{"content":[],"stop_reason":"pause_turn"}`},
		provider.StopCut: {
			step,
			`data: {"choices":[{"delta":{"content":"a"}}]}` + "\n\n",
			`data: {"type":"response.output_text.delta","delta":"a"}` + "\n\n",
			`{"status":"cancelled","output":[]}`,
			`{"choices":[{"message":{},"finish_reason":"insufficient_system_resource"}]}`,
		},
		provider.StopOther: {
			`{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`,
			`{"choices":[{"message":{"content":"a"},"finish_reason":"tool_calls"}]}`,
		},
	} {
		for _, answer := range answers {
			turn, err := provider.DecodeResponse("", strings.NewReader(answer), nil)
			if got := provider.StopReasonOf(turn); got != want {
				t.Errorf("%s: got %q, want %q; error %v", answer, got, want, err)
			}
		}
	}
}

func TestStopReasonOfTurnsWithNoFormat(t *testing.T) {
	for want, turn := range map[provider.StopReason]canonical.Turn{
		"":                 canonical.User("Hi"),
		provider.StopDone:  canonical.Assistant("Hi"),
		provider.StopCalls: canonical.Assistant("", canonical.Call("a", "f", "{}")),
		provider.StopCut:   {Role: canonical.RoleAssistant, Stop: "aborted"},
	} {
		if got := provider.StopReasonOf(turn); got != want {
			t.Errorf("%+v: got %q, want %q", turn, got, want)
		}
	}
}
