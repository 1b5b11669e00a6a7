package provider

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// defaultMaxTokens is for Anthropic, which demands a limit.
const defaultMaxTokens = 4096

// startSettings makes the request's top level, which repair consults: the
// imported request's if it was in this format, under the caller's choices.
func (e *encoder) startSettings() error {
	if err := e.opts.ToolChoice.check(); err != nil {
		return err
	}
	e.body, e.choice = jsonx.Must("{}"), e.opts.ToolChoice
	if e.model != "" && !e.modelInURL {
		e.body.Set("model", jsonx.Text(e.model))
	}
	inherited, err := e.inherit()
	if err != nil {
		return err
	}
	if !inherited {
		e.merge(e.defaults)
		if e.family == responsesFamily && !reasons(e.model) {
			e.body.Delete("include")
		}
	}
	if limit := e.limit(e.body); e.setup.MaxTokens > 0 && limit == nil {
		e.limitAt[0].set(e.body, jsonx.Int(e.setup.MaxTokens))
	} else if e.setup.MaxTokens > 0 && limit.Int() != e.setup.MaxTokens {
		limit.Replace(jsonx.Int(e.setup.MaxTokens))
	}
	if e.opts.Stream {
		e.merge(e.streaming)
	}
	return e.applySet(false)
}

func (e *encoder) merge(members string) {
	if members != "" {
		for _, member := range jsonx.Must(members).Members() {
			e.body.Set(member.Name, member)
		}
	}
}

// inherit takes what it can from the imported request, and reports whether that was all of it.
func (e *encoder) inherit() (bool, error) {
	from := find(Format(e.setup.Format))
	if from == nil || len(e.setup.Settings) == 0 {
		return false, nil
	}
	settings, err := jsonx.Parse(e.setup.Settings)
	if err != nil || settings.Kind() != jsonx.Object {
		return false, fmt.Errorf("the stored settings are no JSON object: %.40q", e.setup.Settings)
	}
	// A forced call or a stream was the choice of one request, not of all that follow it.
	current := len(e.turns) > 0 && e.turns[len(e.turns)-1].Imported
	if current && e.choice == "" && (from != e.dialect || e.opts.IDs != OriginalIDs && settings.Get("function_call") != nil) {
		e.choice = from.readChoice(settings)
	}
	if from != e.dialect {
		e.noteLeftOut(from, settings)
		return false, nil
	}
	e.body = settings
	if old := settings.Any("model", "modelId"); e.model != "" && old != nil && old.Str() != e.model {
		old.Replace(jsonx.Text(e.model))
	} else if e.model != "" && old == nil && !e.modelInURL {
		settings.Set("model", jsonx.Text(e.model))
	}
	if !current || e.choice != "" {
		e.choiceAt.remove(settings)
		settings.Delete("function_call")
	}
	if !current {
		if settings.Delete("stream", "stream_options"); e.format == Ollama {
			e.merge(e.defaults)
		}
	}
	return true, nil
}

func (e *encoder) noteLeftOut(from *dialect, settings *jsonx.Value) {
	if providerState(settings) != nil {
		e.notef(ChangeNote, nil, "earlier turns are missing: they are held by the provider, under %s", providerState(settings).Name)
	}
	if _, named := e.choice.tool(); !named && strings.Contains(from.choiceAt.get(settings).JSON(), `"allowed`) {
		e.note(ChangeSetting, nil, "the tool choice's list of allowed tools is left out")
	}
	for _, p := range append([]path{from.choiceAt, from.toolsAt}, from.limitAt...) {
		p.remove(settings)
	}
	var names []string
	for _, member := range settings.Members() {
		if !member.Empty() && member.Name != "model" && member.Name != "function_call" {
			names = append(names, member.Name)
		}
	}
	if len(names) > 0 {
		e.notef(ChangeSetting, nil, "settings of %s are left out: %s", from.format, strings.Join(names, ", "))
	}
}

// providerState returns the member by which a request leans on turns that the provider holds.
func providerState(body *jsonx.Value) *jsonx.Value {
	for _, name := range []string{"previous_response_id", "conversation", "cachedContent"} {
		if member := body.Field(name); !member.Empty() {
			return member
		}
	}
	return nil
}

// applySet sets the caller's own fields. Those that an export also makes are set
// late, so that the caller has the last word.
func (e *encoder) applySet(late bool) error {
	for _, key := range slices.Sorted(maps.Keys(e.opts.Set)) {
		value, err := jsonx.Parse(e.opts.Set[key])
		switch made := key == e.systemKey || key == e.toolsAt[0]; {
		case err != nil:
			return fmt.Errorf("the value to set %q to: %w", key, err)
		case key == e.historyKey:
			return fmt.Errorf("%q cannot be set: it is the history", key)
		case made != late:
		case value.Kind() == jsonx.Null:
			e.body.Delete(key)
		case e.nests(key) && value.Kind() == jsonx.Object:
			for _, member := range value.Members() {
				e.body.Child(key).Set(member.Name, member)
			}
		default:
			e.body.Set(key, value)
		}
	}
	return nil
}

// nests reports whether a top-level member holds settings that an export makes, which a set must not wipe out.
func (l *layout) nests(key string) bool {
	return slices.ContainsFunc([]path{l.limitAt[0], l.choiceAt}, func(p path) bool { return len(p) > 1 && p[0] == key })
}

// finishSettings adds what depends on the repaired history.
func (e *encoder) finishSettings() {
	e.thinkingNeedsBlock()
	e.mendLimit()
	if len(e.system) > 0 {
		form := e.systemPrompt
		if t := e.system[0].turn; e.native(t) && t.Wire != "" && e.family != responsesFamily {
			form = jsonx.ToValidJSON(t.Wire)
		}
		path{e.systemKey}.set(e.body, jsonx.Raw(jsonx.View(e.fill(nil, form, &e.system[0], e.system))))
	} else if system := e.body.Field(e.systemKey); system.Kind() == jsonx.Object {
		e.body.Delete(system.Name)
	}
	if e.body.Get(e.historyKey) == nil {
		e.body.Set(e.historyKey, jsonx.List())
	}
	e.setTools()
	_ = e.applySet(true) // startSettings has checked the values
	e.setChoice()
	e.closingNotes()
}

// mendLimit gives Claude the limit that it demands, which counts its thinking too.
func (e *encoder) mendLimit() {
	limit, budget := e.limit(e.body), e.thinkingAt.get(e.body).Get("budget_tokens").Int()
	budgetIsNew := budget > 0 && e.opts.Set[e.thinkingAt[0]] != nil
	switch {
	case limit == nil && e.family == anthropicFamily:
		e.limitAt[0].set(e.body, jsonx.Int(defaultMaxTokens+budget))
		e.notef(ChangeSetting, nil, "no token limit is known, so max_tokens is %d", defaultMaxTokens+budget)
	case limit != nil && limit.Int() <= budget && budgetIsNew && e.family != chatFamily:
		limit.Replace(jsonx.Int(limit.Int() + budget))
		e.notef(ChangeSetting, nil, "the token limit is raised to %d, as it must exceed the thinking budget", limit.Int())
	}
}

// thinkingNeedsBlock turns off thinking that Claude would refuse to go on with:
// under a budget, an open tool loop must have begun with its own thinking.
func (e *encoder) thinkingNeedsBlock() {
	if e.family == chatFamily || e.thinkingAt.get(e.body).Get("type").Str() != "enabled" {
		return
	}
	var first *part
	open := false
	for i := len(e.messages) - 1; i >= 0; i-- {
		m := &e.messages[i]
		if m.role == canonical.RoleAssistant {
			first = &m.parts[0]
		} else if m.has(canonical.KindResult) {
			open = true
		} else if m.role == canonical.RoleUser && (first != nil || i == 0 || !e.messages[i-1].has(canonical.KindResult)) {
			break
		}
	}
	if open && first != nil && !first.is(canonical.KindReasoning) {
		e.thinkingAt.remove(e.body)
		e.note(ChangeSetting, first.turn, "thinking is turned off until this tool loop ends, as it did not begin with Claude's thinking")
	}
}

func (e *encoder) closingNotes() {
	if e.model == "" && e.body.Get("model") == nil {
		e.note(ChangeNote, nil, "no model is known, so the request names none")
	}
	if state := providerState(e.body); state != nil {
		e.notef(ChangeNote, nil, "the request leans on turns that the provider holds, under %s", state.Name)
	}
	if n := len(e.messages); n > 0 && e.messages[n-1].role == canonical.RoleAssistant {
		e.note(ChangeNote, e.messages[n-1].parts[0].turn, "the conversation ends with the assistant's answer, which some models refuse")
	}
}
