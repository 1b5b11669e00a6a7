package histfantasy

import (
	"encoding/json"
	"strings"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/anthropic"
	"charm.land/fantasy/providers/google"
	"charm.land/fantasy/providers/openai"

	"github.com/histstore/histstore/canonical"
)

// A detail is an entry of reasoning_details, in which OpenRouter and Vercel pass on signed reasoning.
type detail struct {
	Type      string `json:"type"`
	Format    string `json:"format"`
	ID        string `json:"id,omitzero"`
	Text      string `json:"text,omitzero"`
	Summary   string `json:"summary,omitzero"`
	Signature string `json:"signature,omitzero"`
	Data      string `json:"data,omitzero"`
}

const (
	claudeDetail = "anthropic-claude-v1"
	geminiDetail = "google-gemini-v1"
	openAIDetail = "openai-responses-v1"
	xAIDetail    = "xai-responses-v1"
)

// details returns none for plain reasoning.
func (s *step) details(reasoning fantasy.ReasoningContent) []detail {
	metadata := fantasy.ProviderOptions(reasoning.ProviderMetadata)
	if signed := anthropic.GetReasoningMetadata(metadata); signed != nil {
		return []detail{{Type: "reasoning.text", Format: claudeDetail, Text: reasoning.Text, Signature: signed.Signature}}
	}
	var readable, encrypted detail
	if signed := google.GetReasoningMetadata(metadata); signed != nil {
		readable = detail{Type: "reasoning.text", Format: geminiDetail, Text: reasoning.Text}
		encrypted = detail{ID: signed.ToolID, Data: signed.Signature}
	} else if signed := openai.GetReasoningMetadata(metadata); signed != nil {
		readable = detail{Type: "reasoning.summary", Format: openAIDetail, Summary: reasoning.Text}
		if strings.Contains(s.request.Model, "grok") {
			readable.Format = xAIDetail // fantasy has one type for both
		}
		if signed.EncryptedContent != nil {
			encrypted = detail{ID: signed.ItemID, Data: *signed.EncryptedContent}
		}
	}
	var details []detail
	if readable.Text != "" || readable.Summary != "" {
		details = append(details, readable)
	}
	if encrypted.Data != "" {
		details = append(details, detail{Type: "reasoning.encrypted", Format: readable.Format, ID: encrypted.ID, Data: encrypted.Data})
	}
	return details
}

// withoutHoles makes JSON of a detail's template.
var withoutHoles = strings.NewReplacer("$$", "$", "$signature", "null", "$thought", "null")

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
	var d detail
	if json.Unmarshal([]byte(withoutHoles.Replace(block.Wire.Form)), &d) != nil {
		return nil
	}
	switch d.Format {
	case claudeDetail:
		return anthropicSignature(block)
	case geminiDetail:
		return fantasy.ProviderOptions{google.Name: &google.ReasoningMetadata{Signature: block.Signature, ToolID: d.ID}}
	case openAIDetail, xAIDetail:
		signed := &openai.ResponsesReasoningMetadata{ItemID: d.ID, Summary: []string{text}}
		if block.Signature != "" {
			signed.EncryptedContent = &block.Signature
		}
		return fantasy.ProviderOptions{openai.Name: signed}
	}
	return nil
}
