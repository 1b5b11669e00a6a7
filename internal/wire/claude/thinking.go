package claude

import (
	"cmp"
	"slices"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/portable"
	"github.com/histstore/histstore/internal/wire"
)

// AnswerTokens is the room for an answer, beside its thinking, in a request that needs a token limit and was given none.
const AnswerTokens = 4096

// TakeThinking takes the setting that has a type, and the level of effort, from those paths. Other vendors have taken both over.
func TakeThinking(settings *jsonx.Value, thinking, effort wire.Path) portable.Thinking {
	t := portable.Thinking{Effort: effort.TakeEffort(settings)}
	switch kind := slices.Concat(thinking, wire.Path{"type"}); kind.Get(settings).Str() {
	case "disabled":
		thinking.Remove(settings)
		return portable.Switched(false)
	case "enabled", "adaptive":
		t.Budget = max(slices.Concat(thinking, wire.Path{"budget_tokens"}).Take(settings).Int(), 0)
		kind.Remove(settings)
		if t.Budget == 0 {
			t.Effort = cmp.Or(t.Effort, portable.On)
		}
	}
	return t
}

// SetThinking is the function of that name in [wire.Portable].
func SetThinking(x *wire.Export, t portable.Thinking) {
	model := &x.Traits.Thinking
	isOtherMakers := x.Traits.Line != "" && x.Traits.Line != models.Claude // their hosts follow the older way
	switch {
	case t.IsOff() && model.Always:
		x.Layout.Thinking.Remove(x.Settings)
		setEffort(x, t)
	case t.IsOff():
		x.Layout.Thinking.Set(x.Settings, jsonx.Must(`{"type":"disabled"}`))
	case model.NeedsBudget || isOtherMakers || t.Budget > 0 && !model.NoBudget:
		setThinkingMember(x, "type", jsonx.Text("enabled"))
		setThinkingMember(x, "budget_tokens", jsonx.Int(budgetFor(x, t)))
		if t.Effort != "" && t.Effort != portable.On && model.Efforts != nil {
			setEffort(x, t)
		}
	default:
		setThinkingMember(x, "type", jsonx.Text("adaptive"))
		if t.Effort != portable.On {
			setEffort(x, t)
		}
	}
}

// setEffort keeps to the levels of Anthropic's OpenAPI file.
func setEffort(x *wire.Export, t portable.Thinking) {
	x.Layout.Effort.Set(x.Settings, jsonx.Text(t.LevelWithin("low", "max")))
}

// setThinkingMember keeps the other members, such as display.
func setThinkingMember(x *wire.Export, name string, value *jsonx.Value) {
	slices.Concat(x.Layout.Thinking, wire.Path{name}).Set(x.Settings, value)
}

// budgetFor returns a budget that leaves room for the answer. One that stands for a level takes at most half of the token limit.
func budgetFor(x *wire.Export, t portable.Thinking) int {
	budget := t.Tokens()
	limit := x.Layout.TokenLimit(x.Settings).Int()
	switch {
	case limit > 0 && t.Budget == 0:
		budget = min(budget, limit/2)
	case limit <= 0 && x.Traits.MaxOutput > 0:
		budget = min(budget, x.Traits.MaxOutput-AnswerTokens)
	}
	return max(budget, portable.MinBudget)
}
