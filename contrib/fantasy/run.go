package histfantasy

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"charm.land/fantasy"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
)

// A run is the state of one call to an agent.
type run struct {
	chat       *history.Conversation
	appPrepare fantasy.PrepareStepFunction
	appModel   func() fantasy.LanguageModel
	// savesBySteps is for Generate, which shows results only once their step has ended.
	savesBySteps bool

	stepModel fantasy.LanguageModel // nil if prepare has not run

	mu  sync.Mutex // tools run in parallel
	err error      // of saving results, kept here because fantasy ignores a callback's
}

// callPrepare returns the call's PrepareStep. It is nil if the agent's is to run.
func (r *run) callPrepare() fantasy.PrepareStepFunction {
	if r.appPrepare == nil {
		return nil
	}
	return r.prepare
}

// prepare finishes saving the step before, and learns the model of the next.
func (r *run) prepare(ctx context.Context, step fantasy.PrepareStepFunctionOptions) (context.Context, fantasy.PrepareStepResult, error) {
	if r.savesBySteps {
		r.saveLastStep(ctx, step.Steps)
	}
	r.stepModel = step.Model
	if err := r.failure(); err != nil || r.appPrepare == nil {
		return ctx, fantasy.PrepareStepResult{}, err
	}
	ctx, prepared, err := r.appPrepare(ctx, step)
	if err == nil && prepared.Messages != nil {
		err = fmt.Errorf("%w: PrepareStep cannot return Messages; append them to the conversation", history.ErrInvalid)
	}
	if prepared.Model != nil {
		r.stepModel = prepared.Model
	}
	return ctx, prepared, err
}

// model is the call's ModelProvider. In fantasy that overrides any other model, so no step can bypass the conversation.
func (r *run) model() fantasy.LanguageModel {
	m := &storedModel{LanguageModel: r.stepModel, chat: r.chat}
	if r.stepModel == nil {
		m.err = fmt.Errorf("%w: give PrepareStep with the call, not with WithPrepareStep", history.ErrInvalid)
	} else if r.appModel != nil {
		m.LanguageModel = r.appModel()
	}
	return m
}

func (r *run) saveLastStep(ctx context.Context, steps []fantasy.StepResult) {
	if len(steps) == 0 {
		return
	}
	for _, result := range steps[len(steps)-1].Content.ToolResults() {
		r.saveResult(ctx, result)
	}
}

// saveResult stores a result even if ctx has ended, because the tool has run all the same.
func (r *run) saveResult(ctx context.Context, result fantasy.ToolResultContent) {
	if result.ProviderExecuted {
		return // it is part of the answer
	}
	_, err := r.chat.Append(context.WithoutCancel(ctx), resultTurn(result))
	if err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.err = errors.Join(r.err, fmt.Errorf("saving the result of call %q: %w", result.ToolCallID, err))
	}
}

func (r *run) failure() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

func resultTurn(result fantasy.ToolResultContent) canonical.Turn {
	var turn canonical.Turn
	switch output := result.Result.(type) {
	case fantasy.ToolResultOutputContentText:
		turn = canonical.Result(result.ToolCallID, output.Text)
	case fantasy.ToolResultOutputContentError:
		turn = canonical.ErrorResult(result.ToolCallID, output.Error.Error())
	case fantasy.ToolResultOutputContentMedia:
		media := canonical.Block{Kind: canonical.KindMedia, Media: &canonical.Media{Type: output.MediaType, Data: output.Data}}
		turn = canonical.Result(result.ToolCallID, output.Text, media)
	}
	if result.ClientMetadata != "" {
		turn.Metadata = map[string]string{"client_metadata": result.ClientMetadata}
	}
	return turn
}
