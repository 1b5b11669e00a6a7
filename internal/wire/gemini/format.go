// Package gemini is the family of Google's generateContent API.
package gemini

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/wire"
)

// ForeignSignature is "skip_thought_signature_validator" in base64, which Google documents
// as the signature of a call that Gemini did not make.
const ForeignSignature = "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I="

// Format is the generateContent API.
var Format = &wire.Format{
	Name:   "gemini",
	Family: family,
	Endpoint: wire.Endpoint{
		Version:   "/v1beta",
		Path:      "/MODEL:generateContent",
		Pattern:   urlPath,
		ForModel:  pathFor,
		KeyHeader: "X-Goog-Api-Key",
		FileHost:  "generativelanguage.googleapis.com",
	},
	Layout: wire.Layout{
		History:    "contents",
		System:     "systemInstruction",
		Model:      []string{"model"},
		ModelInURL: true,
		Tools:      wire.Path{"tools"},
		Choice:     wire.Path{"toolConfig", "functionCallingConfig"},
		Limit:      []wire.Path{{"generationConfig", "maxOutputTokens"}},
		Reasoning:  thinkingConfig,
		Effort:     thinkingLevel,
		Groups:     []string{"generationConfig"},
		OtherTools: []string{"cachedContent"},
		State:      []string{"cachedContent"},
	},
	Portable: portableSettings,
	Read: wire.Reading{
		Entry:          readContent,
		Block:          readPart,
		Tool:           readTool,
		Choice:         readChoice,
		System:         readSystem,
		Shorthand:      readOneContent,
		Normalize:      joinChunks,
		PortableSchema: portableSchema,
		AssistantRole:  "model",
		OptionalRole:   true,
		UntypedBlocks:  true,
	},
	Forms: wire.Forms{
		SystemPrompt:     wire.Form(systemPrompt),
		UserMessage:      wire.Form(`{"role":"user","parts":$parts}`),
		AssistantMessage: wire.Form(`{"role":"model","parts":$parts}`),
		Text:             wire.Form(`{"text":$text,"thoughtSignature":$signature}`),
		Call:             wire.Form(`{"functionCall":{"id":$id,"name":$name,"args":$args},"thoughtSignature":$signature}`),
		Result:           wire.Form(`{"functionResponse":{"id":$id,"name":$name,"response":$response}}`),
		Reasoning:        wire.Form(`{"text":$text,"thought":true,"thoughtSignature":$signature}`),
		Media:            mediaForm,
		Tool:             wire.Form(`{"name":$name,"description":$description,"parametersJsonSchema":$schema}`),
		ToolGroup:        wire.Form(`{"functionDeclarations":$parts}`),
		ChooseAuto:       wire.Form(`{"mode":"AUTO"}`),
		ChooseNone:       wire.Form(`{"mode":"NONE"}`),
		ChooseAny:        wire.Form(`{"mode":"ANY"}`),
		ChooseTool:       wire.Form(`{"mode":"ANY","allowedFunctionNames":[$name]}`),
		Structural: []string{
			"thought", "functionCall", "function_call", "functionResponse", "function_response", "response",
			"inlineData", "inline_data", "fileData", "file_data", "mimeType", "mime_type",
		},
	},
	IDs:   wire.IDs{Prefix: "call_", Optional: true, Names: ident.Grammar{Max: 128, Limited: true, Extra: "_.:-", Letter: true}},
	Media: mediaRules,
	Tools: toolRules,
	Rules: wire.Rules{
		ObjectArguments: true,
		ResultsInOrder:  true,
		ResultsNeedName: true,
		UserFirst:       true,
		UserThenCall:    true,
		NeedsMessage:    true,
		EmptyText:       wire.NoEmptyText,
		SplitsText:      true,
		StandIn:         wire.StandIn{Signature: ForeignSignature},
	},
	Hooks: wire.Hooks{
		FitInherited:   fitThinkingConfig,
		Returns:        returns,
		HoldsCall:      holdsCall,
		TakesErrorFlag: wire.Always,
		FitParts:       fitResponses,
		AfterResults:   func(*wire.Export, *wire.Part) wire.Sequel { return wire.NewMessage },
		Slot:           slot,
		RefusesOwnTool: refusesOwnTool,
		WriteShorthand: writeOneContent,
	},
	Answers: wire.Answers{
		Protocol:   protocol,
		Read:       readAnswer,
		Stops:      wire.Stops{Done: "STOP", Calls: "STOP", Full: "MAX_TOKENS", Refused: "SAFETY"},
		Write:      writeAnswer,
		WriteError: writeError,
		Deliver:    deliver,
	},
}

const systemPrompt = `{"parts":$parts}`

// holdsCall allows a result at the very start of a request that goes on from cached content.
func holdsCall(x *wire.Export, result *wire.Part) bool {
	return x.Layout.HeldState(x.Settings) != nil && result.Turn == x.Parts[0].Turn
}

// slot puts all of a result but its text in a list beside the response.
func slot(p *wire.Part) wire.Slot {
	inResult := p.Role == canonical.RoleTool && !p.Is(canonical.KindResult)
	if inResult && !p.Is(canonical.KindText) {
		return wire.InImages
	}
	return wire.InContent
}

func writeOneContent(x *wire.Export, dst []byte, m *wire.Message, kind jsonx.Kind) []byte {
	if kind != jsonx.Object {
		return dst
	}
	return x.WriteMessage(dst, m)
}

var urlPath = regexp.MustCompile(`/([^/]+):(generateContent|streamGenerateContent)$`)

func pathFor(model string, stream bool) (path, query string) {
	path = "/models/" + url.PathEscape(strings.TrimPrefix(model, "models/"))
	if stream {
		return path + ":streamGenerateContent", "alt=sse"
	}
	return path + ":generateContent", ""
}
