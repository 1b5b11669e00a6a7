package histfantasy

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/anthropic"
	"charm.land/fantasy/providers/google"
	"charm.land/fantasy/providers/openai"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

// redacted is histstore's name for Claude's redacted thinking.
const redacted = "redacted"

func (s *step) reasoningBlocks(reasoning fantasy.ReasoningContent) []canonical.Block {
	block := canonical.Block{Kind: canonical.KindReasoning, Text: reasoning.Text}
	metadata := fantasy.ProviderOptions(reasoning.ProviderMetadata)
	if s.format == provider.OpenAIChat {
		return s.details(block, metadata)
	}
	if signed := anthropic.GetReasoningMetadata(metadata); signed != nil {
		block.Signature = cmp.Or(signed.RedactedData, signed.Signature)
		if signed.RedactedData != "" {
			block.Name = redacted
		}
	}
	if signed := google.GetReasoningMetadata(metadata); signed != nil {
		block.Signature = base64.StdEncoding.EncodeToString([]byte(signed.Signature))
		block.RawID = signed.ToolID
	}
	if signed := openai.GetReasoningMetadata(metadata); signed != nil {
		block.Text = strings.TrimSpace(block.Text) // fantasy's stream puts a line feed first
		block.Wire.ItemID = signed.ItemID
		if signed.EncryptedContent != nil && s.streamed {
			// fantasy takes it from the item's first event, where OpenAI says that it may be incomplete.
			s.warn("encrypted reasoning is not stored, as fantasy's stream may have only part of it")
		} else if signed.EncryptedContent != nil {
			block.Signature = *signed.EncryptedContent
		}
	}
	return []canonical.Block{block}
}

// placeGeminiSignatures undoes how fantasy moves a signature to the reasoning before its text or call.
// Each goes to the call that its reasoning's RawID names, or else to the next text or call, if there is one.
func placeGeminiSignatures(blocks []canonical.Block) []canonical.Block {
	for i, thought := range blocks {
		if thought.Kind != canonical.KindReasoning {
			continue
		}
		blocks[i].RawID = ""
		distance := slices.IndexFunc(blocks[i:], func(b canonical.Block) bool {
			return b.Kind != canonical.KindReasoning && (thought.RawID == "" || thought.RawID == b.RawID)
		})
		if distance > 0 && thought.Signature != "" {
			blocks[i+distance].Signature = thought.Signature
			blocks[i].Signature = ""
		}
	}
	return slices.DeleteFunc(blocks, func(b canonical.Block) bool {
		return b.Kind == canonical.KindReasoning && b.Text == "" && b.Signature == ""
	})
}

// geminiSignature returns the reasoning from which fantasy signs the next text or call.
func (s *step) geminiSignature(signature string) fantasy.ReasoningPart {
	raw, err := decodeBase64(signature)
	if err != nil {
		s.warn("a signature that is no base64 is left out")
		return fantasy.ReasoningPart{}
	}
	signed := &google.ReasoningMetadata{Signature: string(raw)}
	return fantasy.ReasoningPart{ProviderOptions: fantasy.ProviderOptions{google.Name: signed}}
}

func claudeSignature(reasoning canonical.Block) fantasy.ProviderOptions {
	signed := &anthropic.ReasoningOptionMetadata{Signature: reasoning.Signature}
	if reasoning.Name == redacted {
		signed = &anthropic.ReasoningOptionMetadata{RedactedData: reasoning.Signature}
	}
	return fantasy.ProviderOptions{anthropic.Name: signed}
}
