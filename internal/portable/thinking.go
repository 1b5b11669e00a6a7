package portable

import (
	"fmt"

	"github.com/histstore/histstore/internal/models"
)

// Thinking is how much a request asks a model to think. The zero value leaves that unsaid.
type Thinking struct {
	Effort string // one of [models.Efforts], or On
	Budget int    // in tokens
}

// On is the effort of a request that only turns thinking on. Where a level is needed, it is medium.
const On = "on"

// MinBudget is the fewest tokens that a model thinks with, where the setting "thinking" has a budget.
const MinBudget = 1024

// budgets are the tokens that each level stands for. Every model that thinks on a budget takes them all.
var budgets = map[string]int{"minimal": 1024, "low": 2048, "medium": 8192, "high": 16384, "xhigh": 20480, "max": 24576}

// Switched returns thinking that is only on or off.
func Switched(on bool) Thinking {
	if on {
		return Thinking{Effort: On}
	}
	return Thinking{Effort: models.EffortNone}
}

// IsOff reports whether the model is asked not to think.
func (t Thinking) IsOff() bool { return t.Effort == models.EffortNone }

// Level returns the effort, or the level that the budget stands for. That is never above high, which every model has.
func (t Thinking) Level() string {
	switch {
	case t.Effort != "" && t.Effort != On:
		return t.Effort
	case t.Budget == 0:
		return "medium"
	case t.Budget <= 2*budgets["low"]:
		return "low"
	case t.Budget < budgets["high"]:
		return "medium"
	default:
		return "high"
	}
}

// LevelWithin is [Thinking.Level] for an API whose levels run from least to most.
func (t Thinking) LevelWithin(least, most string) string {
	return models.Thinking{Efforts: models.EffortsFrom(least, most)}.NearestEffort(t.Level())
}

// Tokens returns the budget, or the one that the effort stands for. It is zero if thinking is off.
func (t Thinking) Tokens() int {
	if t.Budget > 0 {
		return t.Budget
	}
	return budgets[t.Level()]
}

// Keeps reports whether t says all that asked does.
func (t Thinking) Keeps(asked Thinking) bool {
	if asked.Effort == On && asked.Budget == 0 {
		return !t.IsOff()
	}
	return (asked.Effort == "" || asked.Effort == t.Effort) && (asked.Budget == 0 || asked.Budget == t.Budget)
}

func (t Thinking) String() string {
	switch {
	case t.Effort == On:
		return "thinking with no level"
	case t.Budget == 0:
		return "the effort " + t.Effort
	case t.Effort == "":
		return fmt.Sprintf("a thinking budget of %d", t.Budget)
	default:
		return fmt.Sprintf("the effort %s with a thinking budget of %d", t.Effort, t.Budget)
	}
}
