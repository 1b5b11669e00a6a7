package provider

import (
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/wire"
)

// A server with no parser for a model's reasoning leaves it at the start of the text, between these tags.
const (
	thinkStart = "<think>"
	thinkEnd   = "</think>"
)

// answerBlocks returns the blocks of an assistant turn, less any reasoning in tags that another model made.
func (e *encoder) answerBlocks(t *stored.Turn) []stored.Block {
	if !beginsWithThinkTag(t.Blocks) || e.isMakerOf(t) {
		return t.Blocks
	}
	e.Note(wire.ChangeReasoning, t, "another model's reasoning in think tags is left out")
	blocks := t.Blocks
	for beginsWithThinkTag(blocks) {
		blocks = withoutThinkTags(blocks)
	}
	return blocks
}

// isMakerOf reports whether the model made a turn, in whatever format and under whichever host's name.
func (e *encoder) isMakerOf(t *stored.Turn) bool {
	made := wire.MadeBy(t)
	switch {
	case e.Model == "":
		return e.Native(t)
	case made == "":
		return e.AsSent(t)
	default:
		return e.SameModel(t) || e.Models.Lookup(made).Name == e.Traits.Name
	}
}

func beginsWithThinkTag(blocks []stored.Block) bool {
	for i := range blocks {
		if blocks[i].Kind != canonical.KindText {
			continue
		}
		if text := trimLeadingSpace(string(blocks[i].Text)); text != "" {
			return strings.HasPrefix(text, thinkStart)
		}
	}
	return false
}

// withoutThinkTags returns blocks less the reasoning that their text begins with. That may span several
// blocks, and is all of the text if the answer broke off before the closing tag.
func withoutThinkTags(blocks []stored.Block) []stored.Block {
	var kept []stored.Block
	for i, b := range blocks {
		if b.Kind != canonical.KindText {
			kept = append(kept, b)
			continue
		}
		_, rest, closed := strings.Cut(string(b.Text), thinkEnd)
		if !closed {
			continue
		}
		b.Text = jsonx.Escaped(trimLeadingSpace(rest))
		if b.Text != "" {
			kept = append(kept, b)
		}
		return append(kept, blocks[i+1:]...)
	}
	return kept
}

// trimLeadingSpace takes the white space off the start of an escaped text.
func trimLeadingSpace(text string) string {
	for {
		switch {
		case strings.HasPrefix(text, " "):
			text = text[1:]
		case len(text) > 1 && text[0] == '\\' && strings.IndexByte("nrt", text[1]) >= 0:
			text = text[2:]
		default:
			return text
		}
	}
}
