package responses

import (
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/portable"
	"github.com/histstore/histstore/internal/wire"
)

var (
	effort     = wire.Path{"reasoning", "effort"}
	textFormat = wire.Path{"text", "format"}
)

var portableSettings = wire.Portable{
	Temperature:    wire.Path{"temperature"},
	TopP:           wire.Path{"top_p"},
	MaxTemperature: 2,
	Parallel:       wire.Path{"parallel_tool_calls"},
	StrictTools:    true,
	TakeThinking:   takeThinking,
	SetThinking:    wire.SetEffort,
	TakeSchema:     func(settings *jsonx.Value) *jsonx.Value { return textFormat.TakeSchema(settings, "schema") },
	SetSchema:      setSchema,
	Schemas:        wire.StrictOrLoose,
}

func takeThinking(settings *jsonx.Value) portable.Thinking {
	return portable.Thinking{Effort: effort.TakeEffort(settings)}
}

func setSchema(settings, schema *jsonx.Value, strict bool) {
	const format = `{"type":"json_schema","name":%s,"strict":%t,"schema":%s}`
	textFormat.Set(settings, wire.Build(format, wire.SchemaName, strict, schema.Append(nil)))
}
