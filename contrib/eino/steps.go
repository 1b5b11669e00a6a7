package histeino

import (
	"bytes"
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
		return ctx, nil, fmt.Errorf("histeino: saving messages: %w", err)
	}
	req, messages, err := l.load(ctx, system, state.ToolInfos)
	if err != nil {
		return ctx, nil, fmt.Errorf("histeino: loading the history: %w", err)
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
		return system, saveSinceAnswer(ctx, l.chat, messages)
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
	if err := appendAny(ctx, l.chat, append(turns, input...)); err != nil {
		return "", err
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
	opts Options
}

func (s *saver) AfterModelRewriteState(ctx context.Context, state *adk.ChatModelAgentState, _ *adk.ModelContext) (context.Context, *adk.ChatModelAgentState, error) {
	req, exported := ctx.Value(requestKey{}).(*history.Request)
	if !exported || len(state.Messages) == 0 {
		return ctx, nil, invalid("a handler has dropped the step's context or its messages")
	}
	last := len(state.Messages) - 1
	stored, err := s.save(ctx, req, state.Messages[last])
	if err != nil {
		return ctx, nil, fmt.Errorf("histeino: saving the answer: %w", err)
	}
	state.Messages[last] = withDistinctIDs(state.Messages[last], stored.Calls())
	return ctx, state, nil
}

// AfterAgent is for a run that ends with its results, as with a tool that returns directly.
func (s *saver) AfterAgent(ctx context.Context, state *adk.ChatModelAgentState) (context.Context, error) {
	if err := saveSinceAnswer(ctx, s.chat, state.Messages); err != nil {
		return ctx, fmt.Errorf("histeino: saving messages: %w", err)
	}
	return ctx, nil
}

func (s *saver) save(ctx context.Context, req *history.Request, answer *schema.Message) (canonical.Turn, error) {
	body, err := responseBody(s.opts.Format, s.opts.Model, answer)
	if err != nil {
		return canonical.Turn{}, err
	}
	// The answer is paid for, so it is kept even if the run has been cancelled.
	return s.chat.AppendResponse(context.WithoutCancel(ctx), req, bytes.NewReader(body))
}

// withDistinctIDs gives its stored id to each call that has none or shares one, as
// on some local servers. Results come in any order, and have only that to pair by.
func withDistinctIDs(answer *schema.Message, stored []canonical.Block) *schema.Message {
	if len(stored) != len(answer.ToolCalls) {
		return answer
	}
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

// saveSinceAnswer stores what follows the last answer, except the results that were stored as their
// tools returned. That leaves those that pass no middleware, such as an UnknownToolsHandler's.
func saveSinceAnswer(ctx context.Context, chat *history.Conversation, messages []*schema.Message) error {
	start := len(messages)
	for start > 0 && !isAnswer(messages[start-1]) {
		start--
	}
	if start == len(messages) {
		return nil
	}
	due, err := chat.Due(ctx)
	if err != nil {
		return err
	}
	var turns []canonical.Turn
	for _, message := range messages[start:] {
		turn, err := turnOf(message)
		if err != nil {
			return err
		}
		if turn.Role != canonical.RoleTool || hasCall(due, message.ToolCallID) {
			turns = append(turns, turn)
		}
	}
	return appendAny(ctx, chat, turns)
}

// isAnswer also takes a message with no role, as Gemini's component gives none to an empty answer.
func isAnswer(m *schema.Message) bool {
	return m != nil && (m.Role == schema.Assistant || m.Role == "")
}

func hasCall(calls []canonical.Block, id string) bool {
	return slices.ContainsFunc(calls, func(call canonical.Block) bool { return call.RawID == id || call.ID == id })
}

func appendAny(ctx context.Context, chat *history.Conversation, turns []canonical.Turn) error {
	if len(turns) == 0 {
		return nil
	}
	_, err := chat.Append(ctx, turns...)
	return err
}
