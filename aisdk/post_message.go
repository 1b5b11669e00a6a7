package aisdk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/jsonx"
)

// A postedMessage is a UIMessage from a browser, and so is not trusted.
type postedMessage struct {
	ID    string         `json:"id"`
	Role  canonical.Role `json:"role"`
	Parts []part         `json:"parts"`
}

// userTurn returns a user's message as a turn with no key.
func (m postedMessage) userTurn(ctx context.Context, chat *history.Conversation) (canonical.Turn, error) {
	turn := canonical.Turn{Role: canonical.RoleUser}
	for i, p := range m.Parts {
		switch p.Type {
		case textType:
			if p.text() != "" {
				turn.Blocks = append(turn.Blocks, canonical.Text(p.text()))
			}
		case fileType:
			b, err := p.block(ctx, chat)
			if err != nil {
				return turn, fmt.Errorf("part %d: %w", i+1, err)
			}
			turn.Blocks = append(turn.Blocks, b)
		default:
			return turn, fmt.Errorf("part %d: %w: a user's message takes text and files, not %.40q", i+1, history.ErrInvalid, p.Type)
		}
	}
	if len(turn.Blocks) == 0 {
		return turn, fmt.Errorf("%w: the message has no text and no file", history.ErrInvalid)
	}
	return turn, nil
}

// results returns the outputs in a message that answer calls which are due. The stored call
// says which tool it is for, whatever the browser says.
func (m postedMessage) results(ctx context.Context, chat *history.Conversation, opts StoreOptions) ([]canonical.Turn, error) {
	due, err := chat.Due(ctx)
	if err != nil && !errors.Is(err, history.ErrNotFound) {
		return nil, err
	}
	var results []canonical.Turn
	for _, c := range due {
		i := slices.IndexFunc(m.Parts, func(p part) bool { return p.ToolCallID == c.ID && p.hasResult() })
		if i < 0 {
			continue
		}
		if !slices.Contains(opts.BrowserTools, c.Name) {
			return nil, fmt.Errorf("%w: the post has an output of %q, which is none of the BrowserTools", history.ErrInvalid, c.Name)
		}
		results = append(results, m.Parts[i].result())
	}
	return results, nil
}

func (p *part) hasResult() bool { return p.State == stateAnswered || p.State == stateFailed }

func (p *part) result() canonical.Turn {
	if p.State == stateFailed {
		return canonical.ErrorResult(p.ToolCallID, *cmp.Or(p.ErrorText, new("")))
	}
	output, _ := jsonx.Parse(p.Output) // it has been read as JSON, or is absent
	return canonical.Result(p.ToolCallID, output.Literal())
}
