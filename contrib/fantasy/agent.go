// Package histfantasy keeps the history of a [charm.land/fantasy] agent in a
// [history.Conversation].
//
//	agent := histfantasy.NewAgent(chat, model, fantasy.WithTools(weather))
//	result, err := agent.Generate(ctx, fantasy.AgentCall{Prompt: "Is it raining in Oslo?"})
//
// The conversation is the only history. Each step's prompt is an export of it
// for that step's model, so it is repaired like any other export. Each answer
// is stored before its tools run, so a kill cannot hide a call.
package histfantasy

import (
	"context"
	"errors"
	"slices"

	"charm.land/fantasy"

	"github.com/histstore/histstore/history"
)

// ErrNothingToResume is for a call with no prompt, if the conversation is empty or ends with a finished answer.
var ErrNothingToResume = errors.New("there is no prompt, and nothing to resume")

// NewAgent is [fantasy.NewAgent] for an agent that loads its history from chat, and saves each step there.
//
// A call with no Prompt and no Files resumes the conversation. Any call first stores an error result
// for each call that is still [history.Conversation.Due], so no tool is run twice unless the model asks.
// What an export repairs or leaves out is in the Warnings of its step.
//
// A call cannot have Messages, and PrepareStep cannot return any: append turns to chat.
// Give PrepareStep with the call, not with [fantasy.WithPrepareStep].
// Make one call at a time on a conversation.
func NewAgent(chat *history.Conversation, model fantasy.LanguageModel, opts ...fantasy.AgentOption) fantasy.Agent {
	return &agent{chat: chat, model: model, opts: slices.Clone(opts)}
}

type agent struct {
	chat  *history.Conversation
	model fantasy.LanguageModel
	opts  []fantasy.AgentOption
}

// placeholder stands in for the history, as fantasy starts no run without a message. No model is sent it.
const placeholder = "[the stored conversation]"

func (a *agent) Generate(ctx context.Context, call fantasy.AgentCall) (*fantasy.AgentResult, error) {
	if err := a.begin(ctx, call.Prompt, call.Files, call.Messages); err != nil {
		return nil, err
	}
	r := &run{chat: a.chat, appPrepare: call.PrepareStep, appModel: call.ModelProvider, savesBySteps: true}
	call.Prompt = placeholder
	call.Files = nil
	call.PrepareStep = r.callPrepare()
	call.ModelProvider = r.model

	result, err := a.inner(r).Generate(ctx, call)
	if err != nil {
		return nil, err
	}
	r.saveLastStep(ctx, result.Steps)
	return result, r.failure()
}

func (a *agent) Stream(ctx context.Context, call fantasy.AgentStreamCall) (*fantasy.AgentResult, error) {
	if err := a.begin(ctx, call.Prompt, call.Files, call.Messages); err != nil {
		return nil, err
	}
	r := &run{chat: a.chat, appPrepare: call.PrepareStep, appModel: call.ModelProvider}
	call.Prompt = placeholder
	call.Files = nil
	call.PrepareStep = r.callPrepare()
	call.ModelProvider = r.model
	onResult := call.OnToolResult
	call.OnToolResult = func(result fantasy.ToolResultContent) error {
		r.saveResult(ctx, result)
		if onResult == nil {
			return nil
		}
		return onResult(result)
	}

	result, err := a.inner(r).Stream(ctx, call)
	if err != nil {
		return nil, err
	}
	return result, r.failure()
}

// inner returns fantasy's agent for one run. The run's hook goes first, so that an
// app's WithPrepareStep replaces it and is noticed, in place of being ignored.
func (a *agent) inner(r *run) fantasy.Agent {
	hook := []fantasy.AgentOption{fantasy.WithPrepareStep(r.prepare)}
	return fantasy.NewAgent(a.model, slices.Concat(hook, a.opts)...)
}
