package bedrock

import (
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/wire"
)

// modelFields is the member whose settings Bedrock passes on to the model, which refuses another maker's.
const modelFields = "additionalModelRequestFields"

func fitToModel(x *wire.Export) {
	dropClaudesFields(x)
	if x.Traits.Settings.NoStopsOnBedrock && !x.Portable.Stop.Get(x.Settings).Empty() {
		x.FitSetting(x.Portable.Stop, nil, "the model does not take it")
	}
}

func dropClaudesFields(x *wire.Export) {
	if x.Traits.Line == "" || x.Traits.Line == models.Claude {
		return
	}
	names := []string{"thinking", "anthropic_beta", "output_config", "context_management"}
	if x.Traits.Line == models.Llama || x.Traits.Line == models.Nova {
		names = append(names, "top_k")
	}
	for _, name := range names {
		x.FitSetting(wire.Path{modelFields, name}, nil, "it is Claude's")
	}
}
