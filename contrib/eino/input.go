package histeino

import (
	"fmt"
	"strings"

	"github.com/cloudwego/eino/schema"

	"github.com/histstore/histstore/canonical"
)

// readInput splits a run's first messages into the system prompt and the turns to store.
func readInput(messages []*schema.Message) (system string, turns []canonical.Turn, err error) {
	var prompts []string
	for i, message := range messages {
		turn, err := inputTurn(message)
		switch {
		case err != nil:
			return "", nil, fmt.Errorf("message %d: %w", i, err)
		case turn.Role == canonical.RoleSystem && len(turns) == 0:
			prompts = append(prompts, turn.Text())
		default:
			turns = append(turns, turn)
		}
	}
	return strings.Join(prompts, "\n\n"), turns, nil
}

// inputTurn takes only user and system messages. If an app passed its whole history to each run, it would be stored again each time.
func inputTurn(m *schema.Message) (canonical.Turn, error) {
	role := valueOf(m).Role
	if role != schema.System && role != schema.User {
		return canonical.Turn{}, invalid("the role is %q, but a run takes only new user and system messages: the conversation has the rest", role)
	}
	blocks, err := blocksOf(m)
	return canonical.Turn{Role: canonical.Role(role), Blocks: blocks}, err
}

func blocksOf(m *schema.Message) ([]canonical.Block, error) {
	if len(m.MultiContent) > 0 {
		return nil, invalid("MultiContent is deprecated and not stored: use UserInputMultiContent")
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
	return canonical.Block{}, invalid("a part of type %q has no text or attachment that can be stored", part.Type)
}

func valueOf[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
