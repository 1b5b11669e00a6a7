package provider

import (
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/portable"
	"github.com/histstore/histstore/internal/wire"
)

// The types of the setting "thinking", which is Anthropic's, and which other vendors have taken over.
const (
	thinkingOff      = "disabled"
	thinkingOn       = "enabled" // for Claude, on a budget
	thinkingAdaptive = "adaptive"
)

// fitThinking asks for thinking in the way that the model takes.
func (e *encoder) fitThinking(oldLimit int) {
	if e.Traits.Thinking.Never {
		e.dropThinking()
		return
	}
	if at := e.Layout.Find(e.Settings, "thinking"); at != nil {
		e.fitThinkingType(at, oldLimit)
	}
	e.fitEffort()
}

func (e *encoder) dropThinking() {
	const reason = "the model does not think"
	at := e.Layout.Find(e.Settings, "thinking")
	if at.Get(e.Settings).Get("type").Str() != thinkingOff {
		e.FitSetting(at, nil, reason)
	}
	for _, at := range []wire.Path{e.Layout.Reasoning, e.Layout.Effort} {
		if asked := at.Get(e.Settings); !asked.Empty() && asked.JSON() != "false" {
			e.FitSetting(at, nil, reason)
			return
		}
	}
}

func (e *encoder) fitThinkingType(at wire.Path, oldLimit int) {
	model := &e.Traits.Thinking
	thinking := at.Get(e.Settings)
	budget := thinking.Get("budget_tokens")
	limit := e.Layout.TokenLimit(e.Settings).Int()
	// One beta lets the budget exceed the limit, so it may go on doing so under the limit that it came with.
	cameWithLimit := limit == oldLimit && e.thinkingAsked == portable.Thinking{}
	overNewLimit := limit > 0 && !cameWithLimit && budget.Int() >= limit && !e.Given(at)
	tooSmall := budget != nil && budget.Int() < portable.MinBudget

	switch kind := thinking.Get("type").Str(); {
	case kind == thinkingOff && model.Always:
		e.FitSetting(at, nil, "the model always thinks")
	case kind == thinkingOn && model.NoBudget:
		e.FitSetting(at, retyped(thinking, thinkingAdaptive, 0), "the model takes no budget")
	case kind == thinkingAdaptive && model.NeedsBudget:
		e.FitSetting(at, onBudget(thinking, limit), "the model thinks only on a budget below its token limit")
	case kind == thinkingOn && overNewLimit:
		e.FitSetting(at, onBudget(thinking, limit), "its budget must be below the token limit")
	case kind == thinkingOn && tooSmall && !hasRoomToThink(limit):
		e.FitSetting(at, nil, "the token limit has no room for the smallest budget")
	case kind == thinkingOn && tooSmall:
		e.FitSetting(at, retyped(thinking, thinkingOn, portable.MinBudget), "the model takes no smaller budget")
	}
}

func hasRoomToThink(limit int) bool { return limit <= 0 || limit > portable.MinBudget }

// onBudget returns thinking that takes half of a token limit, or nil if the limit has no room for any.
func onBudget(thinking *jsonx.Value, limit int) *jsonx.Value {
	if !hasRoomToThink(limit) {
		return nil
	}
	return retyped(thinking, thinkingOn, max(limit/2, portable.MinBudget))
}

// retyped returns a copy of thinking with another type, and that budget unless it is zero.
func retyped(thinking *jsonx.Value, kind string, budget int) *jsonx.Value {
	changed := jsonx.Must(thinking.JSON())
	changed.Set("type", jsonx.Text(kind))
	if budget > 0 {
		changed.Set("budget_tokens", jsonx.Int(budget))
	} else {
		changed.Delete("budget_tokens")
	}
	return changed
}

func (e *encoder) fitEffort() {
	at := e.Layout.Effort
	level := e.effort()
	nearest := e.Traits.Thinking.NearestEffort(level)
	switch {
	case level == "":
	case e.Traits.Thinking.NoEffort:
		e.FitSetting(at, nil, "the model takes no level of effort")
	case nearest == level || nearest == "": // a level that we do not know may be newer than the table
	default:
		e.FitSetting(at, jsonx.Text(nearest), "the model does not take "+level)
	}
}

// effort returns the level of effort that the request asks for, or "". Google spells its levels in either case.
func (e *encoder) effort() string { return strings.ToLower(e.Layout.Effort.Get(e.Settings).Str()) }

// thinks reports whether the model will think about this request.
func (e *encoder) thinks() bool {
	model := &e.Traits.Thinking
	if model.Always || model.Never {
		return model.Always
	}
	if kind := e.Layout.Find(e.Settings, "thinking.type").Get(e.Settings).Str(); kind != "" {
		return kind != thinkingOff
	}
	if e.thinkingAsked != (portable.Thinking{}) && e.Traits.Line == models.Claude && e.Layout.Thinking == nil { // behind a gateway
		return !e.thinkingAsked.IsOff()
	}
	// Where effort can be none, any other level turns thinking on. For Claude it only sets the pace.
	if level := e.effort(); level != "" && model.NearestEffort("none") == "none" {
		return level != "none"
	}
	return model.ByDefault
}
