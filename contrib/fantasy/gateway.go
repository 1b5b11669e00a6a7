package histfantasy

import (
	"encoding/json"
	"fmt"
	"strings"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/anthropic"
	"charm.land/fantasy/providers/google"
	"charm.land/fantasy/providers/openai"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

// OpenRouter and Vercel pass on signed reasoning in a list of details, each in its maker's format.
const (
	claudeFormat = "anthropic-claude-v1"
	geminiFormat = "google-gemini-v1"
	openAIFormat = "openai-responses-v1"
	xAIFormat    = "xai-responses-v1"
)

// The usual message of Chat Completions has no place for that list, so these are the [canonical.Wire] templates of one that has.
const (
	gatewayMessage  = `{"role":"assistant","content":$content|"","tool_calls":$calls,"reasoning_content":$think,"reasoning_details":$details}`
	textDetail      = `{"type":"reasoning.text","format":%q,"text":$thought,"signature":$signature}`
	summaryDetail   = `{"type":"reasoning.summary","format":%q,"summary":$thought}`
	encryptedDetail = `{"type":"reasoning.encrypted","format":%q,"id":%s,"data":$signature}`
	detailName      = "reasoning_details"
)

func isDetail(b canonical.Block) bool {
	return b.Kind == canonical.KindReasoning && b.Name == detailName
}

func detail(text, signature, template string) canonical.Block {
	return canonical.Block{Kind: canonical.KindReasoning, Name: detailName, Text: text, Signature: signature, Wire: canonical.Wire{Form: template}}
}

// details returns the details that fantasy has made one thought of, or else that thought.
func (s *step) details(thought canonical.Block, metadata fantasy.ProviderOptions) []canonical.Block {
	if signed := anthropic.GetReasoningMetadata(metadata); signed != nil {
		return []canonical.Block{detail(thought.Text, signed.Signature, fmt.Sprintf(textDetail, claudeFormat))}
	}
	if signed := google.GetReasoningMetadata(metadata); signed != nil {
		return readableAndEncrypted(geminiFormat, textDetail, thought.Text, signed.ToolID, &signed.Signature)
	}
	if signed := openai.GetReasoningMetadata(metadata); signed != nil {
		format := openAIFormat
		if strings.Contains(s.request.Model, "grok") {
			format = xAIFormat // fantasy has one type for both
		}
		return readableAndEncrypted(format, summaryDetail, thought.Text, signed.ItemID, signed.EncryptedContent)
	}
	return []canonical.Block{thought}
}

func readableAndEncrypted(format, template, text, id string, data *string) []canonical.Block {
	var details []canonical.Block
	if text != "" {
		details = append(details, detail(text, "", fmt.Sprintf(template, format)))
	}
	if data != nil && *data != "" {
		quotedID, _ := json.Marshal(strings.ReplaceAll(id, "$", "$$")) // a string cannot fail
		details = append(details, detail("", *data, fmt.Sprintf(encryptedDetail, format, quotedID)))
	}
	return details
}

// chatReasoning joins an answer's reasoning up to each signature, as fantasy has a thought and its signature in one part.
func chatReasoning(blocks []canonical.Block) []fantasy.MessagePart {
	var parts []fantasy.MessagePart
	var thought *fantasy.ReasoningPart
	for _, block := range blocks {
		if block.Kind != canonical.KindReasoning {
			continue
		}
		if thought == nil {
			thought = &fantasy.ReasoningPart{}
			parts = append(parts, thought)
		}
		thought.Text += block.Text
		thought.ProviderOptions = detailOptions(block, thought.Text)
		if block.Signature != "" {
			thought = nil
		}
	}
	return parts
}

// detailOptions returns nil for a block that is no detail of a known format.
func detailOptions(block canonical.Block, text string) fantasy.ProviderOptions {
	var d struct{ Format, ID string }
	if json.Unmarshal(provider.WireJSON(block.Wire.Form), &d) != nil {
		return nil
	}
	switch d.Format {
	case claudeFormat:
		return claudeSignature(block)
	case geminiFormat:
		return fantasy.ProviderOptions{google.Name: &google.ReasoningMetadata{Signature: block.Signature, ToolID: d.ID}}
	case openAIFormat, xAIFormat:
		signed := &openai.ResponsesReasoningMetadata{ItemID: d.ID, Summary: []string{text}}
		if block.Signature != "" {
			signed.EncryptedContent = &block.Signature
		}
		return fantasy.ProviderOptions{openai.Name: signed}
	}
	return nil
}
