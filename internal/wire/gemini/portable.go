package gemini

import (
	"cmp"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/portable"
	"github.com/histstore/histstore/internal/wire"
)

var (
	answerType    = wire.Path{"generationConfig", "responseMimeType"}
	jsonSchema    = wire.Path{"generationConfig", "responseJsonSchema"}
	openAPISchema = wire.Path{"generationConfig", "responseSchema"}
)

// MaxStops is the most stop sequences that Google's APIs take.
const MaxStops = 5

var portableSettings = wire.Portable{
	Temperature:    wire.Path{"generationConfig", "temperature"},
	TopP:           wire.Path{"generationConfig", "topP"},
	Stop:           wire.Path{"generationConfig", "stopSequences"},
	MaxTemperature: 2,
	MaxStops:       MaxStops,
	TakeThinking:   takeThinking,
	SetThinking:    setThinking,
	TakeSchema:     takeSchema,
	SetSchema:      setSchema,
}

func takeThinking(settings *jsonx.Value) portable.Thinking {
	level := thinkingLevel.TakeEffort(settings)
	budget := thinkingBudget.Take(settings)
	switch {
	case level != "" || budget == nil:
		return portable.Thinking{Effort: level}
	case budget.Int() <= 0: // -1 leaves it to the model
		return portable.Switched(budget.Int() < 0)
	default:
		return portable.Thinking{Budget: budget.Int()}
	}
}

func setThinking(x *wire.Export, t portable.Thinking) {
	model := &x.Traits.Thinking
	switch {
	case !model.NeedsBudget:
		thinkingLevel.Set(x.Settings, jsonx.Text(strings.ToUpper(t.LevelWithin("minimal", "high"))))
	case t.IsOff() && !model.Always:
		thinkingBudget.Set(x.Settings, jsonx.Int(0))
	case t.Effort == portable.On:
		thinkingBudget.Set(x.Settings, jsonx.Int(-1))
	default:
		budget := max(t.Tokens(), model.MinBudget)
		thinkingBudget.Set(x.Settings, jsonx.Int(min(budget, cmp.Or(model.MaxBudget, budget))))
	}
}

func takeSchema(settings *jsonx.Value) *jsonx.Value {
	if kind := answerType.Get(settings).Str(); kind != "" && kind != "application/json" {
		return nil // the schema is that of an enum, whose answer is no JSON
	}
	openAPI := openAPISchema.TakeSchema(settings)
	if openAPI != nil {
		toolRules.PortableValues(openAPI)
		portableSchema(openAPI)
	}
	schema := cmp.Or(jsonSchema.TakeSchema(settings), openAPI)
	if schema != nil {
		answerType.Remove(settings)
	}
	return schema
}

func setSchema(settings, schema *jsonx.Value, _ bool) {
	openAPISchema.Remove(settings)
	answerType.Set(settings, jsonx.Text("application/json"))
	jsonSchema.Set(settings, schema)
}
