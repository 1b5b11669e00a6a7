package chat

import (
	"net/url"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
	"github.com/histstore/histstore/internal/wire/claude"
)

// maxCallID is the length of the longest id that every host takes.
const maxCallID = 40

// OpenAI is Chat Completions as OpenAI has it, and as compatible hosts such as Groq, OpenRouter and vLLM take it.
var OpenAI = vendor("openai-chat", func(f *wire.Format) {
	f.Layout.Limit = []wire.Path{{"max_completion_tokens"}, {"max_tokens"}}
	f.Read.Entry = quirks{dropEmptyCalls: true}.readMessage
	f.Portable.SetThinking = setHostedThinking
	f.Read.DeveloperRole = true
	f.Forms.AssistantMessage = wire.Form(`{"role":"assistant","content":$content|null,"tool_calls":$calls,"reasoning_content":$think}`)
	f.Forms.Media = openAIMedia
	f.Media.Vendor = models.GPT
	f.IDs.Grammar = ident.Grammar{Max: maxCallID}
	f.IDs.RawGrammar = openAIRawGrammar
	openAITools(&f.Tools)
	f.Rules.OldTools = true
	f.Rules.TextResults = true
	f.Rules.EmptyAnswer = true
	f.Rules.SharedByVendors = true
	f.Rules.RunsTemplates = true
	f.Markers = wire.Markers{Takes: isClaude, Form: claude.Ephemeral, InsideResults: true}
	f.Hooks.FitInherited = fitToOpenAIModel
	f.Hooks.FitParts = fitClaudesCacheMarkers
	f.Hooks.ForModel = forHostedModel
	f.Hooks.FitAnswer = joinSignedThoughts
	fitOwn := fitOwnForms(dropEmptyCalls, fitNames, dropResponseMembers, dropGatewayMarkers, fitOwnSignatures)
	f.Hooks.FitMessages = func(x *wire.Export) {
		fitOwn(x)
		avoidNullContent(x)
		addSignatures(x)
	}
	f.Answers.Deliver = deliverUsageIfAsked
})

var (
	openAIFile  = wire.Form(`{"type":"file","file":{"filename":$file,"file_data":$url}}`)
	openAIAudio = wire.Form(`{"type":"input_audio","input_audio":{"data":$data,"format":$format}}`)
)

func openAIMedia(m *canonical.Media, model *models.Traits) *jsonx.Template {
	switch {
	case media.IsImage(m):
		return imageForm
	case media.IsPDF(m) && media.HasData(m):
		return openAIFile
	case media.IsSpeech(m) && !model.Media.NoAudio:
		return openAIAudio
	}
	return nil
}

// openAIRawGrammar lets an id that arrived in this format be as long as newer models take.
func openAIRawGrammar(x *wire.Export, t *stored.Turn) ident.Grammar {
	grammar := x.IDs.Grammar
	if x.Native(t) && grammar.Max == maxCallID {
		grammar.Max = 64
	}
	return grammar
}

// avoidNullContent gives an answer "" for its content, as null is taken only beside calls, a refusal or audio.
func avoidNullContent(x *wire.Export) {
	saysSomething := func(p wire.Part) bool { return p.Block != nil && !p.Is(canonical.KindReasoning) }
	for i := range x.Messages {
		m := &x.Messages[i]
		if m.Role != canonical.RoleAssistant || slices.ContainsFunc(m.Parts, saysSomething) {
			continue
		}
		content := m.Form.Get("content")
		if content.Hole() == "" || hasFallback(content, `""`) || m.Form.Get("audio").Kind() == jsonx.Object {
			continue
		}
		m.Form = m.Form.Edit(func(msg *jsonx.Value) { msg.Set("content", jsonx.NewHole(content.Hole(), `""`)) })
		if t := m.Parts[0].Turn; !arrivedEmpty(x, t, "content") {
			x.Note(wire.ChangeEmptyContent, t, `an answer with no content gets ""`)
		}
	}
}

// deliverUsageIfAsked leaves the usage out of a stream. Its chunk has no choices, which only a client that asked expects.
func deliverUsageIfAsked(_ *url.URL, settings, response *jsonx.Value) (*jsonx.Value, bool) {
	streamed := settings.Get("stream").True()
	if streamed && !settings.Get("stream_options", "include_usage").True() {
		response.Delete("usage")
	}
	return response, streamed
}
