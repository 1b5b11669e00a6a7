package migrations

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// langChainOutput reads a tool's content, which may be any JSON.
func langChainOutput(content *jsonx.Value) []canonical.Block {
	blocks := langChainContent(content)
	hasUnknownBlock := hasKind(blocks, canonical.KindOpaque) && !hasKind(blocks, canonical.KindMedia)
	hasOtherData := slices.ContainsFunc(content.Items(), func(v *jsonx.Value) bool {
		return v.Kind() != jsonx.String && v.Get("type") == nil
	})
	if hasUnknownBlock || hasOtherData {
		return appendText(nil, content.Literal()) // it is the tool's own JSON, and no list of blocks
	}
	return blocks
}

func langChainContent(content *jsonx.Value) []canonical.Block {
	var blocks []canonical.Block
	for _, v := range items(content) {
		v = langChainUnwrap(v)
		switch kind := langChainKind(v); kind {
		case "":
			blocks = appendText(blocks, cmp.Or(v.Get("text"), v).Literal())
		case "text", "input_text", "output_text":
			blocks = appendText(blocks, v.Get("text").Literal())
		case "thinking", "reasoning":
			blocks = append(blocks, langChainReasoning(v))
		case "redacted_thinking":
			blocks = append(blocks, redactedBlock(v.Get("data").Str()))
		case "tool_use", "tool_call", "invalid_tool_call", "tool_call_chunk", "function_call":
			blocks = append(blocks, langChainCall(v))
		default:
			blocks = append(blocks, langChainBlock(v, kind))
		}
	}
	return blocks
}

// langChainUnwrap takes a provider's reasoning out of the block for what has no standard form.
// Exports would show the text of that block, and could not return the reasoning.
func langChainUnwrap(v *jsonx.Value) *jsonx.Value {
	inner := v.Get("value", "type").Str()
	isReasoning := strings.Contains(inner, "thinking") || strings.Contains(inner, "reasoning")
	if isReasoning && v.Get("type").Str() == "non_standard" {
		return v.Get("value")
	}
	return v
}

// langChainKind returns the type that a block is read as.
func langChainKind(v *jsonx.Value) string {
	kind := v.Get("type").Str()
	hasText := !v.Get("text").Missing()
	switch {
	case kind == "text" && v.Get("thought").True(): // Gemini's
		return "reasoning"
	case hasText && (kind == "text-plain" || kind == "file"):
		return "text"
	}
	return kind
}

func langChainReasoning(v *jsonx.Value) canonical.Block {
	texts := []string{v.Any("thinking", "reasoning", "text").Str()}
	for _, part := range v.Get("summary").Items() {
		texts = append(texts, part.Get("text").Str())
	}
	text := strings.Join(slices.DeleteFunc(texts, func(s string) bool { return s == "" }), "\n")
	return reasoningBlock(text, cmp.Or(v.Get("signature"), v.Get("extras", "signature")).Str())
}

// langChainBlock reads media in LangChain's own form, and leaves a provider's block to its reader.
func langChainBlock(v *jsonx.Value, kind string) canonical.Block {
	isMedia := slices.Contains([]string{"image", "audio", "video", "file", "media", "text-plain"}, kind)
	if isMedia && v.Any("base64", "data", "url") != nil {
		return langChainMedia(v, kind)
	}
	opaque := canonical.Block{Kind: canonical.KindOpaque, Name: kind, RawID: v.Any("tool_use_id", "id").Str(), Wire: canonical.Wire{Form: v.Template()}}
	isHeldByProvider := v.Field("fileId") != nil || v.Get("source_type").Str() == "id"
	if isMedia && isHeldByProvider {
		return opaque
	}
	t, err := decodeOne("", wireMessage("user", "content", jsonx.List(v)))
	if err != nil || len(t.Blocks) != 1 || t.Blocks[0].Kind == canonical.KindOpaque {
		return opaque
	}
	t.Blocks[0].Wire = canonical.Wire{} // the turn is not of that format
	return t.Blocks[0]
}

func langChainMedia(v *jsonx.Value, kind string) canonical.Block {
	usualType := kind + "/*"
	if kind == "text-plain" {
		usualType = "text/plain"
	}
	mimeType := cmp.Or(v.Field("mimeType").Str(), usualType)
	name := cmp.Or(v.Get("filename"), v.Get("metadata", "filename"), v.Get("extras", "filename"), v.Get("title"))
	return mediaBlock(mimeType, langChainData(v.Any("base64", "data")), v.Get("url").Str(), name.Str())
}

// langChainData returns base64.
func langChainData(data *jsonx.Value) string {
	if data.Kind() != jsonx.Object {
		return data.Str()
	}
	return base64.StdEncoding.EncodeToString(javaScriptBytes(data))
}
