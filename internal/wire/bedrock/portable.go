package bedrock

import (
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/portable"
	"github.com/histstore/histstore/internal/wire"
	"github.com/histstore/histstore/internal/wire/claude"
)

var (
	thinking   = wire.Path{modelFields, "thinking"}
	effort     = wire.Path{modelFields, "output_config", "effort"}
	textFormat = wire.Path{"outputConfig", "textFormat"}
)

var portableSettings = wire.Portable{
	Temperature:    wire.Path{"inferenceConfig", "temperature"},
	TopP:           wire.Path{"inferenceConfig", "topP"},
	Stop:           wire.Path{"inferenceConfig", "stopSequences"},
	MaxTemperature: 1,
	StrictTools:    true,
	TakeThinking:   takeThinking,
	SetThinking:    setThinking,
	TakeSchema:     takeSchema,
	SetSchema:      setSchema,
	Schemas:        wire.OnlyStrict,
	RefusesSchemas: refusesSchemas,
}

func takeThinking(settings *jsonx.Value) portable.Thinking {
	return claude.TakeThinking(settings, thinking, effort)
}

// setThinking knows only Claude's fields. Each maker has its own.
func setThinking(x *wire.Export, t portable.Thinking) {
	if x.Model != "" && x.Traits.Line != models.Claude {
		return
	}
	claude.SetThinking(x, t)
	if budget := claude.Budget(x); budget > 0 && x.Layout.TokenLimit(x.Settings) == nil {
		x.Layout.Limit[0].Set(x.Settings, jsonx.Int(budget+claude.AnswerTokens)) // the default may be below the budget
	}
}

// takeSchema reads the schema from the string that holds it.
func takeSchema(settings *jsonx.Value) *jsonx.Value {
	holder := textFormat.Get(settings).Get("structure", "jsonSchema")
	schema, _ := jsonx.ParseString(holder.Get("schema").Str())
	if schema.Kind() != jsonx.Object {
		return nil
	}
	wire.Describe(schema, holder)
	textFormat.Remove(settings)
	return schema
}

func setSchema(settings, schema *jsonx.Value, _ bool) {
	const format = `{"type":"json_schema","structure":{"jsonSchema":{"name":%s,"schema":%s}}}`
	textFormat.Set(settings, wire.Build(format, wire.SchemaName, schema.JSON()))
}

// refusesSchemas follows the list of models in AWS's guide to structured outputs.
func refusesSchemas(model *models.Traits) bool {
	return model.Line == models.Nova || model.Line == models.Llama
}
