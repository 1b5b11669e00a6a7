package provider

import (
	"fmt"
	"strconv"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
)

// fitSettings makes the settings ones that the model takes. Most were chosen for another model.
// oldLimit is the token limit that they were inherited with, or zero.
func (e *encoder) fitSettings(oldLimit int) {
	e.run(e.Hooks.FitInherited)
	for _, name := range e.Traits.Settings.Refused {
		e.FitSetting(e.Layout.Find(e.Settings, name), nil, "the model does not take it")
	}
	e.fitLimit(oldLimit)
	e.fitThinking(oldLimit)
	e.fitRanges(e.Traits.Settings.Ranges, "")
}

// fitSampling waits for the messages, as they can turn thinking off.
func (e *encoder) fitSampling() {
	if e.thinks() {
		e.fitRanges(e.Traits.Settings.WhileThinking, " while it thinks")
	}
	if e.Traits.Settings.OneSampler {
		e.keepOneSampler()
	}
}

func (e *encoder) fitLimit(oldLimit int) {
	if e.Traits.Settings.NoMaxTokens {
		e.renameMaxTokens()
	}
	for _, at := range e.Layout.Limit {
		limit := at.Get(e.Settings)
		most := e.Traits.MaxOutput
		// The table may be behind the model, so a limit that it was asked with before stays, unless the app knows better.
		askedBefore := e.SettingsModel == e.Model && oldLimit == limit.Int() && e.opts.Models.find(e.Model).MaxOutput == 0
		switch {
		case limit.Kind() != jsonx.Number:
		case limit.Int() < e.Layout.MinLimit && e.Layout.MinLimit > 0:
			e.FitSetting(at, jsonx.Int(e.Layout.MinLimit), "the target takes no less")
		case limit.Int() > most && most > 0 && !askedBefore:
			e.FitSetting(at, jsonx.Int(most), "the model writes no more")
		}
	}
}

// renameMaxTokens gives the limit its newer name, which is the format's first.
func (e *encoder) renameMaxTokens() {
	for _, older := range e.Layout.Limit[1:] {
		if older[0] == "max_tokens" && !older.Get(e.Settings).Missing() {
			e.RenameSetting(older, e.Layout.Limit[0])
		}
	}
}

// fitRanges leaves out the settings that are out of range, so that the model's defaults hold.
func (e *encoder) fitRanges(ranges []models.Range, when string) {
	for _, r := range ranges {
		at := e.Layout.Find(e.Settings, r.Setting)
		if at != nil && !inRange(at.Get(e.Settings), r) {
			e.FitSetting(at, nil, "the model takes "+describeRange(r)+when)
		}
	}
}

func inRange(v *jsonx.Value, r models.Range) bool {
	if v.Kind() == jsonx.Bool {
		return !v.True()
	}
	n, err := strconv.ParseFloat(v.JSON(), 64)
	return err == nil && r.Min <= n && n <= r.Max
}

func describeRange(r models.Range) string {
	switch {
	case r.Max == 0:
		return "none"
	case r.Min == r.Max:
		return fmt.Sprintf("only %v", r.Max)
	default:
		return fmt.Sprintf("only %v to %v", r.Min, r.Max)
	}
}

// keepOneSampler keeps the temperature, unless only top_p is the caller's.
func (e *encoder) keepOneSampler() {
	temperature := e.Layout.Find(e.Settings, "temperature")
	topP := e.Layout.Find(e.Settings, "top_p")
	if temperature == nil || topP == nil {
		return
	}
	extra := topP
	if e.Given(topP) {
		extra = temperature
	}
	e.FitSetting(extra, nil, "the model takes either temperature or top_p")
}
