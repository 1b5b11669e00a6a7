package histeino_test

import (
	"errors"
	"testing"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/schema"

	histeino "github.com/histstore/histstore/contrib/eino"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

func TestBadOptions(t *testing.T) {
	for want, spoil := range map[string]func(*app){
		"needs a conversation":    func(a *app) { a.chat = nil },
		"Options.Model is empty":  func(a *app) { a.opts.Model = "" },
		"component speaks":        func(a *app) { a.opts.Format = provider.Gemini },
		"Format must be":          func(a *app) { a.config.Model = &scripted{} },
		"At or Repeat":            func(a *app) { a.opts.Export.Repeat = 2 },
		"Summarize or Refused":    func(a *app) { a.opts.Export.Summarize = &history.SummaryOptions{} },
		"ModelFailoverConfig is ": func(a *app) { a.config.ModelFailoverConfig = &adk.ModelFailoverConfig[*schema.Message]{} },
	} {
		a := newApp(t, way{format: provider.Anthropic}, forecaster)
		spoil(a)
		_, err := histeino.NewAgent(t.Context(), a.chat, &a.config, a.opts)
		fails(t, err, want)
		equal(t, errors.Is(err, history.ErrInvalid), true)
	}
}

func TestBadInputStoresNothing(t *testing.T) {
	image := schema.MessageInputPart{Type: schema.ChatMessagePartTypeImageURL}
	byID := image
	byID.Image = &schema.MessageInputImage{MessagePartCommon: schema.MessagePartCommon{FileID: new("file_1")}}
	for want, message := range map[string]*schema.Message{
		`the role is "assistant"`:    schema.AssistantMessage("Hello.", nil),
		`the role is "tool"`:         schema.ToolMessage("Sun", "raw_1"),
		"has no text or attachment":  withParts(image),
		"needs Base64Data or a URL":  withParts(byID),
		"MultiContent is deprecated": {Role: schema.User, MultiContent: []schema.ChatMessagePart{{Text: "Hi."}}}, //nolint:staticcheck // It must be refused.
	} {
		a := newApp(t, way{format: provider.Anthropic}, forecaster)
		err := a.run(t.Context(), schema.UserMessage("Hi."), message)
		fails(t, err, want)
		fails(t, err, "message 2")
		_, err = a.chat.Info(t.Context())
		equal(t, errors.Is(err, history.ErrNotFound), true)
	}
}
