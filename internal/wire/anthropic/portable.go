package anthropic

import (
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/portable"
	"github.com/histstore/histstore/internal/wire"
	"github.com/histstore/histstore/internal/wire/claude"
)

var (
	thinking     = wire.Path{"thinking"}
	effort       = wire.Path{"output_config", "effort"}
	outputFormat = wire.Path{"output_config", "format"}
	betaFormat   = wire.Path{"output_format"} // its place while it was a beta
)

var portableSettings = wire.Portable{
	Temperature:    wire.Path{"temperature"},
	TopP:           wire.Path{"top_p"},
	Stop:           wire.Path{"stop_sequences"},
	MaxTemperature: 1,
	StrictTools:    true,
	TakeThinking:   takeThinking,
	SetThinking:    claude.SetThinking,
	TakeSchema:     takeSchema,
	SetSchema:      setSchema,
	Schemas:        wire.OnlyStrict,
}

func takeThinking(settings *jsonx.Value) portable.Thinking {
	return claude.TakeThinking(settings, thinking, effort)
}

func takeSchema(settings *jsonx.Value) *jsonx.Value {
	if schema := outputFormat.TakeSchema(settings, "schema"); schema != nil {
		return schema
	}
	return betaFormat.TakeSchema(settings, "schema")
}

func setSchema(settings, schema *jsonx.Value, _ bool) {
	outputFormat.Set(settings, wire.Build(`{"type":"json_schema","schema":%s}`, schema.Append(nil)))
}
