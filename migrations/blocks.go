package migrations

import (
	"cmp"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/provider"
)

// mediaBlock takes a data URL, in data or in url, for the type and data that it holds.
func mediaBlock(mimeType, data, url, name string) canonical.Block {
	for _, text := range []string{data, url} {
		if declared, encoded, ok := media.SplitDataURL(text); ok {
			mimeType = declared
			data = encoded
			url = ""
		}
	}
	return canonical.Block{Kind: canonical.KindMedia, Media: &canonical.Media{Type: mimeType, Data: data, URL: url, Name: name}}
}

// extractedText is an upload of which an app has kept only the text.
func extractedText(name, text string) canonical.Block {
	b := mediaBlock("text/plain", "", "", name)
	b.Text = text
	return b
}

func reasoningBlock(text, signature string) canonical.Block {
	return canonical.Block{Kind: canonical.KindReasoning, Text: text, Signature: signature}
}

func redactedBlock(data string) canonical.Block {
	return canonical.Block{Kind: canonical.KindReasoning, Name: stored.RedactedThinking, Signature: data}
}

// appendText adds a text block, unless it would be empty.
func appendText(blocks []canonical.Block, text string) []canonical.Block {
	if text == "" {
		return blocks
	}
	return append(blocks, canonical.Text(text))
}

func hasKind(blocks []canonical.Block, kind canonical.Kind) bool {
	return slices.ContainsFunc(blocks, func(b canonical.Block) bool { return b.Kind == kind })
}

// fenced writes code as Markdown.
func fenced(language, code string) string {
	fence := "```"
	for strings.Contains(code, fence) {
		fence += fence
	}
	return fence + language + "\n" + strings.TrimSuffix(code, "\n") + "\n" + fence
}

// responsesBlock returns the block of a Responses item, if it has just one, of the same
// kind as fallback. Otherwise it returns fallback.
func responsesBlock(item *jsonx.Value, fallback canonical.Block) canonical.Block {
	t, err := decodeOne(provider.OpenAIResponses, item)
	if err == nil && len(t.Blocks) == 1 && t.Blocks[0].Kind == fallback.Kind {
		return t.Blocks[0]
	}
	return fallback
}

// responsesText returns text as the Responses message that it came in. id and phase may be nil.
func responsesText(text canonical.Block, id, phase *jsonx.Value) canonical.Block {
	part := with(jsonx.Must(`{"type":"output_text","annotations":[]}`), "text", jsonx.Raw(string(jsonx.QuoteExact(text.Text))))
	item := with(jsonx.Must(`{"type":"message","role":"assistant","status":"completed"}`), "content", jsonx.List(part))
	item = with(item, "id", id)
	if !phase.Empty() {
		item.Set("phase", phase)
	}
	return responsesBlock(item, text)
}

// reasoningItemBlock returns the block of a reasoning item of the Responses API. text is for one with no summary.
func reasoningItemBlock(id, encrypted string, summary *jsonx.Value, text string) canonical.Block {
	item := typed("reasoning", "summary", summary)
	if id != "" {
		item.Set("id", jsonx.Text(id))
	}
	if encrypted != "" {
		item.Set("encrypted_content", jsonx.Text(encrypted))
	}
	b := responsesBlock(item, reasoningBlock(text, encrypted))
	b.Text = cmp.Or(b.Text, text)
	return b
}
