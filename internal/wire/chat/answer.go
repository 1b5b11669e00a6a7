package chat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/stream"
	"github.com/histstore/histstore/internal/wire"
)

var protocol = &stream.Protocol{
	Recognizes: func(e stream.Event) bool { return e.Data.Get("choices").Kind() == jsonx.Array },
	IsResponse: isResponse,
	Choose: func(response *jsonx.Value) error {
		return choiceError(stream.KeepFirstChoice(response.Get("choices")))
	},
	Assemble:    newAssembler,
	Write:       writeStream,
	ContentType: stream.ServerSentEvents,
}

func isResponse(v *jsonx.Value) bool {
	choice := v.Get("choices").First()
	isChunk := choice.Get("delta") != nil || v.Get("object").Str() == chunkObject
	return !isChunk || choice.Get("message") != nil
}

func readAnswer(response *jsonx.Value) wire.Answer {
	choice := response.Get("choices").First()
	usage := response.Get("usage")
	if usage.Missing() {
		usage = choice.Get("usage")
	}
	cached := usage.Any("prompt_cache_hit_tokens", "cached_tokens", "num_cached_tokens") // DeepSeek's, Kimi's and Mistral's
	written := usage.Get("cache_creation_input_tokens")                                  // a gateway's, for Claude
	a := wire.Answer{
		Entries: answerEntry(choice.Get("message")),
		Origin:  canonical.Origin{Model: response.Get("model").Str(), Provider: response.Get("provider").Str()},
		Stop:    choice.Get("finish_reason").Str(),
		Usage: canonical.Usage{
			Input:      usage.Get("prompt_tokens").Int(),
			Output:     usage.Get("completion_tokens").Int(),
			CacheRead:  max(usage.Get("prompt_tokens_details", "cached_tokens").Int(), cached.Int()),
			CacheWrite: max(usage.Get("prompt_tokens_details", "cache_write_tokens").Int(), written.Int()),
			Reasoning:  usage.Get("completion_tokens_details", "reasoning_tokens").Int(),
		},
	}
	total := usage.Get("total_tokens").Int()
	isGemini := models.Lookup(a.Origin.Model).Line == models.Gemini
	if isGemini && a.Usage.Reasoning == 0 { // only Google's total has it
		a.Usage.Reasoning = max(total-a.Usage.Input-a.Usage.Output, 0)
	}
	a.CountReasoning(total)
	if isGemini && a.Usage.Reasoning > a.Usage.Output { // Vercel's gateway leaves it out of the total too
		a.Usage.Output += a.Usage.Reasoning
	}
	readBilling(&a, response, usage)
	return a
}

// readBilling gives an answer its billing.
func readBilling(a *wire.Answer, response, usage *jsonx.Value) {
	a.Billing.ResponseID = response.Get("id").Str()
	a.Billing.Tier = cmp.Or(response.Get("service_tier").Str(), usage.Get("service_tier").Str()) // the second is Mistral's
	for _, tool := range a.Message("assistant").Get("executed_tools").Items() {                  // Groq's
		a.AddServerCall(tool.Get("type").Str())
	}
	a.TakeCounters(usage.Any("server_tool_use_details", "server_tool_use")) // those of gateways
}

// answerEntry returns a response's message without the blanks that would be refused in a request.
func answerEntry(message *jsonx.Value) []*jsonx.Value {
	entries := wire.AssistantEntry(message, "assistant", "content", "index", "reasoning_content")
	for _, call := range message.Get("tool_calls").Items() {
		wire.DropBlanks(call, "function", "index")
	}
	return entries
}

// answerMessage returns the message of an answer as a response has it, with its content as one string.
func answerMessage(a wire.Answer) *jsonx.Value {
	message := cmp.Or(a.Message("assistant"), jsonx.Must(`{"role":"assistant","content":""}`))
	if content := message.Get("content"); content.Kind() == jsonx.Array {
		var texts []string
		for _, part := range content.Items() {
			if text := part.Any("text", "refusal"); text != nil {
				texts = append(texts, text.Str())
			}
		}
		message.Set("content", jsonx.Text(strings.Join(texts, "\n")))
	}
	if a.Origin.Format == "ollama" {
		for i, call := range message.Get("tool_calls").Items() {
			wire.Fill(call.Get("function"), fmt.Sprintf(`{"index":%d}`, i))
		}
	}
	return message
}

// hasThinkingChunk reports whether a message has its reasoning in its content, which must then stay a list, as Mistral's does.
func hasThinkingChunk(message *jsonx.Value) bool {
	return slices.ContainsFunc(message.Get("content").Items(), func(chunk *jsonx.Value) bool { return chunk.Get("thinking") != nil })
}

func writeAnswer(id string, a wire.Answer) *jsonx.Value {
	u := a.Usage
	response := wire.Build(`{"id":%s,"object":"chat.completion","created":0,"model":%s,`+
		`"choices":[{"index":0,"message":null,"logprobs":null,"finish_reason":%s}],`+
		`"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,`+
		`"prompt_tokens_details":{"cached_tokens":%d,"cache_write_tokens":%d},"completion_tokens_details":{"reasoning_tokens":%d}}}`,
		"chatcmpl-"+id, a.Origin.Model, a.Stop, u.Input, u.Output, u.Input+u.Output, u.CacheRead, u.CacheWrite, u.Reasoning)
	message := a.Message("assistant")
	if !hasThinkingChunk(message) {
		message = answerMessage(a)
		wire.Fill(message, `{"content":null,"refusal":null}`)
	}
	response.Get("choices").First().Set("message", message)
	if a.Origin.Format == "deepseek" {
		response.Set("system_fingerprint", jsonx.Text("fp_"+id))
		response.Get("usage").Set("prompt_cache_hit_tokens", jsonx.Int(u.CacheRead))
		response.Get("usage").Set("prompt_cache_miss_tokens", jsonx.Int(max(u.Input-u.CacheRead, 0)))
	}
	return response
}

func writeError(_ int, message string) *jsonx.Value {
	return wire.Build(`{"error":{"message":%s,"type":"invalid_request_error","param":null,"code":null}}`, message)
}
