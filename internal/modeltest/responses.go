package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/histstore/histstore/provider"
)

// responses write a reply as each provider would. All count 5 tokens out.
var responses = map[provider.Format]func(model string, r Reply) string{
	provider.OpenAIChat: func(model string, r Reply) string {
		calls := ""
		stop := "stop"
		if len(r.Calls) > 0 {
			list := r.calls(`,{"id":%[1]s,"type":"function","function":{"name":%[2]s,"arguments":%[4]s}}`)
			calls = `,"tool_calls":[` + list[1:] + `]`
			stop = "tool_calls"
		}
		return fmt.Sprintf(`{"id":"chatcmpl-1","object":"chat.completion","model":%s,
			"choices":[{"index":0,"message":{"role":"assistant","content":%s%s%s},"finish_reason":%q}],
			"usage":{"prompt_tokens":%d,"completion_tokens":5}}`, model, quote(r.Text), r.thinking(`,"reasoning_content":%[1]s`), calls, stop, r.Input)
	},
	provider.OpenAIResponses: func(model string, r Reply) string {
		return fmt.Sprintf(`{"id":"resp_1","object":"response","status":"completed","model":%s,
			"output":[%s{"type":"message","id":"msg_1","role":"assistant","status":"completed",
				"content":[{"type":"output_text","text":%s,"annotations":[]}]}%s],
			"usage":{"input_tokens":%d,"output_tokens":5}}`,
			model, r.thinking(`{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":%s}],"encrypted_content":%s},`),
			quote(r.Text), r.calls(`,{"type":"function_call","call_id":%[1]s,"name":%[2]s,"arguments":%[4]s}`), r.Input)
	},
	provider.Anthropic: func(model string, r Reply) string {
		stop := "end_turn"
		if len(r.Calls) > 0 {
			stop = "tool_use"
		}
		return fmt.Sprintf(`{"id":"msg_1","type":"message","role":"assistant","model":%s,
			"content":[%s{"type":"text","text":%s}%s],"stop_reason":%q,
			"usage":{"input_tokens":%d,"output_tokens":5}}`,
			model, r.thinking(`{"type":"thinking","thinking":%s,"signature":%s},`),
			quote(r.Text), r.calls(`,{"type":"tool_use","id":%[1]s,"name":%[2]s,"input":%[3]s}`), cmp.Or(r.Stop, stop), r.Input)
	},
	provider.Gemini: func(model string, r Reply) string {
		return fmt.Sprintf(`{"modelVersion":%s,
			"candidates":[{"index":0,"content":{"role":"model","parts":[%s{"text":%s}%s]},"finishReason":"STOP"}],
			"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":5}}`,
			model, r.thinking(`{"text":%s,"thought":true,"thoughtSignature":%s},`),
			quote(r.Text), r.calls(`,{"functionCall":{"name":%[2]s,"args":%[3]s}}`), r.Input)
	},
}

// thinking formats the reasoning and its signature, if there is any.
func (r Reply) thinking(format string) string {
	if r.Thinking == "" {
		return ""
	}
	return fmt.Sprintf(format, quote(r.Thinking), quote(r.Signature))
}

// calls formats each call's id, name, arguments, and arguments as a string.
func (r Reply) calls(format string) string {
	var list strings.Builder
	for _, call := range r.Calls {
		fmt.Fprintf(&list, format, quote(call.RawID), quote(call.Name), call.Arguments, quote(call.Arguments))
	}
	return list.String()
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return string(quoted)
}
