package provider

import (
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

var gemini = &dialect{
	format: Gemini,
	family: geminiFamily,
	layout: layout{
		historyKey: "contents",
		systemKey:  "systemInstruction",
		toolsAt:    path{"tools"},
		choiceAt:   path{"toolConfig", "functionCallingConfig"},
		limitAt:    []path{{"generationConfig", "maxOutputTokens"}},
		modelInURL: true,
	},
	forms: forms{
		systemPrompt:     `{"parts":$parts}`,
		userMessage:      `{"role":"user","parts":$parts}`,
		assistantMessage: `{"role":"model","parts":$parts}`,
		textForm:         `{"text":$text,"thoughtSignature":$signature}`,
		callForm:         `{"functionCall":{"id":$id,"name":$name,"args":$args},"thoughtSignature":$signature}`,
		resultForm:       `{"functionResponse":{"id":$id,"name":$name,"response":$response}}`,
		thinkingForm:     `{"text":$text,"thought":true,"thoughtSignature":$signature}`,
		toolForm:         `{"name":$name,"description":$description,"parametersJsonSchema":$schema}`,
		toolGroup:        `{"functionDeclarations":$parts}`,
		chooseAuto:       `{"mode":"AUTO"}`,
		chooseNone:       `{"mode":"NONE"}`,
		chooseAny:        `{"mode":"ANY"}`,
		chooseTool:       `{"mode":"ANY","allowedFunctionNames":[$name]}`,
		mediaForm: func(m *canonical.Media, _ string) string {
			switch {
			case !isImage(m) && !isPDF(m) && !strings.Contains(" audio video text ", " "+class(m)+" "),
				!isImage(m) && strings.HasSuffix(m.Type, "/*"):
				return ""
			case m.Data != "":
				return `{"inlineData":{"mimeType":$mime,"data":$data},"thoughtSignature":$signature}`
			}
			return `{"fileData":{"mimeType":$mime,"fileUri":$url}}`
		},
	},
	rules: rules{
		objectArguments: true,
		errorFlag:       always,
		resultsInOrder:  true,
		afterResults:    newMessage,
		midSystem:       systemNowhere,
		userFirst:       true,
		userThenCall:    true,
		needsMessage:    true,
		emptyText:       noEmptyText,
		// "skip_thought_signature_validator", which Google documents for calls that Gemini did not make.
		standIn: standIn{signature: "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I="},
	},
	message: func(r *reader, msg *jsonx.Value) { r.blockMessage(msg, "parts") },
	block:   readGeminiPart,
	tool:    readGeminiTool,
	answer: func(response *jsonx.Value) answer {
		candidate, usage := response.Get("candidates").First(), response.Field("usageMetadata")
		thoughts := usage.Field("thoughtsTokenCount").Int()
		return answer{
			message: candidate.Get("content"),
			origin:  canonical.Origin{Model: response.Field("modelVersion").Str()},
			stop:    candidate.Field("finishReason").Str(),
			usage: canonical.Usage{
				Input: usage.Field("promptTokenCount").Int(), Output: usage.Field("candidatesTokenCount").Int() + thoughts,
				CacheRead: usage.Field("cachedContentTokenCount").Int(), Reasoning: thoughts,
			},
		}
	},
}

func readGeminiPart(r *reader, v *jsonx.Value) canonical.Block {
	var b canonical.Block
	usual := ""
	inline, file := v.Field("inlineData"), v.Field("fileData")
	switch fn, result := v.Field("functionCall"), v.Field("functionResponse"); {
	case fn.Kind() == jsonx.Object:
		b, usual = canonical.Call(fn.CutMember("id", "id").Str(), fn.CutMember("name", "name").Str(), "{}"), r.callForm
		if args := fn.Get("args"); !args.Missing() {
			b.Arguments = args.Cut("args").Literal()
		}
	case result.Kind() == jsonx.Object:
		b = r.geminiResult(result)
		b.Wire.Form = v.Template()
		return b
	case !v.Get("text").Missing():
		b, usual = canonical.Text(v.Get("text").Cut("text").Literal()), r.textForm
	case !inline.Missing():
		b = mediaBlock(inline.Field("mimeType").Str(), inline.Get("data").Cut("data").Str(), inline.Field("displayName").Str())
	case !file.Missing():
		b = mediaBlock(file.Field("mimeType").Str(), "", file.Field("displayName").Str())
		b.Media.URL = file.Field("fileUri").Cut("url").Str()
	default:
		b = canonical.Block{Kind: canonical.KindOpaque}
		for _, member := range v.Members() {
			if !strings.HasPrefix(member.Name, "thought") {
				b.Name = member.Name
			}
		}
	}
	if v.Get("thought").True() && b.Kind != canonical.KindCall {
		b.Kind, usual = canonical.KindReasoning, r.thinkingForm
	}
	if signature := v.Field("thoughtSignature"); signature != nil {
		b.Signature = signature.Cut("signature").Str()
	} else {
		v.CutMember("thoughtSignature", "signature")
	}
	b.Wire.Form = formOf(v, usual)
	return b
}

func (r *reader) geminiResult(v *jsonx.Value) canonical.Block {
	b := canonical.Block{Kind: canonical.KindResult, RawID: v.CutMember("id", "id").Str(), Name: v.CutMember("name", "name").Str()}
	response := v.Get("response")
	only := response.Any("output", "error")
	b.IsError = !response.Get("error").Empty() && response.Get("output") == nil
	switch {
	case len(response.Members()) == 1 && only.Kind() == jsonx.String:
		b.Content = []canonical.Block{canonical.Text(only.Cut("string").Str())}
	case response.Kind() == jsonx.Object:
		b.Content = []canonical.Block{canonical.Text(response.Cut("json").JSON())}
	default:
		b.Content = []canonical.Block{canonical.Text(v.CutMember("response", "response").Literal())}
	}
	for _, part := range v.Get("parts").Cut("media").Items() {
		b.Content = append(b.Content, readGeminiPart(r, part))
	}
	return b
}

func readGeminiTool(r *reader, v *jsonx.Value) []canonical.Tool {
	declarations := v.Field("functionDeclarations")
	if len(declarations.Items()) == 0 {
		return r.ownTool(v)
	}
	var tools []canonical.Tool
	for _, fn := range declarations.Cut("parts").Items() {
		key := "parameters"
		if schema := fn.Field("parametersJsonSchema"); !schema.Missing() {
			key = schema.Name
		}
		tools = append(tools, r.function(fn, fn, key)...)
	}
	tools[0].Wire.Item = v.Template()
	return tools
}
