package histeino

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/schema"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

// unfinished is the result of a call that an earlier run left without one.
const unfinished = "The call was interrupted before its result was saved. It may or may not have taken effect."

// systemKey names a run's system prompt among its values, which eino keeps in
// checkpoints too. It is set once the run's input is stored.
const systemKey = "histeino.system"

// requestKey is for the context value by which the saver gets the loader's export.
type requestKey struct{}

// A loader stores what is new before each step, and replaces the agent's messages with an export.
type loader struct {
	adk.BaseChatModelAgentMiddleware
	chat *history.Conversation
	opts Options
}

func (l *loader) BeforeModelRewriteState(ctx context.Context, state *adk.ChatModelAgentState, _ *adk.ModelContext) (context.Context, *adk.ChatModelAgentState, error) {
	system, err := l.saveNew(ctx, state.Messages)
	if err != nil {
		return ctx, nil, fmt.Errorf("saving messages: %w", err)
	}
	req, messages, err := l.load(ctx, system, state.ToolInfos)
	if err != nil {
		return ctx, nil, fmt.Errorf("loading the history: %w", err)
	}
	state.Messages = messages
	return context.WithValue(ctx, requestKey{}, req), state, nil
}

// saveNew stores the messages that are not stored yet, and returns the run's system prompt.
func (l *loader) saveNew(ctx context.Context, messages []*schema.Message) (string, error) {
	value, _, err := adk.GetRunLocalValue(ctx, systemKey)
	if err != nil {
		return "", err
	}
	if system, begun := value.(string); begun {
		return system, saveLastResults(ctx, l.chat, messages)
	}
	system, input, err := readInput(messages)
	if err != nil {
		return "", err
	}
	due, err := l.chat.Due(ctx)
	if err != nil && !errors.Is(err, history.ErrNotFound) {
		return "", err
	}
	var turns []canonical.Turn
	for _, call := range due {
		turns = append(turns, canonical.ErrorResult(call.ID, unfinished))
	}
	turns = append(turns, input...)
	if len(turns) > 0 {
		if _, err := l.chat.Append(ctx, turns...); err != nil {
			return "", err
		}
	}
	return system, adk.SetRunLocalValue(ctx, systemKey, system)
}

func (l *loader) load(ctx context.Context, system string, infos []*schema.ToolInfo) (*history.Request, []*schema.Message, error) {
	tools, err := toolsOf(infos)
	if err != nil {
		return nil, nil, err
	}
	how := l.opts.Export
	how.Model = l.opts.Model
	how.System = system
	how.Tools = tools
	how.Continue = true
	req, err := l.chat.Export(ctx, l.opts.Format, how)
	if err != nil {
		return nil, nil, err
	}
	repaired, err := provider.Decode(l.opts.Format, req.Body)
	if err != nil {
		return nil, nil, err
	}
	w := messageWriter{format: l.opts.Format, report: slices.DeleteFunc(slices.Clone(req.Report), isBesideMessages)}
	for _, turn := range repaired.Turns {
		w.addTurn(turn)
	}
	if l.opts.OnReport != nil && len(w.report) > 0 {
		l.opts.OnReport(w.report)
	}
	return req, w.messages, nil
}

// isBesideMessages reports whether a change is to a part of the export that is not sent.
func isBesideMessages(c provider.Change) bool {
	return c.Kind == provider.ChangeSetting || c.Kind == provider.ChangeToolSchema
}

// toolsOf never returns nil, which an export would take for the conversation's last tools.
func toolsOf(infos []*schema.ToolInfo) ([]canonical.Tool, error) {
	tools := make([]canonical.Tool, len(infos))
	for i, info := range infos {
		tools[i] = canonical.Tool{Name: info.Name, Description: info.Desc}
		parameters, err := info.ToJSONSchema()
		if err == nil && parameters != nil {
			tools[i].Parameters, err = json.Marshal(parameters)
		}
		if err != nil {
			return nil, fmt.Errorf("the schema of tool %q: %w", info.Name, err)
		}
	}
	return tools, nil
}

// A saver stores each answer. eino runs no call before that has succeeded.
type saver struct {
	adk.BaseChatModelAgentMiddleware
	chat *history.Conversation
}

func (s *saver) AfterModelRewriteState(ctx context.Context, state *adk.ChatModelAgentState, _ *adk.ModelContext) (context.Context, *adk.ChatModelAgentState, error) {
	req, exported := ctx.Value(requestKey{}).(*history.Request)
	if !exported || len(state.Messages) == 0 {
		return ctx, nil, invalid("a handler has dropped the step's context or its messages")
	}
	last := len(state.Messages) - 1
	answer, err := answerOf(state.Messages[last])
	if err == nil {
		// The answer is paid for, so it is kept even if the run has been cancelled.
		answer, err = s.chat.AppendAnswer(context.WithoutCancel(ctx), req, answer)
	}
	if err != nil {
		return ctx, nil, fmt.Errorf("saving the answer: %w", err)
	}
	state.Messages[last] = withDistinctIDs(state.Messages[last], answer.Calls())
	return ctx, state, nil
}

// AfterAgent is for a run that ends with its results, as with a tool that returns directly.
func (s *saver) AfterAgent(ctx context.Context, state *adk.ChatModelAgentState) (context.Context, error) {
	return ctx, saveLastResults(ctx, s.chat, state.Messages)
}

// withDistinctIDs gives its stored id to each call that has none or shares one, as
// on some local servers. Results come in any order, and have only that to pair by.
func withDistinctIDs(answer *schema.Message, stored []canonical.Block) *schema.Message {
	uses := map[string]int{}
	for _, call := range answer.ToolCalls {
		uses[call.ID]++
	}
	distinct := *answer
	distinct.ToolCalls = slices.Clone(answer.ToolCalls)
	for i, call := range answer.ToolCalls {
		if call.ID == "" || uses[call.ID] > 1 {
			distinct.ToolCalls[i].ID = stored[i].ID
		}
	}
	return &distinct
}
