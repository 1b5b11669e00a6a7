package histfantasy

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/anthropic"
	"charm.land/fantasy/providers/google"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

// A step is one request to a model, and its answer.
type step struct {
	chat     *history.Conversation
	format   provider.Format
	request  *history.Request
	call     fantasy.Call // with the request's messages as its prompt
	streamed bool
	warnings []fantasy.CallWarning
}

// load exports the conversation for the model, and reads the export back as the call's prompt.
func (m *storedModel) load(ctx context.Context, call fantasy.Call) (*step, error) {
	if m.err != nil {
		return nil, m.err
	}
	s := &step{chat: m.chat, format: formatOf(m.LanguageModel), call: call}
	opts, err := s.exportOptions(m.Model())
	if err != nil {
		return nil, err
	}
	s.request, err = m.chat.Export(ctx, s.format, opts)
	if err != nil {
		return nil, fmt.Errorf("loading the history: %w", err)
	}
	s.warnOfRepairs()
	exported, err := provider.Decode(s.format, s.request.Body)
	if err != nil {
		return nil, fmt.Errorf("reading the export to %s: %w", s.format, err)
	}
	s.call.Prompt = nil
	for _, turn := range exported.Turns {
		s.call.Prompt = append(s.call.Prompt, s.messages(turn)...)
	}
	return s, s.fitThinking()
}

// formatOf goes by a model's type first, since an app can rename a provider, and
// both of OpenAI's APIs have one name. An app's wrapper around a model has only the name.
func formatOf(model fantasy.LanguageModel) provider.Format {
	switch strings.TrimPrefix(fmt.Sprintf("%T", model), "*") {
	case "anthropic.languageModel":
		return provider.Anthropic
	case "google.languageModel":
		return provider.Gemini
	case "openai.responsesLanguageModel":
		return provider.OpenAIResponses
	case "openai.languageModel":
		return provider.OpenAIChat
	}
	switch model.Provider() {
	case anthropic.Name, "bedrock":
		return provider.Anthropic
	case google.Name:
		return provider.Gemini
	}
	return provider.OpenAIChat
}

// exportOptions gives the export the call's prompt, tools and thinking, as those decide which reasoning can go back.
func (s *step) exportOptions(model string) (history.ExportOptions, error) {
	opts := history.ExportOptions{Model: model, Tools: []canonical.Tool{}, ForgetSettings: true}
	if first := s.call.Prompt[0]; first.Role == fantasy.MessageRoleSystem {
		text, _ := fantasy.AsMessagePart[fantasy.TextPart](first.Content[0])
		opts.System = text.Text
	}
	for _, tool := range s.call.Tools {
		function, ok := tool.(fantasy.FunctionTool)
		if !ok {
			continue
		}
		schema, err := json.Marshal(function.InputSchema)
		if err != nil {
			return opts, fmt.Errorf("the schema of tool %q: %w", function.Name, err)
		}
		opts.Tools = append(opts.Tools, canonical.Tool{Name: function.Name, Description: function.Description, Parameters: schema})
	}
	if s.format == provider.Anthropic {
		opts.Settings.ThinkingBudget = s.thinkingBudget()
		opts.Models = provider.Models{model: {LaterSystem: new(false)}} // fantasy would drop such a message
	}
	return opts, nil
}

// thinkingBudget returns the call's, or zero. In fantasy an effort overrides a budget.
func (s *step) thinkingBudget() int {
	opts, _ := s.call.ProviderOptions[anthropic.Name].(*anthropic.ProviderOptions)
	if opts == nil || opts.Thinking == nil || opts.Effort != nil {
		return 0
	}
	return int(opts.Thinking.BudgetTokens)
}

// fitThinking turns thinking on a budget off where the export did, as in a tool loop that another model began.
func (s *step) fitThinking() error {
	if s.format != provider.Anthropic || s.thinkingBudget() == 0 {
		return nil
	}
	var exported struct{ Thinking struct{ Type string } }
	if err := json.Unmarshal(s.request.Body, &exported); err != nil {
		return fmt.Errorf("reading the export's thinking: %w", err)
	}
	if kind := exported.Thinking.Type; kind != "" && kind != "disabled" {
		return nil
	}
	opts := *s.call.ProviderOptions[anthropic.Name].(*anthropic.ProviderOptions)
	opts.Thinking = nil
	s.call.ProviderOptions = maps.Clone(s.call.ProviderOptions)
	s.call.ProviderOptions[anthropic.Name] = &opts
	s.warn("thinking is off for this step, as the model would refuse it")
	return nil
}

func (s *step) warnOfRepairs() {
	for _, change := range s.request.Report {
		switch change.Kind {
		case provider.ChangeSetting, provider.ChangeToolSchema, provider.ChangeID, provider.ChangeNote:
			// fantasy sends its own settings and tools, and no ids but those of calls.
		default:
			s.warn("%s at turn %d: %s", change.Kind, change.Seq, change.Detail)
		}
	}
}

func (s *step) warn(format string, args ...any) {
	message := "histstore: " + fmt.Sprintf(format, args...)
	s.warnings = append(s.warnings, fantasy.CallWarning{Type: fantasy.CallWarningTypeOther, Message: message})
}
