package histfantasy

import (
	"context"
	"errors"
	"fmt"

	"charm.land/fantasy"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
)

// interrupted is the result of a call that an earlier run left without one.
const interrupted = "The call was interrupted, and its result is lost. It may or may not have taken effect."

// begin stores what precedes a run's first step: results for the calls that are due, and the prompt.
func (a *agent) begin(ctx context.Context, prompt string, files []fantasy.FilePart, messages []fantasy.Message) error {
	if a.chat == nil || a.model == nil {
		return fmt.Errorf("%w: the agent needs a conversation and a model", history.ErrInvalid)
	}
	if len(messages) > 0 {
		return fmt.Errorf("%w: a call cannot have Messages; append them to the conversation", history.ErrInvalid)
	}
	due, err := a.chat.Due(ctx)
	if err != nil && !errors.Is(err, history.ErrNotFound) {
		return fmt.Errorf("finding the calls that are due: %w", err)
	}
	var turns []canonical.Turn
	for _, call := range due {
		turns = append(turns, canonical.ErrorResult(call.ID, interrupted))
	}
	if prompt != "" || len(files) > 0 {
		turns = append(turns, userTurn(prompt, files))
	}
	if len(turns) == 0 {
		return a.checkUnfinished(ctx)
	}
	if _, err := a.chat.Append(ctx, turns...); err != nil {
		return fmt.Errorf("saving the prompt: %w", err)
	}
	return nil
}

// checkUnfinished returns [ErrNothingToResume] unless the conversation waits for the model.
func (a *agent) checkUnfinished(ctx context.Context) error {
	for last, err := range a.chat.Turns(ctx, history.TurnsOptions{Reverse: true, Limit: 1, SkipAttachments: true}) {
		if errors.Is(err, history.ErrNotFound) {
			break
		}
		if err != nil {
			return fmt.Errorf("reading the last turn: %w", err)
		}
		stop := provider.StopReasonOf(last)
		if last.Role != canonical.RoleAssistant || stop == provider.StopCut || stop == provider.StopPaused {
			return nil
		}
	}
	return ErrNothingToResume
}

func userTurn(prompt string, files []fantasy.FilePart) canonical.Turn {
	var attachments []canonical.Block
	for _, file := range files {
		attachment := canonical.Attachment(file.MediaType, file.Data)
		attachment.Media.Name = file.Filename
		attachments = append(attachments, attachment)
	}
	return canonical.User(prompt, attachments...)
}
