package provider

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/portable"
	"github.com/histstore/histstore/internal/wire"
)

// takePortable removes the portable settings from those of a request in a format, and returns them.
func takePortable(f *wire.Format, settings *jsonx.Value) canonical.Settings {
	at := &f.Portable
	thinking := at.TakeThinking(settings)
	s := canonical.Settings{
		Temperature:    takeNumber(settings, at.Temperature),
		TopP:           takeNumber(settings, at.TopP),
		Stop:           takeTexts(settings, at.Stop),
		Effort:         thinking.Effort,
		ThinkingBudget: thinking.Budget,
		ParallelCalls:  parallelCallsIn(f, settings),
	}
	at.Parallel.Remove(settings)
	if schema := at.TakeSchema(settings); schema != nil {
		s.Schema = schema.Append(nil)
	}
	return s
}

func takeNumber(settings *jsonx.Value, at wire.Path) *float64 {
	n, ok := at.Number(settings)
	if !ok || n < 0 {
		return nil // it stays, and is reported as left out
	}
	at.Remove(settings)
	return &n
}

// takeTexts takes a list of strings, or one by itself.
func takeTexts(settings *jsonx.Value, at wire.Path) []string {
	list := at.Take(settings)
	if list == nil {
		return nil
	}
	texts := []string{list.Str()}
	for _, item := range list.Items() {
		texts = append(texts, item.Str())
	}
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

// setPortable writes the portable settings.
func (e *encoder) setPortable() {
	s, at := &e.portable, &e.Portable
	if s.Temperature != nil {
		e.unlessGiven(func() { e.setNumber("the temperature", at.Temperature, *s.Temperature, at.MaxTemperature) })
	}
	if s.TopP != nil {
		e.unlessGiven(func() { e.setNumber("top-p", at.TopP, *s.TopP, 1) })
	}
	if s.Stop != nil {
		e.unlessGiven(func() { e.setStop(s.Stop) })
	}
	if portable.SaysThinking(s) {
		e.unlessGiven(func() { e.setThinking(portable.Thinking{Effort: s.Effort, Budget: s.ThinkingBudget}) })
	}
	if len(s.Schema) > 0 {
		e.unlessGiven(func() { e.setSchema(jsonx.Must(string(s.Schema))) })
	}
}

// unlessGiven writes a setting, and takes that back if it has changed any of the caller's own fields.
func (e *encoder) unlessGiven(write func()) {
	if len(e.Set) == 0 {
		write()
		return
	}
	settings := e.Settings.Clone()
	report := e.Report
	thinking := e.thinkingAsked
	write()
	if !agreeOn(e.GivenSettings(), settings, e.Settings) {
		e.Settings = settings
		e.Report = report
		e.thinkingAsked = thinking
	}
}

// agreeOn reports whether a and b have the same value wherever given has one.
func agreeOn(given, a, b *jsonx.Value) bool {
	if given.Kind() != jsonx.Object {
		return a.JSON() == b.JSON()
	}
	return !slices.ContainsFunc(given.Members(), func(m *jsonx.Value) bool { return !agreeOn(m, a.Field(m.Name), b.Field(m.Name)) })
}

// leaveSettingOut reports a portable setting that cannot go. reason is a clause.
func (e *encoder) leaveSettingOut(setting, reason string) {
	e.Notef(wire.ChangeSetting, nil, "%s is left out, as %s", setting, reason)
}

func (e *encoder) hasNone() string { return e.Name + " has no such setting" }

func (e *encoder) setNumber(setting string, at wire.Path, n, most float64) {
	if n > most {
		at.Remove(e.Settings)
		e.leaveSettingOut(setting, fmt.Sprintf("%s takes at most %v", e.Name, most))
		return
	}
	at.Set(e.Settings, jsonx.Must(strconv.FormatFloat(n, 'f', -1, 64)))
}

func (e *encoder) setStop(texts []string) {
	at := &e.Portable
	at.Stop.Remove(e.Settings)
	var list []*jsonx.Value
	for _, text := range texts {
		setting := fmt.Sprintf("the stop sequence %.40q", text)
		switch {
		case at.Stop == nil:
			e.leaveSettingOut(setting, e.hasNone())
		case strings.TrimSpace(text) == "" && e.dialect() == models.ClaudeDialect:
			e.leaveSettingOut(setting, "the model takes none that is only white space")
		case len(list) == at.MaxStops && at.MaxStops > 0:
			e.leaveSettingOut(setting, fmt.Sprintf("%s takes at most %d", e.Name, at.MaxStops))
		default:
			list = append(list, jsonx.Text(text))
		}
	}
	if len(list) > 0 {
		at.Stop.Set(e.Settings, jsonx.List(list...))
	}
}

// dialect names the maker of the model, as far as its limits go. With no model, it is the format's own.
func (e *encoder) dialect() models.Dialect {
	if e.Traits.Line == "" {
		return e.Tools.Vendor
	}
	return e.Traits.Tools.Dialect
}

func (e *encoder) setThinking(asked portable.Thinking) {
	at := &e.Portable
	at.TakeThinking(e.Settings)
	if e.Traits.Thinking.Never {
		if !asked.IsOff() {
			e.leaveSettingOut(asked.String(), "the model does not think")
		}
		return
	}
	if isImported := !portable.SaysThinking(&e.Setup.Portable); isImported && !e.Traits.KnownToThink() {
		e.leaveSettingOut(asked.String(), "the model is not known to think")
		return
	}
	at.SetThinking(&e.Export, asked)
	if e.thinkingSent() == (portable.Thinking{}) {
		e.leaveSettingOut(asked.String(), "there is no way to ask the model for that")
		return
	}
	e.thinkingAsked = asked
}

// thinkingSent returns what the request says of thinking now.
func (e *encoder) thinkingSent() portable.Thinking {
	return e.Portable.TakeThinking(e.Settings.Clone())
}

// reportThinking comes after every step that may change it. One that leaves it out has said so.
func (e *encoder) reportThinking() {
	var unsaid portable.Thinking
	if e.thinkingAsked == unsaid {
		return
	}
	if sent := e.thinkingSent(); sent != unsaid && !sent.Keeps(e.thinkingAsked) {
		e.Notef(wire.ChangeSetting, nil, "%s is sent as %s, which is the nearest that the model takes", e.thinkingAsked, sent)
	}
}

// parallelCallsIn returns whether a request allows several calls in one answer, or nil if it does not say.
func parallelCallsIn(f *wire.Format, settings *jsonx.Value) *bool {
	if allows := f.Portable.Parallel.Get(settings); allows.Kind() == jsonx.Bool {
		return new(allows.True())
	}
	if forbids := f.Layout.Choice.Get(settings).Get(f.Tools.ChoiceOption); forbids.Kind() == jsonx.Bool {
		return new(!forbids.True())
	}
	return nil
}

// setParallelCalls comes after the tools and the choice. Every provider allows parallel calls unless it is told otherwise.
func (e *encoder) setParallelCalls(allowed bool) {
	if e.Layout.Tools.Get(e.Settings).Empty() || e.ChoiceIn(e.Settings).Mode == wire.ChooseNone {
		return
	}
	const setting = "the ban on parallel calls"
	at, option := e.Portable.Parallel, e.Tools.ChoiceOption
	switch {
	case allowed:
		at.Remove(e.Settings)
		e.Layout.Choice.Get(e.Settings).Delete(option)
	case e.Traits.Settings.NoParallelCalls:
		e.leaveSettingOut(setting, "the model does not take it")
	case at != nil:
		at.Set(e.Settings, jsonx.Must("false"))
	case option == "":
		e.leaveSettingOut(setting, e.hasNone())
	default:
		if e.Layout.Choice.Get(e.Settings).Missing() {
			e.writeChoice(wire.Choice{Mode: wire.ChooseAuto})
		}
		e.Layout.Choice.Get(e.Settings).Set(option, jsonx.Must("true"))
	}
}
