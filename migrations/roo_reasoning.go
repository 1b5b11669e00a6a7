package migrations

import (
	"cmp"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/provider"
)

// rooOrigin says who made an answer. Cline names the provider. For Roo Code, only the kind of reasoning shows it.
func rooOrigin(msg *jsonx.Value, content []*jsonx.Value) canonical.Origin {
	info := msg.Get("modelInfo")
	origin := canonical.Origin{Provider: info.Get("providerId").Str(), Model: info.Get("modelId").Str()}
	format := rooFormatOfProvider(origin.Provider, origin.Model)
	if origin.Provider == "" {
		format = rooFormatOfReasoning(msg, content)
	}
	origin.Format = string(format)
	return origin
}

func rooFormatOfProvider(name, model string) provider.Format {
	switch {
	case name == "bedrock":
		return provider.Bedrock
	case name == "vertex" && strings.HasPrefix(model, "gemini"):
		return provider.Gemini
	case name == "vertex" && strings.HasPrefix(model, "claude"):
		return provider.Anthropic
	}
	return provider.Format(providerFormat(name, roo))
}

func rooFormatOfReasoning(msg *jsonx.Value, content []*jsonx.Value) provider.Format {
	format := provider.Anthropic
	if !msg.Get("reasoning_details").Empty() {
		format = roo
	}
	for _, block := range content {
		switch kind := block.Get("type").Str(); {
		case kind == "thinking" && !block.Get("signature").Empty():
			return provider.Anthropic
		case kind == "thoughtSignature":
			return provider.Gemini
		case kind == "reasoning" && !block.Get("encrypted_content").Empty():
			return provider.OpenAIResponses
		case kind == "reasoning":
			format = roo
		}
	}
	return format
}

// rooThoughts returns the reasoning that is not in Anthropic's blocks.
func rooThoughts(msg *jsonx.Value, content []*jsonx.Value) []canonical.Block {
	var thoughts []canonical.Block
	for _, block := range content {
		if isRooReasoning(block) {
			thoughts = append(thoughts, rooThought(block))
		}
	}
	if len(thoughts) > 0 {
		return thoughts
	}
	// A gateway's details are the only copy of the reasoning, if there is no block.
	for _, detail := range msg.Get("reasoning_details").Items() {
		text := cmp.Or(detail.Get("text").Str(), detail.Get("summary").Str())
		if text != "" {
			thoughts = append(thoughts, reasoningBlock(text, ""))
		}
	}
	return thoughts
}

func rooThought(block *jsonx.Value) canonical.Block {
	text := block.Get("text").Str()
	b := reasoningItemBlock(block.Get("id").Str(), block.Get("encrypted_content").Str(), block.Get("summary"), text)
	if b.Signature == "" {
		return reasoningBlock(cmp.Or(text, b.Text), "")
	}
	return b
}

// rooGeminiSignatures are the signatures of an answer that Gemini made.
type rooGeminiSignatures struct {
	ofCalls map[string]string // Cline's, by the call's id
	ofText  string            // Cline's
	ofWhole string            // Roo Code's
}

func rooSignatures(content []*jsonx.Value) rooGeminiSignatures {
	s := rooGeminiSignatures{ofCalls: map[string]string{}}
	for _, block := range content {
		switch block.Get("type").Str() {
		case "tool_use":
			s.ofCalls[block.Get("id").Str()] = block.Get("signature").Str()
		case "text":
			s.ofText = cmp.Or(s.ofText, block.Get("signature").Str())
		case "thoughtSignature":
			s.ofWhole = block.Get("thoughtSignature").Str()
		}
	}
	return s
}

// sign puts a signature of the whole answer where Gemini had it: on the first call, or else on the text.
func (s rooGeminiSignatures) sign(blocks []canonical.Block) {
	ofFirstCall := s.ofWhole
	ofFirstText := s.ofText
	if !hasKind(blocks, canonical.KindCall) {
		ofFirstText = cmp.Or(s.ofText, s.ofWhole)
	}
	for i := range blocks {
		switch b := &blocks[i]; b.Kind {
		case canonical.KindCall:
			b.Signature = cmp.Or(s.ofCalls[b.RawID], ofFirstCall)
			ofFirstCall = ""
		case canonical.KindText:
			b.Signature = ofFirstText
			ofFirstText = ""
		}
	}
}
