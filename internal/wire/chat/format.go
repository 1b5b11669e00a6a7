// Package chat is the family of OpenAI's Chat Completions, and of the vendors that follow it.
// Each format is one file, which says how it differs from what [vendor] returns.
package chat

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/wire"
)

// vendor returns a complete format that is plain Chat Completions with images, as change leaves it.
func vendor(name string, change func(f *wire.Format)) *wire.Format {
	f := &wire.Format{
		Name:     name,
		Family:   family,
		Endpoint: wire.Endpoint{Version: "/v1", Path: "/chat/completions"},
		Layout: wire.Layout{
			History:    "messages",
			Model:      []string{"model"},
			Tools:      wire.Path{"tools"},
			Choice:     wire.Path{"tool_choice"},
			Limit:      []wire.Path{{"max_tokens"}, {"max_completion_tokens"}},
			Effort:     effort,
			OldTools:   "functions",
			OldChoice:  "function_call",
			OtherTools: []string{"functions", "mcp_servers"},
			NeedTools:  []string{"parallel_tool_calls"},
			Stream:     `{"stream":true,"stream_options":{"include_usage":true}}`,
		},
		Portable: portableSettings,
		Read: wire.Reading{
			Entry:         quirks{}.readMessage,
			Block:         readBlock,
			Tool:          readTool,
			Choice:        wire.ReadChoice,
			IsOutputBlock: isOutputBlock,
			ToolRole:      true,
		},
		Forms: wire.Forms{
			SystemMessage:    wire.Form(`{"role":"system","content":$content|""}`),
			UserMessage:      wire.Form(`{"role":"user","content":$content|""}`),
			AssistantMessage: wire.Form(`{"role":"assistant","content":$content|"","tool_calls":$calls,"reasoning_content":$think}`),
			Text:             wire.Form(`{"type":"text","text":$text}`),
			Call:             wire.Form(`{"id":$id,"type":"function","function":{"name":$name,"arguments":$args}}`),
			Result:           wire.Form(`{"role":"tool","tool_call_id":$id,"content":$content|""}`),
			Media:            imagesOnly,
			Tool:             wire.Form(`{"type":"function","function":{"name":$name,"description":$description,"parameters":$schema}}`),
			ChooseAuto:       wire.Form(`"auto"`),
			ChooseNone:       wire.Form(`"none"`),
			ChooseAny:        wire.Form(`"required"`),
			ChooseTool:       wire.Form(`{"type":"function","function":{"name":$name}}`),
			Structural:       []string{"function", "custom", "image_url", "file", "filename", "input_audio", "format"},
		},
		Media: wire.MediaRules{References: []string{"file_id"}},
		Tools: toolRules,
		IDs:   wire.IDs{Prefix: "call_", Names: ident.Name64},
		Rules: wire.Rules{ResultMessages: true, EmptyMessage: true},
		Hooks: wire.Hooks{
			RefusesOwnMedia: refusesOwnMedia,
			Returns:         returns,
			NeedsSignature:  needsSignature,
			FitReasoning:    fitReasoning,
			Resumes:         func(x *wire.Export, last *wire.Part) bool { return isPrefill(x, last.Turn) },
			IsPrefill:       isPrefill,
			ResultForm:      resultForm,
			FitAnswer:       refusalsAsText,
			NeedsStandIn:    needsStandIn,
			FitMessages:     fitOwnForms(dropEmptyCalls),
			Slot:            slot,
		},
		Answers: wire.Answers{
			Protocol:   protocol,
			Read:       readAnswer,
			Stops:      wire.Stops{Done: "stop", Calls: "tool_calls", Full: "length", Refused: "content_filter"},
			Write:      writeAnswer,
			WriteError: writeError,
		},
	}
	change(f)
	addReasoningField(memberFor(f.Forms.AssistantMessage, wire.HoleThink))
	return f
}

// Forms that several vendors have.
var (
	imageForm   = wire.Form(`{"type":"image_url","image_url":{"url":$url}}`)
	namedResult = wire.Form(`{"role":"tool","tool_call_id":$id,"name":$name,"content":$content|""}`)
)

func imagesOnly(m *canonical.Media, _ *models.Traits) *jsonx.Template {
	if media.IsImage(m) {
		return imageForm
	}
	return nil
}
