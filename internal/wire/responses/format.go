// Package responses is the family of OpenAI's Responses API.
package responses

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/wire"
	"github.com/histstore/histstore/internal/wire/chat"
)

// Format is the Responses API.
var Format = &wire.Format{
	Name:     "openai-responses",
	Family:   family,
	Endpoint: wire.Endpoint{Version: "/v1", Path: "/responses"},
	Layout: wire.Layout{
		History:    "input",
		System:     "instructions",
		Model:      []string{"model"},
		Tools:      wire.Path{"tools"},
		Choice:     wire.Path{"tool_choice"},
		Limit:      []wire.Path{{"max_output_tokens"}},
		MinLimit:   16,
		Reasoning:  wire.Path{"reasoning"},
		Effort:     effort,
		OtherTools: []string{"prompt"},
		NeedTools:  []string{"parallel_tool_calls"},
		State:      []string{"previous_response_id", "conversation"},
		Stream:     `{"stream":true}`,
		Defaults:   defaults,
	},
	Portable: portableSettings,
	Read: wire.Reading{
		Entry:         readItem,
		Block:         readPart,
		Tool:          wire.ReadFlatTool,
		Choice:        wire.ReadChoice,
		Shorthand:     wire.ReadStringShorthand,
		DeveloperRole: true,
	},
	Builtins: builtins,
	Forms: wire.Forms{
		SystemPrompt:     wire.Form(`$content`),
		SystemMessage:    wire.Form(`{"type":"message","role":"system","content":$content|""}`),
		UserMessage:      wire.Form(`{"type":"message","role":"user","content":$content|""}`),
		AssistantMessage: wire.Form(`{"type":"message","role":"assistant","content":$content|""}`),
		Text:             wire.Form(`{"type":"input_text","text":$text}`),
		AssistantText:    wire.Form(`{"type":"output_text","text":$text,"annotations":[]}`),
		Call:             wire.Form(`{"type":"function_call","id":$item,"call_id":$id,"name":$name,"arguments":$args}`),
		Result:           wire.Form(`{"type":"function_call_output","call_id":$id,"output":$content|""}`),
		Reasoning:        wire.Form(`{"type":"reasoning","id":$item,"summary":[],"encrypted_content":$signature}`),
		Media:            mediaForm,
		Tool:             wire.Form(`{"type":"function","name":$name,"description":$description,"parameters":$schema,"strict":false}`),
		ChooseAuto:       wire.Form(`"auto"`),
		ChooseNone:       wire.Form(`"none"`),
		ChooseAny:        wire.Form(`"required"`),
		ChooseTool:       wire.Form(`{"type":"function","name":$name}`),
		Structural:       structural,
	},
	IDs:   wire.IDs{Prefix: "call_", Grammar: ident.Grammar{Max: 64}, Unique: true, Names: ident.Name128},
	Media: mediaRules,
	Tools: toolRules,
	Rules: wire.Rules{
		ResultMessages:        true,
		ResultsAnywhere:       true,
		RunsTemplates:         true,
		LeadingSystemMessages: true,
		EmptyMessage:          true,
	},
	Hooks: wire.Hooks{
		FitInherited:       fitInherited,
		ForModel:           forModel,
		Returns:            returns,
		NeedsSignature:     needsSignature,
		FitAnswer:          fitAnswer,
		Incomplete:         foreignServerItems,
		HoldsCall:          holdsCall,
		ResultForm:         resultForm,
		TakesMediaInResult: func(*canonical.Media, *models.Traits) bool { return true },
		FitParts:           fillOutputs,
		FitMessages:        dropLeftovers,
		IsContent:          isContent,
		WriteShorthand:     wire.WriteStringShorthand,
	},
	Answers: wire.Answers{
		Protocol:   protocol,
		Read:       readAnswer,
		Stops:      wire.Stops{Done: "completed", Calls: "completed", Full: "max_output_tokens", Refused: "content_filter"},
		Write:      writeAnswer,
		WriteError: chat.OpenAI.Answers.WriteError,
	},
}

// structural also has the members of built-in calls and outputs that other formats get as arguments or text.
var structural = []string{
	"filename", "input_audio", "format",
	"actions", "approve", "arguments", "execution", "name", "output", "reason", "server_label", "tools",
}

// defaults asks the provider to keep nothing, and so to hand over the reasoning.
func defaults(model *models.Traits) string {
	if model.Thinking.Never {
		return `{"store":false}`
	}
	return `{"store":false,"include":["reasoning.encrypted_content"]}`
}
