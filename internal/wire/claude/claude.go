// Package claude has the rules that Claude enforces on any host, for the anthropic and bedrock families.
package claude

import (
	"cmp"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/ident"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

// The formats in which Claude is reached.
const (
	Anthropic = "anthropic"
	Bedrock   = "bedrock"
)

// IDPunctuation is what Claude takes in a call's id, beside letters and digits.
const IDPunctuation = "_-"

// IDs is the grammar of a call's id.
var IDs = ident.Grammar{Limited: true, Extra: IDPunctuation}

// Made reports whether Claude made a block of reasoning.
func Made(x *wire.Export, t *stored.Turn, b *stored.Block) bool {
	if t.Origin.Format != Anthropic && t.Origin.Format != Bedrock {
		return false
	}
	if model := wire.MadeBy(t); model != "" {
		return x.Models.IsClaude(model)
	}
	return b.Signature != "" // Bedrock's bodies name no model, but only Claude signs there
}

// RanOut reports whether a stop reason is that of an answer that ran out of tokens.
func RanOut(stop string) bool { return stop == "max_tokens" || stop == "model_context_window_exceeded" }

// ThinksOnBudget reports whether a request has the older kind of thinking, which has a budget.
// The models that take it check no seal.
func ThinksOnBudget(x *wire.Export) bool { return x.Thinking().Get("type").Str() == "enabled" }

// AllowsForcing is the hook of that name: thinking on a budget rules out a forced call.
func AllowsForcing(x *wire.Export) bool { return !ThinksOnBudget(x) }

// FitSettings is the hook of that name.
func FitSettings(x *wire.Export) {
	if ThinksOnBudget(x) {
		stopThinkingInForeignLoop(x)
	}
	raiseLimitOverBudget(x)
	dropClearingOfThinking(x)
	dropSchemaBesideCitations(x)
}

// dropSchemaBesideCitations follows Anthropic's guide to citations.
func dropSchemaBesideCitations(x *wire.Export) {
	if !slices.ContainsFunc(x.Ordered, asksForCitations) && !slices.ContainsFunc(x.Outputs, asksForCitations) {
		return
	}
	for _, name := range []string{"output_config.format", "output_format", "output_config.text_format"} {
		x.FitSetting(x.Layout.Find(x.Settings, name), nil, "Claude takes no schema beside citations")
	}
}

// asksForCitations reports whether a part is a document or a search result that has them turned on.
func asksForCitations(p wire.Part) bool {
	if !p.Is(canonical.KindMedia) && !p.Is(canonical.KindOpaque) {
		return false
	}
	block := p.Form.Get()
	return cmp.Or(block.Any("document", "searchResult"), block).Get("citations", "enabled").True()
}

// dropClearingOfThinking leaves out the context edit that Claude takes only while it thinks (anthropics/claude-code#11971).
func dropClearingOfThinking(x *wire.Export) {
	kind := x.Thinking().Get("type").Str()
	thinksUnasked := x.Traits.Thinking.ByDefault || x.Traits.Thinking.Always
	isOff := kind == "disabled" || kind == "" && !thinksUnasked
	if isOff && x.Traits.Line == models.Claude {
		clears := func(edit *jsonx.Value) bool { return strings.HasPrefix(edit.Get("type").Str(), "clear_thinking") }
		x.DropFromList(x.Layout.Find(x.Settings, "context_management.edits"), clears, "there is no thinking to clear")
	}
}

// Budget returns the request's budget for thinking, or zero.
func Budget(x *wire.Export) int { return x.Thinking().Get("budget_tokens").Int() }

// stopThinkingInForeignLoop turns off thinking that Claude would refuse to go on with:
// on a budget, an open tool loop must have begun with its own thinking.
func stopThinkingInForeignLoop(x *wire.Export) {
	first := startOfOpenLoop(x)
	if first != nil && !first.Is(canonical.KindReasoning) {
		x.Layout.Thinking.Remove(x.Settings)
		x.Note(wire.ChangeSetting, first.Turn, "thinking is turned off until this tool loop ends, as it did not begin with Claude's thinking")
	}
}

// startOfOpenLoop returns the first part of the tool loop that the messages end in, or nil.
func startOfOpenLoop(x *wire.Export) *wire.Part {
	var first *wire.Part
	open := false
	for i, m := range slices.Backward(x.Messages) {
		if m.Role == canonical.RoleAssistant {
			first = &m.Parts[0]
			continue
		}
		if m.Has(canonical.KindResult) {
			if !open {
				x.Unsettle(m.Parts[0].Turn)
			}
			open = true
			continue
		}
		// Claude reads a last user message that follows results as part of them.
		joinsResults := first == nil && i > 0 && x.Messages[i-1].Has(canonical.KindResult)
		if m.Role == canonical.RoleUser && !joinsResults {
			x.Unsettle(m.Parts[0].Turn)
			break
		}
	}
	if first != nil {
		x.Unsettle(first.Turn)
	}
	if !open {
		return nil
	}
	return first
}

// raiseLimitOverBudget makes room for a budget that the caller has just set. The limit counts thinking too.
func raiseLimitOverBudget(x *wire.Export) {
	limit := x.Layout.TokenLimit(x.Settings)
	budget := Budget(x)
	budgetIsNew := budget > 0 && x.Set[x.Layout.Thinking[0]] != nil
	if limit != nil && limit.Int() <= budget && budgetIsNew {
		limit.Replace(jsonx.Int(limit.Int() + budget))
		x.Notef(wire.ChangeSetting, nil, "the token limit is raised to %d, as it must exceed the thinking budget", limit.Int())
	}
}
