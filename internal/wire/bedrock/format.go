// Package bedrock is the family of Amazon Bedrock's Converse API.
package bedrock

import (
	"net/url"
	"regexp"

	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/wire"
	"github.com/histstore/histstore/internal/wire/claude"
)

// Format is the Converse API.
var Format = &wire.Format{
	Name:     claude.Bedrock,
	Family:   family,
	Endpoint: wire.Endpoint{Path: "/model/MODEL/converse", Pattern: urlPath, ForModel: pathFor},
	Layout: wire.Layout{
		History:    "messages",
		System:     "system",
		Model:      []string{"model", "modelId"},
		ModelInURL: true,
		Tools:      wire.Path{"toolConfig", "tools"},
		Choice:     wire.Path{"toolConfig", "toolChoice"},
		Limit:      []wire.Path{{"inferenceConfig", "maxTokens"}},
		Thinking:   thinking,
		Effort:     effort,
		Groups:     []string{"inferenceConfig", modelFields},
	},
	Portable: portableSettings,
	Read:     wire.Reading{Entry: readMessage, Block: readBlock, Tool: readTool, Choice: readChoice, UntypedBlocks: true},
	Forms: wire.Forms{
		SystemPrompt:     wire.Form(`$parts`),
		UserMessage:      wire.Form(`{"role":"user","content":$parts}`),
		AssistantMessage: wire.Form(`{"role":"assistant","content":$parts}`),
		Text:             wire.Form(`{"text":$text}`),
		Call:             wire.Form(`{"toolUse":{"toolUseId":$id,"name":$name,"input":$args}}`),
		Result:           wire.Form(`{"toolResult":{"toolUseId":$id,"content":$parts,"status":$status}}`),
		Reasoning:        wire.Form(`{"reasoningContent":{"reasoningText":{"text":$text,"signature":$signature}}}`),
		Redacted:         wire.Form(`{"reasoningContent":{"redactedContent":$signature}}`),
		Media:            mediaForm,
		Tool:             wire.Form(`{"toolSpec":{"name":$name,"description":$description,"inputSchema":{"json":$schema}}}`),
		ChooseAuto:       wire.Form(`{"auto":{}}`),
		ChooseAny:        wire.Form(`{"any":{}}`),
		ChooseTool:       wire.Form(`{"tool":{"name":$name}}`),
		Structural:       []string{"toolUse", "toolResult", "image", "document", "video", "audio", "format", "source", "toolSpec", "inputSchema"},
	},
	IDs:     wire.IDs{Prefix: "tooluse_", Grammar: idGrammar, RawGrammar: rawGrammar, Unique: true, Names: ident.Name64},
	Media:   mediaRules,
	Tools:   toolRules,
	Markers: wire.Markers{Takes: takesCachePoints, Crosses: true, Form: cachePoint, Apart: true},
	Rules: wire.Rules{
		ObjectArguments:      true,
		NeedsTools:           true,
		NoEmptyResult:        true,
		Alternate:            true,
		UserFirst:            true,
		NeedsMessage:         true,
		MediaFromUserOnly:    true,
		EmptyText:            wire.NoBlankText,
		SplitsText:           true,
		ReasoningNeedsSequel: true,
		Sealed:               true,
	},
	Hooks: wire.Hooks{
		FitInherited:       fitToModel,
		RefusesOwnMedia:    refusesOwnMedia,
		Returns:            returns,
		NeedsSignature:     needsSignature,
		FitReasoning:       wrapRedacted,
		PrecedesCalls:      precedesCalls,
		TakesErrorFlag:     takesRichResults,
		TakesMediaInResult: takesMediaInResult,
		IgnoresSeal:        claude.ThinksOnBudget,
		FitParts:           fitParts,
		AfterResults:       afterResults,
		FitMessages:        fitMedia,
		FitSettings:        claude.FitSettings,
		AllowsForcing:      claude.AllowsForcing,
	},
	Answers: wire.Answers{
		Protocol:       protocol,
		Read:           readAnswer,
		Stops:          wire.Stops{Done: "end_turn", Calls: "tool_use", Full: "max_tokens", Refused: "content_filtered"},
		ClosesCutCalls: true,
		Write:          writeAnswer,
		WriteError:     writeError,
		Deliver:        deliver,
	},
}

var idGrammar = ident.Grammar{Max: 64, Limited: true, Extra: "_.:-"}

var urlPath = regexp.MustCompile(`/model/(.+)/converse(-stream)?$`) // an ARN has slashes

func pathFor(model string, stream bool) (path, query string) {
	path = "/model/" + url.PathEscape(model) + "/converse"
	if stream {
		path += "-stream"
	}
	return path, ""
}
