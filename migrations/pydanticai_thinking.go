package migrations

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

// pydanticRestoreReasoning undoes what pydantic-ai does to a provider's reasoning, so that each part can be read alone.
func pydanticRestoreReasoning(parts []*jsonx.Value, format provider.Format) {
	switch format {
	case provider.OpenAIResponses:
		pydanticGatherSummaries(parts)
	case provider.Gemini:
		pydanticMoveSignatures(parts)
	}
}

// pydanticGatherSummaries gives the first part of each reasoning item all of its "summary".
// There is a part for each text of that, and all have the item's id.
func pydanticGatherSummaries(parts []*jsonx.Value) {
	for len(parts) > 0 {
		first := parts[0]
		if !isPydanticReasoningItem(first) {
			parts = parts[1:]
			continue
		}
		var summary []*jsonx.Value
		for len(parts) > 0 && isPydanticReasoningItem(parts[0]) && parts[0].Get("id").Str() == first.Get("id").Str() {
			if text := parts[0].Get("content"); !text.Empty() {
				summary = append(summary, typed("summary_text", "text", text))
			}
			if signature := parts[0].Get("signature"); !signature.Empty() {
				first.Set("signature", signature)
			}
			parts = parts[1:]
		}
		first.Set("summary", jsonx.List(summary...))
	}
}

func isPydanticReasoningItem(part *jsonx.Value) bool {
	return pydanticKind(part) == "thinking" && !part.Get("id").Empty()
}

// pydanticMoveSignatures is for older versions, which kept the signature of a part in a thought before it.
func pydanticMoveSignatures(parts []*jsonx.Value) {
	for i := len(parts) - 2; i >= 0; i-- {
		signature := parts[i].Get("signature")
		next := parts[i+1]
		if !signature.Empty() && pydanticThoughtSignature(next) == "" {
			next.Set("provider_details", with(nil, "thought_signature", signature))
			parts[i].Delete("signature")
		}
	}
}

func pydanticThoughtSignature(part *jsonx.Value) string {
	return part.Get("provider_details", "thought_signature").Str()
}

func pydanticThinking(part *jsonx.Value, format provider.Format) []canonical.Block {
	text := cmp.Or(part.Get("content").Str(), pydanticRawThought(part))
	signature := part.Get("signature").Str()
	switch id := part.Get("id").Str(); {
	case id == "redacted_thinking":
		return []canonical.Block{redactedBlock(signature)}
	case id == "redacted_content": // Bedrock's bytes, which its JSON has in base64
		return []canonical.Block{redactedBlock(base64.StdEncoding.EncodeToString([]byte(signature)))}
	case id != "" && format == provider.OpenAIResponses:
		if part.Get("summary") == nil {
			return nil // an earlier part has its text
		}
		return []canonical.Block{reasoningItemBlock(id, signature, part.Get("summary"), text)}
	case text == "" && signature == "" && pydanticThoughtSignature(part) == "":
		return nil
	}
	return []canonical.Block{reasoningBlock(text, signature)}
}

// pydanticRawThought returns the reasoning of a model that shows all of it, and no summary.
func pydanticRawThought(part *jsonx.Value) string {
	var texts []string
	for _, text := range items(part.Get("provider_details", "raw_content")) {
		texts = append(texts, text.Str())
	}
	return strings.Join(texts, "\n")
}
