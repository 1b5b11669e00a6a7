package provider

import (
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
)

var bedrock = &dialect{
	format: Bedrock,
	family: bedrockFamily,
	layout: layout{
		historyKey: "messages",
		systemKey:  "system",
		toolsAt:    path{"toolConfig", "tools"},
		choiceAt:   path{"toolConfig", "toolChoice"},
		limitAt:    []path{{"inferenceConfig", "maxTokens"}},
		thinkingAt: path{"additionalModelRequestFields", "thinking"},
		modelInURL: true,
	},
	forms: forms{
		systemPrompt:     `$parts`,
		userMessage:      `{"role":"user","content":$parts}`,
		assistantMessage: `{"role":"assistant","content":$parts}`,
		textForm:         `{"text":$text}`,
		callForm:         `{"toolUse":{"toolUseId":$id,"name":$name,"input":$args}}`,
		resultForm:       `{"toolResult":{"toolUseId":$id,"content":$parts,"status":$status}}`,
		thinkingForm:     `{"reasoningContent":{"reasoningText":{"text":$text,"signature":$signature}}}`,
		redactedForm:     `{"reasoningContent":{"redactedContent":$signature}}`,
		toolForm:         `{"toolSpec":{"name":$name,"description":$description,"inputSchema":{"json":$schema}}}`,
		chooseAuto:       `{"auto":{}}`,
		chooseAny:        `{"any":{}}`,
		chooseTool:       `{"tool":{"name":$name}}`,
		mediaForm:        bedrockMedia,
	},
	rules: rules{
		objectArguments: true,
		errorFlag:       richResults,
		mediaInResult: func(m *canonical.Media, model string) bool {
			return class(m) == "image" && richResults(model) || vendor(model) == claude
		},
		callsLast:       true,
		midSystem:       systemNowhere,
		alternate:       true,
		userFirst:       true,
		needsMessage:    true,
		emptyText:       noBlankText,
		noEmptyResult:   true,
		reasoningSequel: true,
		schema:          objectRoot,
	},
	message: func(r *reader, msg *jsonx.Value) { r.blockMessage(msg, "content") },
	block:   readBedrockBlock,
	tool: func(r *reader, v *jsonx.Value) []canonical.Tool {
		spec := v.Get("toolSpec")
		if spec == nil {
			return r.ownTool(v)
		}
		schema := spec.Child("inputSchema").CutMember("json", "schema")
		tools := r.function(v, spec, "")
		if !schema.Missing() {
			tools[0].Parameters = schema.Append(nil)
		}
		return tools
	},
	answer: func(response *jsonx.Value) answer {
		usage := response.Get("usage")
		read, written := usage.Get("cacheReadInputTokens").Int(), usage.Get("cacheWriteInputTokens").Int()
		return answer{
			message: response.Get("output", "message"),
			stop:    response.Get("stopReason").Str(),
			usage: canonical.Usage{
				Input: usage.Get("inputTokens").Int() + read + written, Output: usage.Get("outputTokens").Int(),
				CacheRead: read, CacheWrite: written,
			},
		}
	},
}

// richResults reports whether a model on Bedrock takes a status and images in
// results, and other content beside them.
func richResults(model string) bool { return model == "" || vendor(model) == claude || isNova(model) }

func isNova(model string) bool { return strings.Contains(model, "nova") }

func bedrockMedia(m *canonical.Media, model string) string {
	switch {
	case m.Data == "":
		return ""
	case isImage(m):
		return `{"image":{"format":$format,"source":{"bytes":$data}}}`
	case isDocument(m):
		return `{"document":{"format":$format,"name":$file,"source":{"bytes":$data}}}`
	case class(m) == "video" && isNova(model) && extension(m) != "":
		return `{"video":{"format":$format,"source":{"bytes":$data}}}`
	}
	return ""
}

func readBedrockBlock(r *reader, v *jsonx.Value) canonical.Block {
	var b canonical.Block
	usual := ""
	switch inner := v.Any("text", "toolUse", "toolResult", "reasoningContent", "json", "image", "document", "video", "audio"); {
	case inner == nil || inner.Get("source", "content") != nil || inner.Get("type") != nil && strings.HasPrefix(inner.Name, "tool") && inner.Get("type").Str() != "tool_use":
		b = opaque(v, "")
		for _, member := range v.Members() {
			b.Name = member.Name
		}
		return b
	case inner.Name == "text":
		return r.text(v)
	case inner.Name == "json":
		b = canonical.Text(inner.Cut("json").Literal())
	case inner.Kind() != jsonx.Object:
		r.fail("%s: want an object, not %s", inner.Name, inner.Kind())
	case inner.Name == "toolUse":
		b, usual = call(inner, "toolUseId", inner, "input"), r.callForm
	case inner.Name == "toolResult":
		b, usual = canonical.Block{Kind: canonical.KindResult, RawID: inner.CutMember("toolUseId", "id").Str()}, r.resultForm
		b.Content = r.output(inner, "content")
		if b.IsError = inner.Get("status").Str() == "error"; b.IsError || inner.Get("status") == nil {
			inner.CutMember("status", "status")
		}
	case inner.Name == "reasoningContent" && inner.Get("redactedContent") != nil:
		b, usual = canonical.Block{Kind: canonical.KindReasoning, Name: stored.RedactedThinking}, r.redactedForm
		b.Signature = inner.CutMember("redactedContent", "signature").Str()
	case inner.Name == "reasoningContent":
		thought := inner.Get("reasoningText")
		b, usual = canonical.Block{Kind: canonical.KindReasoning, Text: thought.CutMember("text", "text").Str()}, r.thinkingForm
		b.Signature = thought.CutMember("signature", "signature").Str()
	default:
		mime := typeOfExtension(inner.Get("format").Str(), inner.Name+"/*")
		b = mediaBlock(mime, inner.Get("source", "bytes").Cut("data").Str(), inner.Get("name").Cut("file").Str())
		b.Text = inner.Get("source", "text").Cut("text").Str()
	}
	b.Wire.Form = formOf(v, usual)
	return b
}
