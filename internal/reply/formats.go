package reply

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
)

// first returns the first entry if it has the role. An answer with nothing to send has none.
func first(entries []*jsonx.Value, role string) *jsonx.Value {
	if len(entries) > 0 && entries[0].Get("role").Str() == role {
		return entries[0]
	}
	return nil
}

// parts returns content as a list, where a request may have a string. form is that of a text.
func parts(content *jsonx.Value, form string) *jsonx.Value {
	if content.Kind() == jsonx.String {
		return jsonx.List(build(form, content.JSON()))
	}
	return jsonx.List(content.Items()...)
}

func chatResponse(a *answer, entries []*jsonx.Value) *jsonx.Value {
	message := cmp.Or(first(entries, "assistant"), jsonx.Must(`{"role":"assistant","content":""}`))
	if content := message.Get("content"); content.Kind() == jsonx.Array {
		var texts []string
		for _, part := range content.Items() {
			if text := part.Any("text", "refusal"); text != nil {
				texts = append(texts, text.Str())
			}
		}
		message.Set("content", jsonx.Text(strings.Join(texts, "\n")))
	}
	u := a.usage
	response := build(`{"id":"chatcmpl-%s","object":"chat.completion","created":0,"model":%s,`+
		`"choices":[{"index":0,"message":null,"finish_reason":%s}],`+
		`"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,`+
		`"prompt_tokens_details":{"cached_tokens":%d},"completion_tokens_details":{"reasoning_tokens":%d}}}`,
		a.id, quote(a.model), quote(a.stop), u.Input, u.Output, u.Input+u.Output, u.CacheRead, u.Reasoning)
	response.Get("choices").First().Set("message", message)
	return response
}

func anthropicResponse(a *answer, entries []*jsonx.Value) *jsonx.Value {
	u := a.usage
	response := build(`{"id":"msg_%s","type":"message","role":"assistant","model":%s,"content":[],"stop_reason":%s,"stop_sequence":null,`+
		`"usage":{"input_tokens":%d,"cache_creation_input_tokens":%d,"cache_read_input_tokens":%d,"output_tokens":%d}}`,
		a.id, quote(a.model), quote(a.stop), max(u.Input-u.CacheRead-u.CacheWrite, 0), u.CacheWrite, u.CacheRead, u.Output)
	response.Set("content", parts(first(entries, "assistant").Get("content"), `{"type":"text","text":%s}`))
	return response
}

func geminiResponse(a *answer, entries []*jsonx.Value) *jsonx.Value {
	u := a.usage
	response := build(`{"candidates":[{"content":{"role":"model","parts":[]},"finishReason":%s,"index":0}],`+
		`"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d,"thoughtsTokenCount":%d,"cachedContentTokenCount":%d,"totalTokenCount":%d},`+
		`"modelVersion":%s,"responseId":%q}`,
		quote(a.stop), u.Input, max(u.Output-u.Reasoning, 0), u.Reasoning, u.CacheRead, u.Input+u.Output, quote(a.model), a.id)
	response.Get("candidates").First().Get("content").Set("parts", parts(first(entries, "model").Get("parts"), `{"text":%s}`))
	return response
}

func responsesResponse(a *answer, entries []*jsonx.Value) *jsonx.Value {
	status, details := a.stop, "null"
	if status != "completed" && status != "failed" {
		status, details = "incomplete", `{"reason":`+quote(a.stop)+`}`
	}
	u := a.usage
	response := build(`{"id":"resp_%s","object":"response","created_at":0,"status":%q,"error":null,"incomplete_details":%s,"model":%s,"output":[],`+
		`"usage":{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d},"output_tokens":%d,"output_tokens_details":{"reasoning_tokens":%d},"total_tokens":%d}}`,
		a.id, status, details, quote(a.model), u.Input, u.CacheRead, u.Output, u.Reasoning, u.Input+u.Output)
	var output []*jsonx.Value
	for i, item := range entries {
		kind, role := item.Get("type").Str(), item.Get("role").Str()
		if role == "user" || kind == "function_call_output" || kind == "custom_tool_call_output" {
			break // the export added it
		}
		id := fmt.Sprintf("%s%02x", a.id, i)
		switch {
		case role == "assistant":
			item.Set("type", jsonx.Text("message"))
			item.Set("content", parts(item.Get("content"), `{"type":"output_text","text":%s,"annotations":[]}`))
			complete(item, "msg_"+id)
		case kind == "function_call":
			complete(item, "fc_"+id)
		}
		output = append(output, item)
	}
	response.Set("output", jsonx.List(output...))
	return response
}

// complete adds what an item always has in a response, and need not have in a request.
func complete(item *jsonx.Value, id string) {
	if item.Get("id").Empty() {
		item.Set("id", jsonx.Text(id))
	}
	if item.Get("status").Empty() {
		item.Set("status", jsonx.Text("completed"))
	}
}
