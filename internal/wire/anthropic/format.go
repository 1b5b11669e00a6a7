// Package anthropic is the family of Anthropic's Messages API.
package anthropic

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
	"github.com/histstore/histstore/internal/wire/claude"
)

// Format is the Messages API.
var Format = &wire.Format{
	Name:     claude.Anthropic,
	Family:   family,
	Endpoint: wire.Endpoint{Path: "/v1/messages", KeyHeader: "X-Api-Key", Headers: map[string]string{"Anthropic-Version": "2023-06-01"}},
	Layout: wire.Layout{
		History:    "messages",
		System:     "system",
		Model:      []string{"model"},
		Tools:      wire.Path{"tools"},
		Choice:     wire.Path{"tool_choice"},
		Limit:      []wire.Path{{"max_tokens"}},
		Thinking:   thinking,
		Effort:     effort,
		OtherTools: []string{"mcp_servers"},
		Stream:     `{"stream":true}`,
	},
	Portable: portableSettings,
	Read:     wire.Reading{Entry: readMessage, Block: readBlock, Tool: readTool, Choice: wire.ReadChoice},
	Forms: wire.Forms{
		SystemPrompt:     wire.Form(`$content`),
		SystemMessage:    wire.Form(`{"role":"system","content":$parts}`),
		UserMessage:      wire.Form(`{"role":"user","content":$parts}`),
		AssistantMessage: wire.Form(`{"role":"assistant","content":$parts}`),
		Text:             wire.Form(`{"type":"text","text":$text}`),
		Call:             wire.Form(`{"type":"tool_use","id":$id,"name":$name,"input":$args}`),
		Result:           wire.Form(`{"type":"tool_result","tool_use_id":$id,"content":$content,"is_error":$error}`),
		Reasoning:        wire.Form(`{"type":"thinking","thinking":$text,"signature":$signature}`),
		Redacted:         wire.Form(`{"type":"redacted_thinking","data":$signature}`),
		Media:            mediaForm,
		Tool:             wire.Form(`{"name":$name,"description":$description,"input_schema":$schema}`),
		ChooseAuto:       wire.Form(`{"type":"auto"}`),
		ChooseNone:       wire.Form(`{"type":"none"}`),
		ChooseAny:        wire.Form(`{"type":"any"}`),
		ChooseTool:       wire.Form(`{"type":"tool","name":$name}`),
		Structural:       []string{"source", "media_type", "title"},
	},
	IDs:     wire.IDs{Prefix: "toolu_", Grammar: claude.IDs, Unique: true, Names: ident.Name128},
	Media:   mediaRules,
	Tools:   toolRules,
	Markers: wire.Markers{Takes: func(*wire.Export) bool { return true }, Crosses: true, Form: claude.Ephemeral},
	Rules: wire.Rules{
		ObjectArguments:      true,
		RunsTemplates:        true,
		JoinsMessages:        true,
		NeedsMessage:         true,
		EmptyText:            wire.NoBlankText,
		SplitsText:           true,
		ReasoningNeedsSequel: true,
		Sealed:               true,
	},
	Hooks: wire.Hooks{
		TakesSystem:        takesSystem,
		RefusesOwnMedia:    refusesOwnMedia,
		Returns:            returns,
		NeedsSignature:     func(*wire.Export, *stored.Turn) bool { return true },
		ForModel:           assumeClaude,
		FitReasoning:       unwrapRedacted,
		IsPrefill:          func(_ *wire.Export, t *stored.Turn) bool { return len(t.Blocks) == 0 },
		PrecedesCalls:      precedesCalls,
		Incomplete:         unreturnable,
		FitAnswer:          fitAnswer,
		Resumes:            resumes,
		TakesErrorFlag:     wire.Always,
		TakesMediaInResult: func(*canonical.Media, *models.Traits) bool { return true },
		IgnoresSeal:        claude.ThinksOnBudget,
		FitParts:           claude.FitCacheMarkers,
		FitMessages:        dropLeftovers,
		FitSettings:        fitSettings,
		AllowsForcing:      claude.AllowsForcing,
	},
	Answers: wire.Answers{
		Protocol:       protocol,
		Read:           readAnswer,
		Stops:          wire.Stops{Done: "end_turn", Calls: "tool_use", Full: "max_tokens", Refused: "refusal"},
		ClosesCutCalls: true,
		Write:          writeAnswer,
		WriteError:     writeError,
	},
}
