package provider

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
)

var anthropic = &dialect{
	format: Anthropic,
	family: anthropicFamily,
	layout: layout{
		historyKey: "messages",
		systemKey:  "system",
		toolsAt:    path{"tools"},
		choiceAt:   path{"tool_choice"},
		limitAt:    []path{{"max_tokens"}},
		thinkingAt: path{"thinking"},
		streaming:  `{"stream":true}`,
	},
	forms: forms{
		systemPrompt:     `$content`,
		systemMessage:    `{"role":"system","content":$parts}`,
		userMessage:      `{"role":"user","content":$parts}`,
		assistantMessage: `{"role":"assistant","content":$parts}`,
		textForm:         `{"type":"text","text":$text}`,
		callForm:         `{"type":"tool_use","id":$id,"name":$name,"input":$args}`,
		resultForm:       `{"type":"tool_result","tool_use_id":$id,"content":$content,"is_error":$error}`,
		thinkingForm:     `{"type":"thinking","thinking":$text,"signature":$signature}`,
		redactedForm:     `{"type":"redacted_thinking","data":$signature}`,
		toolForm:         `{"name":$name,"description":$description,"input_schema":$schema}`,
		chooseAuto:       `{"type":"auto"}`,
		chooseNone:       `{"type":"none"}`,
		chooseAny:        `{"type":"any"}`,
		chooseTool:       `{"type":"tool","name":$name}`,
		mediaForm:        anthropicMedia,
	},
	rules: rules{
		objectArguments: true,
		errorFlag:       always,
		mediaInResult:   func(*canonical.Media, string) bool { return true },
		midSystem:       systemIfAccepted,
		needsMessage:    true,
		emptyText:       noBlankText,
		reasoningSequel: true,
		schema:          objectRoot,
	},
	message: func(r *reader, msg *jsonx.Value) { r.blockMessage(msg, "content") },
	block:   readAnthropicBlock,
	tool: func(r *reader, v *jsonx.Value) []canonical.Tool {
		if kind := v.Get("type").Str(); v.Get("input_schema") == nil && kind != "" && kind != "custom" {
			return r.ownTool(v)
		}
		v.Set("input_schema", or(v.Get("input_schema"), jsonx.Must("null")))
		return r.function(v, v, "input_schema")
	},
	answer: func(response *jsonx.Value) answer {
		usage := response.Get("usage")
		read, written := usage.Get("cache_read_input_tokens").Int(), usage.Get("cache_creation_input_tokens").Int()
		message := jsonx.Must(`{"role":"assistant"}`)
		message.Set("content", or(response.Get("content"), jsonx.List()))
		return answer{
			message: message,
			origin:  canonical.Origin{Model: response.Get("model").Str()},
			stop:    response.Get("stop_reason").Str(),
			usage: canonical.Usage{
				Input: usage.Get("input_tokens").Int() + read + written, Output: usage.Get("output_tokens").Int(),
				CacheRead: read, CacheWrite: written, Reasoning: usage.Get("output_tokens_details", "thinking_tokens").Int(),
			},
		}
	},
}

func or(v, fallback *jsonx.Value) *jsonx.Value {
	if v == nil {
		return fallback
	}
	return v
}

func anthropicMedia(m *canonical.Media, _ string) string {
	switch {
	case isImage(m) && m.Data != "":
		return `{"type":"image","source":{"type":"base64","media_type":$mime,"data":$data}}`
	case isImage(m):
		return `{"type":"image","source":{"type":"url","url":$url}}`
	case isPDF(m) && m.Data != "":
		return `{"type":"document","source":{"type":"base64","media_type":$mime,"data":$data}}`
	case isPDF(m):
		return `{"type":"document","source":{"type":"url","url":$url}}`
	}
	return ""
}

func readAnthropicBlock(r *reader, v *jsonx.Value) canonical.Block {
	var b canonical.Block
	usual := ""
	switch kind := v.Get("type").Str(); kind {
	case "text":
		return r.text(v)
	case "tool_use":
		b, usual = call(v, "id", v, "input"), r.callForm
	case "tool_result":
		b, usual = canonical.Block{Kind: canonical.KindResult, RawID: v.CutMember("tool_use_id", "id").Str()}, r.resultForm
		b.Content = r.output(v, "content")
		b.IsError = v.CutMember("is_error", "error").True()
	case "thinking":
		b, usual = canonical.Block{Kind: canonical.KindReasoning, Text: v.CutMember("thinking", "text").Str()}, r.thinkingForm
		b.Signature = v.CutMember("signature", "signature").Str()
	case "redacted_thinking":
		b, usual = canonical.Block{Kind: canonical.KindReasoning, Name: stored.RedactedThinking}, r.redactedForm
		b.Signature = v.CutMember("data", "signature").Str()
	case "image", "document":
		if v.Get("source", "type").Str() == "content" {
			return opaque(v, kind)
		}
		b = anthropicSource(kind, v.Get("source"), v.Get("title").Str())
	default:
		b = opaque(v, kind)
		b.RawID = v.Any("tool_use_id", "id").Str() // server tools pair by it
		return b
	}
	b.Wire.Form = formOf(v, usual)
	return b
}

func anthropicSource(kind string, source *jsonx.Value, title string) canonical.Block {
	mime := source.Get("media_type").Str()
	if mime == "" {
		mime = map[string]string{"image": "image/*", "document": pdf}[kind]
	}
	switch source.Get("type").Str() {
	case "url":
		return mediaAt(mime, source.Get("url").Cut("url").Str(), title)
	case "text":
		b := mediaBlock(mime, "", title)
		b.Text = source.Get("data").Cut("text").Str()
		return b
	default:
		return mediaBlock(mime, source.Get("data").Cut("data").Str(), title)
	}
}
