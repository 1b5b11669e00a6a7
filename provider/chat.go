package provider

import (
	"cmp"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// The names of the blocks that a chat message keeps apart from its content.
const (
	refusalField   = "refusal"
	reasoningField = "reasoning"
	detailsField   = "reasoning_details"
	thinkingChunk  = "thinking" // Mistral's, which is content
)

// The form of tool use that came before tool_calls.
const (
	legacyResultForm = `{"role":"function","name":$name,"content":$content|""}`
	legacyToolGroup  = `{"functions":$parts}`
)

// chatLike returns Chat Completions, as changed by a format that follows it.
func chatLike(f Format, change func(*dialect)) *dialect {
	d := &dialect{
		format: f,
		family: chatFamily,
		layout: layout{
			historyKey: "messages",
			toolsAt:    path{"tools"},
			choiceAt:   path{"tool_choice"},
			limitAt:    []path{{"max_tokens"}, {"max_completion_tokens"}},
			streaming:  `{"stream":true,"stream_options":{"include_usage":true}}`,
		},
		forms: forms{
			systemMessage:    `{"role":"system","content":$content|""}`,
			userMessage:      `{"role":"user","content":$content|""}`,
			assistantMessage: `{"role":"assistant","content":$content|"","tool_calls":$calls,"reasoning_content":$think}`,
			textForm:         `{"type":"text","text":$text}`,
			callForm:         `{"id":$id,"type":"function","function":{"name":$name,"arguments":$args}}`,
			resultForm:       `{"role":"tool","tool_call_id":$id,"content":$content|""}`,
			toolForm:         `{"type":"function","function":{"name":$name,"description":$description,"parameters":$schema}}`,
			chooseAuto:       `"auto"`,
			chooseNone:       `"none"`,
			chooseAny:        `"required"`,
			chooseTool:       `{"type":"function","function":{"name":$name}}`,
		},
		rules:   rules{reasoningField: "reasoning_content", emptyUser: true},
		message: readChatMessage,
		block:   readChatBlock,
		tool:    readChatTool,
		answer:  chatAnswer,
	}
	change(d)
	return d
}

func readChatMessage(r *reader, msg *jsonx.Value) {
	role := r.readRole(msg)
	if role != canonical.RoleAssistant && msg.Get("role").Str() != "function" && msg.Get("content").Kind() == jsonx.Null {
		msg.Set("content", jsonx.Text("")) // no other's may be null
	}
	if role == canonical.RoleTool {
		r.add(role, []canonical.Block{r.chatResult(msg)}, "")
		return
	}
	blocks := r.chatContent(msg)
	if role == canonical.RoleAssistant {
		if refusal := msg.Get(refusalField); refusal.Str() != "" {
			blocks = append(blocks, canonical.Block{Kind: canonical.KindText, Name: refusalField, Text: refusal.Cut("refusal").Str()})
		}
		calls := r.chatCalls(msg)
		blocks = slices.Concat(r.chatReasoning(msg), blocks, calls)
	}
	r.add(role, blocks, formOf(msg, r.messageForm(role)))
}

func (r *reader) chatContent(msg *jsonx.Value) []canonical.Block {
	blocks := r.member(msg, "content")
	if r.format == Ollama && (r.role == canonical.RoleUser || msg.Get("images") != nil) {
		for _, image := range msg.CutMember("images", "images").Items() {
			b := fileData(image, "")
			b.Media.Type = cmp.Or(b.Media.Type, "image/*")
			blocks = append(blocks, b)
		}
	}
	return blocks
}

func (r *reader) chatResult(msg *jsonx.Value) canonical.Block {
	b := canonical.Block{Kind: canonical.KindResult}
	if msg.Get("role").Str() != "function" {
		b.RawID = msg.CutMember("tool_call_id", "id").Str()
	}
	if b.Name = msg.Any("tool_name", "name").Cut("name").Str(); r.format == Ollama && msg.Get("tool_name") == nil {
		msg.CutMember("tool_name", "name")
	}
	b.Content = r.chatContent(msg)
	b.Wire.Form = formOf(msg, r.resultForm)
	return b
}

func (r *reader) chatCalls(msg *jsonx.Value) []canonical.Block {
	list := msg.Get("tool_calls")
	if r.format == OpenAIChat && list.Kind() == jsonx.Array && list.Empty() {
		msg.Delete("tool_calls") // refused if sent back
	} else if !list.Missing() && list.Kind() != jsonx.Array {
		r.fail("tool_calls: want a list, not %s", list.Kind())
	}
	var calls []canonical.Block
	for i, v := range msg.CutMember("tool_calls", "calls").Items() {
		if v.Kind() != jsonx.Object {
			r.fail("tool_calls[%d]: want a call, not %s", i, v.Kind())
		}
		calls = append(calls, r.chatCall(v))
	}
	if v := msg.Get("function_call"); v.Get("name").Str() != "" {
		v = v.Cut("call")
		b := canonical.Call("", v.CutMember("name", "name").Str(), v.CutMember("arguments", "args").Literal())
		b.Wire.Form = v.Template()
		calls = append(calls, b)
	}
	return calls
}

func (r *reader) chatCall(v *jsonx.Value) canonical.Block {
	function := v.Get("function")
	switch {
	case v.Get("type").Str() == "custom":
		b := call(v, "id", v.Get("custom"), "input")
		b.Wire.Form = strings.Replace(v.Template(), `"input":$args`, `"input":$input`, 1)
		return b
	case function.Kind() != jsonx.Object: // flattened by some framework; it cannot go back so
		return canonical.Call(v.Get("id").Str(), v.Get("name").Str(), v.Any("arguments", "args", "input").Literal())
	case v.Get("type") == nil && r.format != Mistral && r.format != Ollama:
		v.Set("type", jsonx.Text("function"))
	}
	asObject := r.format == Mistral && function.Get("arguments").Kind() == jsonx.Object
	b := call(v, "id", function, "arguments")
	if v.Get("extra_content", "google", "thought_signature") != nil {
		b.Signature = v.Get("extra_content", "google", "thought_signature").Cut("signature").Str()
	}
	if b.Wire.Form = formOf(v, r.callForm); asObject {
		b.Wire.Form = strings.Replace(v.Template(), `"arguments":$args`, `"arguments":$object`, 1)
	}
	return b
}

func (r *reader) chatReasoning(msg *jsonx.Value) []canonical.Block {
	var blocks []canonical.Block
	note := func(name, text string) {
		if text != "" {
			blocks = append(blocks, canonical.Block{Kind: canonical.KindReasoning, Name: name, Text: text})
		}
	}
	if r.reasoningField != "" && msg.Get(r.reasoningField).Kind() <= jsonx.String {
		note("", msg.CutMember(r.reasoningField, "think").Str())
	}
	if v := msg.Get(reasoningField); v.Kind() == jsonx.String {
		note(reasoningField, v.Cut("reasoning").Str())
	}
	if v := msg.Get(detailsField); v.Kind() == jsonx.Array {
		repeated := len(blocks) > 0 // details say again what the plain field says
		for _, detail := range v.Cut("details").Items() {
			b := canonical.Block{Kind: canonical.KindReasoning, Name: detailsField}
			if b.Signature = detail.Any("signature", "data").Cut("signature").Str(); !repeated {
				b.Text = detail.Any("text", "summary").Cut("thought").Str()
			}
			b.Wire.Form = detail.Template()
			blocks = append(blocks, b)
		}
	}
	return blocks
}

func readChatBlock(r *reader, v *jsonx.Value) canonical.Block {
	kind := v.Get("type").Str()
	var b canonical.Block
	switch inner := v.Get(kind); kind {
	case "text":
		return r.text(v)
	case "refusal":
		b = canonical.Text(inner.Cut("text").Str())
	case "image_url", "video_url", "document_url":
		if inner.Kind() == jsonx.Object {
			inner = inner.Get("url")
		}
		class := map[string]string{"image_url": "image/*", "video_url": "video/*"}[kind]
		b = mediaAt(class, inner.Cut("url").Str(), v.Get("document_name").Str())
	case "file":
		b = fileData(inner.Get("file_data"), inner.Get("filename").Str())
	case "input_audio":
		b = audio(inner)
	case thinkingChunk:
		b = canonical.Block{Kind: canonical.KindReasoning, Name: thinkingChunk, Text: texts(inner)}
		b.Signature = v.Get("signature").Cut("signature").Str()
	default:
		return opaque(v, kind)
	}
	b.Wire.Form = v.Template()
	return b
}

func readChatTool(r *reader, v *jsonx.Value) []canonical.Tool {
	if kind := v.Get("type").Str(); kind != "" && kind != "function" {
		return r.ownTool(v)
	}
	return r.function(v, v.Get("function"), "parameters")
}

func chatAnswer(response *jsonx.Value) answer {
	choice := response.Get("choices").First()
	usage := response.Get("usage")
	if usage.Missing() {
		usage = choice.Get("usage")
	}
	return answer{
		message: choice.Get("message"),
		origin:  canonical.Origin{Model: response.Get("model").Str(), Provider: response.Get("provider").Str()},
		stop:    choice.Get("finish_reason").Str(),
		usage: canonical.Usage{
			Input:      usage.Get("prompt_tokens").Int(),
			Output:     usage.Get("completion_tokens").Int(),
			CacheRead:  max(usage.Get("prompt_tokens_details", "cached_tokens").Int(), usage.Any("prompt_cache_hit_tokens", "cached_tokens").Int()),
			CacheWrite: usage.Get("prompt_tokens_details", "cache_write_tokens").Int(),
			Reasoning:  usage.Get("completion_tokens_details", "reasoning_tokens").Int(),
		},
	}
}
