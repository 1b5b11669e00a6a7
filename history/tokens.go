package history

import (
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/stored"
)

// English takes about four bytes for a token, and code, JSON and CJK about three.
const (
	bytesPerToken  = 3
	tokensPerBlock = 8
	tokensPerImage = 1600
	base64PerToken = 16 // in a document or a recording
)

// estimateTokens errs high, and needs no tokenizer.
func estimateTokens(t *canonical.Turn) int { return estimateBlocks(t.Blocks) }

func estimateBlocks(blocks []canonical.Block) int {
	tokens := 0
	for i := range blocks {
		b := &blocks[i]
		tokens += estimateBlock(b, len(b.Text), tokensBySize) + estimateBlocks(b.Content)
	}
	return tokens
}

// estimateStored is estimateBlocks for blocks as they are stored. It counts their text with its escapes.
func estimateStored(blocks []stored.Block, document func(*canonical.Media) int) int {
	tokens := 0
	for i := range blocks {
		b := &blocks[i]
		tokens += estimateBlock(new(b.WithoutText()), len(b.Text), document) + estimateStored(b.Content, document)
	}
	return tokens
}

// estimateBlock counts a block with that many bytes of text, less its content. document counts media that is neither an image nor text.
func estimateBlock(b *canonical.Block, textSize int, document func(*canonical.Media) int) int {
	tokens := tokensPerBlock
	size := textSize + len(b.Name) + len(b.Arguments)
	switch {
	case b.Kind == canonical.KindOpaque:
		size += len(b.Wire.Form) + len(b.Wire.Item)
	case b.Kind == canonical.KindReasoning:
		size = max(size, len(b.Signature)) // the signature holds all that a summary leaves out
	case b.Media == nil:
	case strings.HasPrefix(b.Media.Type, "image/") || b.Media.Lost:
		tokens += tokensPerImage
	case strings.HasPrefix(b.Media.Type, "text/"):
		size += media.DataLen(b.Media)
	default:
		tokens += document(b.Media)
	}
	return tokens + (size+bytesPerToken-1)/bytesPerToken
}

func tokensBySize(m *canonical.Media) int {
	return max(tokensPerImage, media.DataLen(m)/base64PerToken)
}
