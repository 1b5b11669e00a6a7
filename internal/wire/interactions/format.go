// Package interactions is the family of Google's Interactions API, whose history is a list of steps.
package interactions

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
	"github.com/histstore/histstore/internal/wire/gemini"
)

// Format is the Interactions API.
var Format = &wire.Format{
	Name:     "gemini-interactions",
	Family:   family,
	Endpoint: wire.Endpoint{Version: gemini.Format.Endpoint.Version, Path: "/interactions", KeyHeader: gemini.Format.Endpoint.KeyHeader},
	Layout: wire.Layout{
		History:  "input",
		System:   "system_instruction",
		Model:    []string{"model"},
		Tools:    wire.Path{"tools"},
		Choice:   wire.Path{"generation_config", "tool_choice"},
		Limit:    []wire.Path{{"generation_config", "max_output_tokens"}},
		Effort:   thinkingLevel,
		Groups:   []string{"generation_config"},
		State:    []string{"previous_interaction_id"},
		Stream:   `{"stream":true}`,
		Defaults: func(*models.Traits) string { return `{"store":false}` },
	},
	Portable: portableSettings,
	Read: wire.Reading{
		Entry:         readStep,
		Block:         readBlock,
		Tool:          wire.ReadFlatTool,
		Choice:        readChoice,
		System:        readSystem,
		Shorthand:     readShorthand,
		IsOutputBlock: isContentBlock,
	},
	Forms: wire.Forms{
		SystemPrompt:     wire.Form(`$string`),
		UserMessage:      wire.Form(`{"type":"user_input","content":$parts}`),
		AssistantMessage: wire.Form(`{"type":"model_output","content":$parts}`),
		Text:             wire.Form(`{"type":"text","text":$text}`),
		Call:             wire.Form(`{"type":"function_call","id":$id,"name":$name,"arguments":$args}`),
		Result:           wire.Form(`{"type":"function_result","call_id":$id,"name":$name,"result":$content|"","is_error":$error}`),
		Reasoning:        wire.Form(`{"type":"thought","signature":$signature}`),
		Media:            mediaForm,
		Tool:             wire.Form(`{"type":"function","name":$name,"description":$description,"parameters":$schema}`),
		ChooseAuto:       wire.Form(`"auto"`),
		ChooseNone:       wire.Form(`"none"`),
		ChooseAny:        wire.Form(`"any"`),
		ChooseTool:       wire.Form(`{"allowed_tools":{"mode":"any","tools":[$name]}}`),
		Structural:       []string{"mime_type"},
		Readable:         []string{"result", "urls"},
	},
	IDs:   wire.IDs{Prefix: "call_", Names: gemini.Format.IDs.Names},
	Media: mediaRules,
	Tools: toolRules,
	Rules: wire.Rules{
		ObjectArguments: true,
		ResultsNeedName: true,
		UserFirst:       true,
		UserThenCall:    true,
		NeedsMessage:    true,
		EmptyText:       wire.NoEmptyText,
		// Google documents this signature for calls that Gemini did not make.
		StandIn: wire.StandIn{Reasoning: &stored.Block{Kind: canonical.KindReasoning}, Signature: "skip_thought_signature_validator"},
	},
	Hooks: wire.Hooks{
		NeedsSignature:     func(*wire.Export, *stored.Turn) bool { return true },
		Incomplete:         cutServerCalls,
		HoldsCall:          holdsCall,
		TakesErrorFlag:     wire.Always,
		TakesMediaInResult: func(m *canonical.Media, _ *models.Traits) bool { return media.IsImage(m) },
		FitParts:           dropLateThoughts,
		IsContent:          isContent,
		WriteShorthand:     writeShorthand,
	},
	Answers: wire.Answers{
		Protocol:   protocol,
		Read:       readAnswer,
		Stops:      wire.Stops{Done: "completed", Calls: "requires_action", Full: incomplete},
		Write:      writeAnswer,
		WriteError: writeError,
	},
}
