// Package histeino keeps the conversation of an agent of github.com/cloudwego/eino in histstore.
//
// Each step is stored before the next begins: the user's message before the model is asked,
// an answer before its calls run, and their results before the model is asked again. The model is always sent
// an export of what is stored, so a run can follow a kill, another provider, or any other
// program that wrote to the conversation.
package histeino

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/components"
	"github.com/cloudwego/eino/compose"

	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

// Options say which model the agent asks, and how the history is exported for it.
type Options struct {
	// Model is the name that the model component was configured with. It is
	// required, as eino does not tell it.
	Model string
	// Format is the API that the component speaks: Anthropic, Gemini or OpenAIChat.
	// It can be left out for the claude, gemini and openai components of eino-ext.
	Format provider.Format
	// Export holds further choices for each step's export, such as a Budget. Only the messages
	// of an export are sent. Its Model, System and Tools are replaced by the agent's, and
	// At, Repeat, Summarize and Refused, which are for a single request, are an error.
	Export history.ExportOptions
	// OnReport, if not nil, is told before a step what was repaired or left out of its messages.
	OnReport func([]provider.Change)
}

// NewAgent is [adk.NewChatModelAgent] for an agent that reads and writes chat. config is not changed.
//
// Give a run only the new messages, or none to go on after a kill or an error. A call that an
// earlier run left without a result is not run again: it gets an error result, which says that it
// may have taken effect. A conversation takes one run at a time.
func NewAgent(ctx context.Context, chat *history.Conversation, config *adk.ChatModelAgentConfig, opts Options) (*adk.ChatModelAgent, error) {
	if chat == nil || config == nil {
		return nil, invalid("NewAgent needs a conversation and a config")
	}
	if config.ModelFailoverConfig != nil {
		return nil, invalid("ModelFailoverConfig is not supported, as each step is exported for one model")
	}
	if err := opts.check(); err != nil {
		return nil, err
	}
	format, err := formatOf(config.Model, opts.Format)
	if err != nil {
		return nil, err
	}
	opts.Format = format

	// The app's own hooks go inside, so they see the whole history, and what they make of an answer or a result is stored.
	hooked := *config
	hooked.Handlers = slices.Concat(
		[]adk.ChatModelAgentMiddleware{&loader{chat: chat, opts: opts}},
		config.Handlers,
		[]adk.ChatModelAgentMiddleware{&saver{chat: chat}},
	)
	hooked.ToolsConfig.ToolCallMiddlewares = slices.Concat(
		[]compose.ToolMiddleware{savingResults(chat)},
		config.ToolsConfig.ToolCallMiddlewares,
	)
	return adk.NewChatModelAgent(ctx, &hooked)
}

func (o Options) check() error {
	if o.Model == "" {
		return invalid("Options.Model is empty")
	}
	if o.Export.At != 0 || o.Export.Repeat != 0 {
		return invalid("Options.Export cannot have At or Repeat: rewind the conversation")
	}
	if o.Export.Summarize != nil || o.Export.Refused != nil {
		return invalid("Options.Export cannot have Summarize or Refused, which are for a single request")
	}
	return nil
}

// componentFormats has the formats of eino-ext's components, by the type that they report.
var componentFormats = map[string]provider.Format{
	"Claude": provider.Anthropic,
	"Gemini": provider.Gemini,
	"OpenAI": provider.OpenAIChat,
}

func formatOf(component any, given provider.Format) (provider.Format, error) {
	name, _ := components.GetType(component)
	own, known := componentFormats[name]
	switch {
	case known && given != "" && given != own:
		return "", invalid("Options.Format is %s, but the %s component speaks %s", given, name, own)
	case known:
		return own, nil
	case !slices.Contains(slices.Collect(maps.Values(componentFormats)), given):
		return "", invalid("Options.Format must be anthropic, gemini or openai-chat for a model of type %T, not %q", component, given)
	}
	return given, nil
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", history.ErrInvalid, fmt.Sprintf(format, args...))
}
