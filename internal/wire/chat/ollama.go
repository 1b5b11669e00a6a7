package chat

import (
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/wire"
)

// Ollama is Ollama's own API. Its requests are like those of Chat Completions, but not its answers.
var Ollama = vendor("ollama", func(f *wire.Format) {
	f.IsRequest = isOllamaRequest
	f.Endpoint = wire.Endpoint{Path: "/api/chat"}
	f.Layout.Choice = nil
	f.Layout.Limit = []wire.Path{{"options", "num_predict"}}
	f.Layout.Reasoning = ollamaThink
	f.Layout.Stream = `{"stream":true}`
	f.Layout.NoStream = `{"stream":false}`
	f.Portable = ollamaSettings
	f.Read.Entry = quirks{untypedCalls: true}.readMessage
	f.Forms.UserMessage = wire.Form(`{"role":"user","content":$content|"","images":$images}`)
	f.Forms.AssistantMessage = wire.Form(`{"role":"assistant","content":$content|"","tool_calls":$calls,"thinking":$think}`)
	f.Forms.Call = wire.Form(`{"id":$id,"function":{"name":$name,"arguments":$args}}`)
	f.Forms.Result = wire.Form(`{"role":"tool","tool_call_id":$id,"tool_name":$name,"content":$content|""}`)
	f.Forms.Media = ollamaMedia
	f.Forms.ChooseAuto = nil
	f.Forms.ChooseNone = nil
	f.Forms.ChooseAny = nil
	f.Forms.ChooseTool = nil
	f.IDs.Optional = true
	f.IDs.Names = ident.Grammar{}
	f.Rules.ObjectArguments = true
	f.Rules.ResultsInOrder = true
	f.Rules.TextContent = true
	f.Rules.EmptyAnswer = true
	// Its own images have no form, so media that has one is a block of some other format.
	f.Hooks.RefusesOwnMedia = func(*wire.Export, *wire.Part, *canonical.Media) bool { return true }
	f.Hooks.FitMessages = fitOwnForms() // it takes an empty list of calls
	f.Hooks.Slot = ollamaSlot
	ollamaTools(&f.Tools)
	f.Answers = ollamaAnswers
})

func isOllamaRequest(body, history *jsonx.Value) bool {
	if hasAny(body, "options", "think", "keep_alive", "format") {
		return true
	}
	return slices.ContainsFunc(history.Items(), func(msg *jsonx.Value) bool {
		gatewayImages := msg.Get("images").First().Kind() == jsonx.Object // Ollama's are strings
		return hasAny(msg, "images", "tool_name", "thinking") && !gatewayImages
	})
}

var ollamaImage = wire.Form(`$data`)

func ollamaMedia(m *canonical.Media, _ *models.Traits) *jsonx.Template {
	if media.IsImage(m) && media.HasData(m) {
		return ollamaImage
	}
	return nil
}

func ollamaSlot(p *wire.Part) wire.Slot {
	if p.Is(canonical.KindMedia) {
		return wire.InImages
	}
	return slot(p)
}
