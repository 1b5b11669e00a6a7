package histeino

import (
	"fmt"
	"strings"

	"github.com/cloudwego/eino/schema"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
)

// readInput splits a run's first messages into the system prompt and the turns to store.
func readInput(messages []*schema.Message) (system string, turns []canonical.Turn, err error) {
	var prompts []string
	for i, message := range messages {
		turn, err := turnOf(message)
		switch {
		case err != nil:
			return "", nil, fmt.Errorf("message %d: %w", i, err)
		case turn.Role == canonical.RoleTool:
			return "", nil, fmt.Errorf("message %d: %w", i, notInput(message.Role))
		case turn.Role == canonical.RoleSystem && len(turns) == 0:
			prompts = append(prompts, turn.Text())
		default:
			turns = append(turns, turn)
		}
	}
	return strings.Join(prompts, "\n\n"), turns, nil
}

// notInput stops an app that passes its whole history to each run, which would store it again each time.
func notInput(role schema.RoleType) error {
	return fmt.Errorf("%w: the role is %q, but a run takes only new user and system messages: the conversation has the rest", history.ErrInvalid, role)
}

// turnOf converts any message but an answer.
func turnOf(m *schema.Message) (canonical.Turn, error) {
	if m == nil {
		return canonical.Turn{}, fmt.Errorf("%w: the message is nil", history.ErrInvalid)
	}
	blocks, err := blocksOf(m)
	if err != nil {
		return canonical.Turn{}, err
	}
	switch m.Role {
	case schema.System:
		return canonical.Turn{Role: canonical.RoleSystem, Blocks: blocks}, nil
	case schema.User:
		return canonical.Turn{Role: canonical.RoleUser, Blocks: blocks}, nil
	case schema.Tool:
		return canonical.Result(m.ToolCallID, "", blocks...), nil
	}
	return canonical.Turn{}, notInput(m.Role)
}

func blocksOf(m *schema.Message) ([]canonical.Block, error) {
	if len(m.MultiContent) > 0 {
		return nil, fmt.Errorf("%w: MultiContent is deprecated and not stored: use UserInputMultiContent", history.ErrInvalid)
	}
	var blocks []canonical.Block
	if m.Content != "" {
		blocks = append(blocks, canonical.Text(m.Content))
	}
	for i, part := range m.UserInputMultiContent {
		block, err := blockOf(part)
		if err != nil {
			return nil, fmt.Errorf("part %d: %w", i, err)
		}
		blocks = append(blocks, block)
	}
	return blocks, nil
}

func blockOf(part schema.MessageInputPart) (canonical.Block, error) {
	switch {
	case part.Type == schema.ChatMessagePartTypeText:
		return canonical.Text(part.Text), nil
	case part.Image != nil:
		return mediaOf(part.Image.MessagePartCommon, canonical.Media{Type: "image/*"})
	case part.Audio != nil:
		return mediaOf(part.Audio.MessagePartCommon, canonical.Media{Type: "audio/*"})
	case part.Video != nil:
		return mediaOf(part.Video.MessagePartCommon, canonical.Media{Type: "video/*"})
	case part.File != nil:
		return mediaOf(part.File.MessagePartCommon, canonical.Media{Name: part.File.Name})
	}
	return canonical.Block{}, fmt.Errorf("%w: a part of type %q has no text or attachment to store", history.ErrInvalid, part.Type)
}

func valueOf[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
