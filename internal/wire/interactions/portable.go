package interactions

import (
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/portable"
	"github.com/histstore/histstore/internal/wire"
	"github.com/histstore/histstore/internal/wire/gemini"
)

var (
	thinkingLevel  = wire.Path{"generation_config", "thinking_level"}
	responseFormat = wire.Path{"response_format"}
)

var portableSettings = wire.Portable{
	Temperature:    wire.Path{"generation_config", "temperature"},
	TopP:           wire.Path{"generation_config", "top_p"},
	Stop:           wire.Path{"generation_config", "stop_sequences"},
	MaxTemperature: 2,
	MaxStops:       gemini.MaxStops,
	TakeThinking:   takeThinking,
	SetThinking:    setThinking,
	TakeSchema:     takeSchema,
	SetSchema:      setSchema,
}

func takeThinking(settings *jsonx.Value) portable.Thinking {
	return portable.Thinking{Effort: thinkingLevel.TakeEffort(settings)}
}

func setThinking(x *wire.Export, t portable.Thinking) {
	thinkingLevel.Set(x.Settings, jsonx.Text(t.LevelWithin("minimal", "high")))
}

// takeSchema reads the format of a text, which may be in a list of one.
func takeSchema(settings *jsonx.Value) *jsonx.Value {
	if list := responseFormat.Get(settings); len(list.Items()) == 1 && list.First().Get("schema").Kind() == jsonx.Object {
		return responseFormat.Take(settings).First().Get("schema")
	}
	return responseFormat.TakeSchema(settings, "schema")
}

func setSchema(settings, schema *jsonx.Value, _ bool) {
	responseFormat.Set(settings, wire.Build(`{"type":"text","mime_type":"application/json","schema":%s}`, schema.Append(nil)))
}
