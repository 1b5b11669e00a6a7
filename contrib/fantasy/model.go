package histfantasy

import (
	"context"

	"charm.land/fantasy"

	"github.com/histstore/histstore/history"
)

// A storedModel is asked with the conversation, and stores its answer before the agent can act on it.
type storedModel struct {
	fantasy.LanguageModel
	chat *history.Conversation
	err  error // why it must not be asked
}

func (m *storedModel) Generate(ctx context.Context, call fantasy.Call) (*fantasy.Response, error) {
	s, err := m.load(ctx, call)
	if err != nil {
		return nil, err
	}
	response, err := m.LanguageModel.Generate(ctx, s.call)
	if err != nil {
		return nil, err
	}
	if err := s.save(ctx, response); err != nil {
		return nil, err
	}
	response.Warnings = append(response.Warnings, s.warnings...)
	return response, nil
}

// Stream holds back the finish until the answer is stored. The agent runs no tool before the stream has ended.
func (m *storedModel) Stream(ctx context.Context, call fantasy.Call) (fantasy.StreamResponse, error) {
	s, err := m.load(ctx, call)
	if err != nil {
		return nil, err
	}
	s.streamed = true
	parts, err := m.LanguageModel.Stream(ctx, s.call)
	if err != nil {
		return nil, err
	}
	return func(yield func(fantasy.StreamPart) bool) {
		finish := fantasy.StreamPart{Type: fantasy.StreamPartTypeFinish, FinishReason: fantasy.FinishReasonUnknown}
		answer := assembler{texts: openBlocks{}, thoughts: openBlocks{}}
		for part := range parts {
			switch part.Type {
			case fantasy.StreamPartTypeFinish:
				finish = part
			case fantasy.StreamPartTypeWarnings:
				s.warnings = append(s.warnings, part.Warnings...) // a step keeps only its last such part
			default:
				part = answer.add(part)
				if !yield(part) || part.Type == fantasy.StreamPartTypeError {
					return
				}
			}
		}
		err := s.save(ctx, &fantasy.Response{Content: answer.content, FinishReason: finish.FinishReason, Usage: finish.Usage})
		if err != nil {
			finish = fantasy.StreamPart{Type: fantasy.StreamPartTypeError, Error: err}
		}
		if len(s.warnings) == 0 || yield(fantasy.StreamPart{Type: fantasy.StreamPartTypeWarnings, Warnings: s.warnings}) {
			yield(finish)
		}
	}, nil
}
