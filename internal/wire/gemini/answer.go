package gemini

import (
	"cmp"
	"net/url"
	"path"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
	"github.com/histstore/histstore/internal/wire"
)

var protocol = &stream.Protocol{
	Recognizes: func(e stream.Event) bool {
		return e.Data.Any("candidates", "promptFeedback", "usageMetadata", "prompt_feedback", "usage_metadata") != nil
	},
	IsResponse: func(*jsonx.Value) bool { return true }, // a stream is never bare JSON objects
	Refusal:    blockedPrompt,
	Choose: func(response *jsonx.Value) error {
		stream.KeepFirstChoice(response.Get("candidates"))
		return nil
	},
	Assemble:    newAssembler,
	Write:       writeStream,
	ContentType: stream.ServerSentEvents,
}

func blockedPrompt(v *jsonx.Value) *stream.Error {
	feedback := v.Field("promptFeedback")
	reason := feedback.Field("blockReason").Str()
	if reason == "" {
		return nil
	}
	return &stream.Error{Type: reason, Message: cmp.Or(feedback.Field("blockReasonMessage").Str(), "the prompt was blocked")}
}

func readAnswer(response *jsonx.Value) wire.Answer {
	candidate := response.Get("candidates").First()
	usage := response.Field("usageMetadata")
	thoughts := usage.Field("thoughtsTokenCount").Int()
	a := wire.Answer{
		Entries: wire.AssistantEntry(candidate.Get("content"), "model"),
		Origin:  canonical.Origin{Model: response.Field("modelVersion").Str()},
		Stop:    candidate.Field("finishReason").Str(),
		Usage: canonical.Usage{
			Input:     usage.Field("promptTokenCount").Int() + usage.Field("toolUsePromptTokenCount").Int(),
			Output:    usage.Field("candidatesTokenCount").Int() + thoughts,
			CacheRead: usage.Field("cachedContentTokenCount").Int(),
			Reasoning: thoughts,
		},
	}
	readBilling(&a, response)
	return a
}

func writeAnswer(id string, a wire.Answer) *jsonx.Value {
	u := a.Usage
	response := wire.Build(`{"candidates":[{"content":{"role":"model","parts":[]},"finishReason":%s,"index":0}],`+
		`"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d,"thoughtsTokenCount":%d,"cachedContentTokenCount":%d,"totalTokenCount":%d},`+
		`"modelVersion":%s,"responseId":%s}`,
		a.Stop, u.Input, max(u.Output-u.Reasoning, 0), u.Reasoning, u.CacheRead, u.Input+u.Output, a.Origin.Model, id)
	response.Get("candidates").First().Get("content").Set("parts", jsonx.List(a.Message("model").Get("parts").Items()...))
	return response
}

func writeError(status int, message string) *jsonx.Value {
	return wire.Build(`{"error":{"code":%d,"message":%s,"status":"INVALID_ARGUMENT"}}`, status, message)
}

// deliver sends a stream as a JSON array, unless server-sent events are asked for.
func deliver(u *url.URL, settings, response *jsonx.Value) (*jsonx.Value, bool) {
	streamed := strings.HasSuffix(path.Base(u.Path), ":streamGenerateContent") || settings.Get("stream").True()
	if streamed && u.Query().Get("alt") != "sse" {
		return jsonx.List(response), false
	}
	return response, streamed
}
