package chat

import (
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/portable"
	"github.com/histstore/histstore/internal/wire"
	"github.com/histstore/histstore/internal/wire/claude"
)

var (
	thinking       = wire.Path{"thinking"}
	effort         = wire.Path{"reasoning_effort"}
	responseFormat = wire.Path{"response_format"}

	// These are OpenRouter's.
	gatewayEffort  = wire.Path{"reasoning", "effort"}
	gatewayBudget  = wire.Path{"reasoning", "max_tokens"}
	gatewayEnabled = wire.Path{"reasoning", "enabled"}
)

// portableSettings are those of plain Chat Completions.
var portableSettings = wire.Portable{
	Temperature:    wire.Path{"temperature"},
	TopP:           wire.Path{"top_p"},
	Stop:           wire.Path{"stop"},
	MaxTemperature: 2,
	MaxStops:       4,
	Parallel:       wire.Path{"parallel_tool_calls"},
	StrictTools:    true,
	TakeThinking:   takeThinking,
	SetThinking:    wire.SetEffort,
	TakeSchema:     takeSchema,
	SetSchema:      setSchema,
	Schemas:        wire.StrictOrLoose,
}

func takeThinking(settings *jsonx.Value) portable.Thinking {
	gateway := portable.Thinking{Effort: gatewayEffort.TakeEffort(settings), Budget: max(gatewayBudget.Take(settings).Int(), 0)}
	enabled := gatewayEnabled.Take(settings)
	switch t := claude.TakeThinking(settings, thinking, effort); {
	case t != portable.Thinking{}:
		return t
	case gateway == portable.Thinking{} && enabled != nil:
		return portable.Switched(enabled.True())
	default:
		return gateway
	}
}

// setHostedThinking leaves it to a gateway to work out the budget of a model that takes no level.
func setHostedThinking(x *wire.Export, t portable.Thinking) {
	limit := x.Layout.TokenLimit(x.Settings).Int()
	switch {
	case !models.ViaGateway(x.Model) || !x.Traits.Thinking.NeedsBudget:
		wire.SetEffort(x, t)
	case t.IsOff() && x.Traits.Thinking.Always:
	case t.Budget > 0 && (limit == 0 || t.Budget < limit):
		gatewayBudget.Set(x.Settings, jsonx.Int(t.Budget))
	default:
		gatewayEffort.Set(x.Settings, jsonx.Text(t.Level()))
	}
}

// switchThinking is for the vendors whose thinking is on or off.
func switchThinking(x *wire.Export, t portable.Thinking) {
	kind := "enabled"
	if t.IsOff() {
		kind = "disabled"
	}
	wire.Path{"thinking", "type"}.Set(x.Settings, jsonx.Text(kind))
}

func takeSchema(settings *jsonx.Value) *jsonx.Value {
	return responseFormat.TakeSchema(settings, "json_schema", "schema")
}

func setSchema(settings, schema *jsonx.Value, strict bool) {
	const format = `{"type":"json_schema","json_schema":{"name":%s,"strict":%t,"schema":%s}}`
	responseFormat.Set(settings, wire.Build(format, wire.SchemaName, strict, schema.Append(nil)))
}
