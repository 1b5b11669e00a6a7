package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/histstore/histstore/provider"
)

// outputTokens is what every answer counts.
const outputTokens = 5

// Response returns the reply as a format's provider would send it, unstreamed.
func (r Reply) Response(format provider.Format, model string) string {
	r.Input = cmp.Or(r.Input, 12)
	return responseFor(format)(quote(model), r)
}

// responseFor returns what writes a reply as a format's provider would. model is quoted.
func responseFor(format provider.Format) func(model string, r Reply) string {
	switch format {
	case provider.OpenAIResponses:
		return openAIResponse
	case provider.Anthropic:
		return anthropicMessage
	case provider.Gemini:
		return geminiResponse
	case provider.GeminiInteractions:
		return interaction
	case provider.Bedrock:
		return converseResponse
	case provider.Ollama:
		return ollamaResponse
	case provider.Mistral:
		return mistralCompletion
	default:
		return chatCompletion
	}
}

func chatCompletion(model string, r Reply) string {
	return completion(model, quote(r.Text)+r.thinking(`,"reasoning_content":%[1]s`), r)
}

func mistralCompletion(model string, r Reply) string {
	thinking := r.thinking(`{"type":"thinking","thinking":[{"type":"text","text":%[1]s}]},`)
	return completion(model, `[`+thinking+`{"type":"text","text":`+quote(r.Text)+`}]`, r)
}

func completion(model, content string, r Reply) string {
	calls := r.callsMember(`,{"id":%[1]s,"type":"function","function":{"name":%[2]s,"arguments":%[4]s}}`)
	return fmt.Sprintf(`{"id":"chatcmpl-1","object":"chat.completion","model":%s,
		"choices":[{"index":0,"message":{"role":"assistant","content":%s%s},"finish_reason":%q}],
		"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d}}`,
		model, content, calls, r.stop("stop", "tool_calls"), r.Input, outputTokens, r.Input+outputTokens)
}

func openAIResponse(model string, r Reply) string {
	reasoning := r.thinking(`{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":%s}],"encrypted_content":%s},`)
	calls := r.calls(`,{"type":"function_call","call_id":%[1]s,"name":%[2]s,"arguments":%[4]s}`)
	return fmt.Sprintf(`{"id":"resp_1","object":"response","status":"completed","model":%s,
		"output":[%s{"type":"message","id":"msg_1","role":"assistant","status":"completed",
			"content":[{"type":"output_text","text":%s,"annotations":[]}]}%s],
		"usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}}`,
		model, reasoning, quote(r.Text), calls, r.Input, outputTokens, r.Input+outputTokens)
}

func anthropicMessage(model string, r Reply) string {
	thinking := r.thinking(`{"type":"thinking","thinking":%s,"signature":%s},`)
	calls := r.calls(`,{"type":"tool_use","id":%[1]s,"name":%[2]s,"input":%[3]s}`)
	return fmt.Sprintf(`{"id":"msg_1","type":"message","role":"assistant","model":%s,
		"content":[%s{"type":"text","text":%s}%s],"stop_reason":%q,
		"usage":{"input_tokens":%d,"output_tokens":%d}}`,
		model, thinking, quote(r.Text), calls, r.stop("end_turn", "tool_use"), r.Input, outputTokens)
}

// geminiResponse signs the first call, or else the text.
func geminiResponse(model string, r Reply) string {
	signature := ""
	if r.Signature != "" {
		signature = `"thoughtSignature":` + quote(r.Signature) + ","
	}
	text := `{"text":` + quote(r.Text) + `}`
	calls := r.calls(`,{"functionCall":{"name":%[2]s,"args":%[3]s}}`)
	if calls == "" {
		text = "{" + signature + text[1:]
	} else {
		calls = ",{" + signature + calls[2:]
	}
	return fmt.Sprintf(`{"modelVersion":%s,
		"candidates":[{"index":0,"content":{"role":"model","parts":[%s%s%s]},"finishReason":"STOP"}],
		"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d,"totalTokenCount":%d}}`,
		model, r.thinking(`{"text":%[1]s,"thought":true},`), text, calls, r.Input, outputTokens, r.Input+outputTokens)
}

func interaction(model string, r Reply) string {
	thought := r.thinking(`{"type":"thought","summary":[{"type":"text","text":%s}],"signature":%s},`)
	calls := r.calls(`,{"type":"function_call","id":%[1]s,"name":%[2]s,"arguments":%[3]s}`)
	return fmt.Sprintf(`{"id":"v1_1","object":"interaction","model":%s,"status":%q,
		"steps":[%s{"type":"model_output","content":[{"type":"text","text":%s}]}%s],
		"usage":{"total_input_tokens":%d,"total_output_tokens":%d}}`,
		model, r.stop("completed", "requires_action"), thought, quote(r.Text), calls, r.Input, outputTokens)
}

func converseResponse(_ string, r Reply) string {
	reasoning := r.thinking(`{"reasoningContent":{"reasoningText":{"text":%s,"signature":%s}}},`)
	calls := r.calls(`,{"toolUse":{"toolUseId":%[1]s,"name":%[2]s,"input":%[3]s}}`)
	return fmt.Sprintf(`{"output":{"message":{"role":"assistant","content":[%s{"text":%s}%s]}},"stopReason":%q,
		"usage":{"inputTokens":%d,"outputTokens":%d}}`,
		reasoning, quote(r.Text), calls, r.stop("end_turn", "tool_use"), r.Input, outputTokens)
}

func ollamaResponse(model string, r Reply) string {
	calls := r.callsMember(`,{"function":{"name":%[2]s,"arguments":%[3]s}}`)
	return fmt.Sprintf(`{"model":%s,"message":{"role":"assistant","content":%s%s%s},
		"done":true,"done_reason":"stop","prompt_eval_count":%d,"eval_count":%d}`,
		model, quote(r.Text), r.thinking(`,"thinking":%[1]s`), calls, r.Input, outputTokens)
}

// stop returns why the answer ended, given a format's words for an answer with no calls and for one with some.
func (r Reply) stop(done, calls string) string {
	if len(r.Calls) > 0 {
		return cmp.Or(r.Stop, calls)
	}
	return cmp.Or(r.Stop, done)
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

// callsMember is calls for a message that has them beside its content.
func (r Reply) callsMember(format string) string {
	if len(r.Calls) == 0 {
		return ""
	}
	return `,"tool_calls":[` + r.calls(format)[1:] + `]`
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return string(quoted)
}
