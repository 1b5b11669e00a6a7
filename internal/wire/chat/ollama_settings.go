package chat

import (
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/portable"
	"github.com/histstore/histstore/internal/wire"
)

var (
	ollamaThink  = wire.Path{"think"}
	ollamaFormat = wire.Path{"format"}
)

var ollamaSettings = wire.Portable{
	Temperature:    wire.Path{"options", "temperature"},
	TopP:           wire.Path{"options", "top_p"},
	Stop:           wire.Path{"options", "stop"},
	MaxTemperature: 2,
	TakeThinking:   takeOllamaThinking,
	SetThinking:    setOllamaThinking,
	TakeSchema:     func(settings *jsonx.Value) *jsonx.Value { return ollamaFormat.TakeSchema(settings) },
	SetSchema:      func(settings, schema *jsonx.Value, _ bool) { ollamaFormat.Set(settings, schema) },
}

func takeOllamaThinking(settings *jsonx.Value) portable.Thinking {
	if ollamaThink.Get(settings).Kind() == jsonx.Bool {
		return portable.Switched(ollamaThink.Take(settings).True())
	}
	return portable.Thinking{Effort: ollamaThink.TakeEffort(settings)}
}

// setOllamaThinking gives a level only to gpt-oss, which ignores true and false. Other models have no levels.
func setOllamaThinking(x *wire.Export, t portable.Thinking) {
	if x.Traits.Line == models.GPTOSS {
		ollamaThink.Set(x.Settings, jsonx.Text(t.LevelWithin("low", "high")))
		return
	}
	ollamaThink.Set(x.Settings, wire.Build("%t", !t.IsOff()))
}
