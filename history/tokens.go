package history

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/record"
)

// English takes about four bytes for a token, and code, JSON and CJK about three.
const (
	bytesPerToken  = 3
	tokensPerBlock = 8
	tokensPerImage = 1600
	base64PerToken = 16 // in a document or a recording
)

func estimateTokens(t *canonical.Turn) int { return estimateBlocks(t.Blocks) }

func estimateBlocks(blocks []canonical.Block) int {
	tokens := 0
	for i := range blocks {
		b := &blocks[i]
		size := len(b.Text) + len(b.Name) + len(b.Arguments)
		switch {
		case b.Kind == canonical.KindOpaque:
			size += len(b.Wire.Form) + len(b.Wire.Item)
		case b.Kind == canonical.KindReasoning:
			size = max(size, len(b.Signature)) // the signature holds all that a summary leaves out
		case b.Media == nil:
		case strings.HasPrefix(b.Media.Type, "image/"):
			tokens += tokensPerImage
		case strings.HasPrefix(b.Media.Type, "text/"):
			size += len(b.Media.Data)
		default:
			tokens += max(tokensPerImage, len(b.Media.Data)/base64PerToken)
		}
		tokens += tokensPerBlock + (size+bytesPerToken-1)/bytesPerToken + estimateBlocks(b.Content)
	}
	return tokens
}

// count counts a turn of the branch.
func (x *export) count(t *canonical.Turn) int {
	if x.CountTokens == nil {
		return estimateTokens(t)
	}
	return x.CountTokens(record.Detach(t))
}

// fixedTokens counts what is sent whatever the window: the system prompt, the tools and any summary.
func (x *export) fixedTokens() int {
	setup, tokens := x.req.setup, 0
	for i := range x.branch.front {
		if t := &x.branch.front[i]; t.Summary || setup.System == "" {
			tokens += x.count(t)
		}
	}
	var tools strings.Builder
	for _, tool := range setup.Tools {
		fmt.Fprintf(&tools, "%s %s %s %s\n", tool.Name, tool.Description, tool.Parameters, tool.Wire.Form)
	}
	for _, text := range []string{setup.System, tools.String()} {
		if text != "" {
			tokens += x.count(new(canonical.System(jsonx.Escape(text))))
		}
	}
	return tokens
}

// shortened marks a turn as not what it was, so that no seal over it passes.
const shortened = "shortened"

// shorten cuts old tool output. Output since the latest user message stays whole,
// so that the requests of one tool loop keep their prefix.
func (x *export) shorten(t *canonical.Turn) {
	if x.MaxOutput == 0 || t.Seq > x.branch.end.Ask {
		return
	}
	for i := range t.Blocks {
		left := x.MaxOutput
		for j := range t.Blocks[i].Content {
			b := &t.Blocks[i].Content[j]
			text := jsonx.Unescape(b.Text)
			end := min(left, len(text))
			for end > 0 && end < len(text) && !utf8.RuneStart(text[end]) {
				end--
			}
			if left -= end; end < len(text) {
				b.Text = jsonx.Escape(fmt.Sprintf("%s\n[%d more bytes cut]", text[:end], len(text)-end))
				t.Redacted = shortened
			}
		}
	}
}
