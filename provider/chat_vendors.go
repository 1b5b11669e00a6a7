package provider

import (
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

const (
	chatImageForm   = `{"type":"image_url","image_url":{"url":$url}}`
	namedResultForm = `{"role":"tool","tool_call_id":$id,"name":$name,"content":$content|""}`
)

var openAIChat = chatLike(OpenAIChat, func(d *dialect) {
	d.limitAt = []path{{"max_completion_tokens"}, {"max_tokens"}}
	d.assistantMessage = `{"role":"assistant","content":$content|null,"tool_calls":$calls,"reasoning_content":$think}`
	d.emptyMessage = true
	d.mediaForm = func(m *canonical.Media, model string) string {
		switch {
		case isImage(m):
			return chatImageForm
		case isPDF(m) && m.Data != "":
			return `{"type":"file","file":{"filename":$file,"file_data":$url}}`
		case isSpeech(m) && (vendor(model) != "openai" || strings.Contains(model, "audio")):
			return `{"type":"input_audio","input_audio":{"data":$data,"format":$format}}`
		}
		return ""
	}
})

var mistral = chatLike(Mistral, func(d *dialect) {
	d.streaming = `{"stream":true}`
	d.assistantMessage = `{"role":"assistant","content":$content|"","tool_calls":$calls}`
	d.resultForm = namedResultForm
	d.reasoningField, d.reasoningSequel = "", true
	d.afterResults, d.midSystem = bridged, systemAfterUser
	d.mediaForm = func(m *canonical.Media, model string) string {
		switch hears := vendor(model) == "voxtral"; {
		case isImage(m) && !hears:
			return chatImageForm
		case isPDF(m):
			return `{"type":"document_url","document_url":$url}`
		case isSpeech(m) && (hears || model == ""):
			return `{"type":"input_audio","input_audio":$data}`
		}
		return ""
	}
})

var kimi = chatLike(Kimi, func(d *dialect) {
	d.thinkingAt, d.thinksByDefault = path{"thinking"}, true
	d.assistantMessage = `{"role":"assistant","content":$content,"tool_calls":$calls,"reasoning_content":$think}`
	d.resultForm = namedResultForm
	d.emptyText, d.emptyUser = noEmptyText, false
	d.reasoningSequel = true
	d.standIn.reasoning = &canonical.Block{Kind: canonical.KindReasoning, Text: " "} // "" counts as missing
	d.schema = typeEveryProperty
	d.mediaForm = func(m *canonical.Media, _ string) string {
		switch {
		case isImage(m) && m.Data != "":
			return chatImageForm
		case class(m) == "video" && m.Data != "":
			return `{"type":"video_url","video_url":{"url":$url}}`
		}
		return ""
	}
})

var deepSeek = chatLike(DeepSeek, func(d *dialect) {
	d.thinkingAt, d.thinksByDefault = path{"thinking"}, true
	d.reasoningSequel = true
	d.standIn = standIn{reasoning: &canonical.Block{Kind: canonical.KindReasoning}, everyTurn: true}
	d.mediaForm = func(*canonical.Media, string) string { return "" }
})

var ollama = chatLike(Ollama, func(d *dialect) {
	d.limitAt = []path{{"options", "num_predict"}}
	d.streaming, d.defaults = `{"stream":true}`, `{"stream":false}`
	d.userMessage = `{"role":"user","content":$content|"","images":$images}`
	d.assistantMessage = `{"role":"assistant","content":$content|"","tool_calls":$calls,"thinking":$think}`
	d.callForm = `{"id":$id,"function":{"name":$name,"arguments":$args}}`
	d.resultForm = `{"role":"tool","tool_call_id":$id,"tool_name":$name,"content":$content|""}`
	d.choiceAt, d.chooseAuto, d.chooseNone, d.chooseAny, d.chooseTool = nil, "", "", "", ""
	d.objectArguments, d.resultsInOrder, d.emptyMessage = true, true, true
	d.reasoningField = "thinking"
	d.schema = noBooleanSchemas
	d.mediaForm = func(m *canonical.Media, _ string) string {
		if isImage(m) && m.Data != "" {
			return `$data`
		}
		return ""
	}
	d.answer = func(response *jsonx.Value) answer {
		return answer{
			message: response.Get("message"),
			origin:  canonical.Origin{Model: response.Get("model").Str()},
			stop:    response.Get("done_reason").Str(),
			usage:   canonical.Usage{Input: response.Get("prompt_eval_count").Int(), Output: response.Get("eval_count").Int()},
		}
	}
})
