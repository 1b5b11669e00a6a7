package histfantasy

import (
	"cmp"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"charm.land/fantasy"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/provider"
)

// messages converts a turn of an export. fantasy wants results in a message of their own.
func (s *step) messages(turn canonical.Turn) []fantasy.Message {
	if s.format == provider.OpenAIChat && turn.Role == canonical.RoleAssistant {
		return []fantasy.Message{{Role: fantasy.MessageRoleAssistant, Content: s.chatParts(turn)}}
	}
	results := fantasy.Message{Role: fantasy.MessageRoleTool}
	rest := fantasy.Message{Role: fantasy.MessageRole(turn.Role)}
	if turn.Role == canonical.RoleTool {
		rest.Role = fantasy.MessageRoleUser
	}
	for _, block := range turn.Blocks {
		others := []canonical.Block{block}
		if block.Kind == canonical.KindResult {
			result := fantasy.ToolResultPart{ToolCallID: block.RawID}
			result.Output, others = s.output(block)
			results.Content = append(results.Content, result)
		}
		for _, other := range others {
			rest.Content = s.appendBlock(rest.Content, other)
		}
	}
	return slices.DeleteFunc([]fantasy.Message{results, rest}, func(m fantasy.Message) bool { return len(m.Content) == 0 })
}

// chatParts converts an exported answer. Its texts are joined, as fantasy would send only the last.
func (s *step) chatParts(answer canonical.Turn) []fantasy.MessagePart {
	parts := chatReasoning(answer.Blocks)
	if text := answer.Text(); text != "" {
		parts = append(parts, fantasy.TextPart{Text: text})
	}
	for _, block := range answer.Blocks {
		if block.Kind == canonical.KindReasoning || block.Kind == canonical.KindText {
			continue
		}
		if block.Signature != "" {
			s.warn("the signature of call %q is left out, as fantasy cannot send it", block.RawID)
		}
		parts = s.appendBlock(parts, block)
	}
	return parts
}

// output converts a result, which in fantasy has a text and at most one image. The rest must follow it.
func (s *step) output(result canonical.Block) (output fantasy.ToolResultOutputContent, rest []canonical.Block) {
	rest = slices.DeleteFunc(slices.Clone(result.Content), func(b canonical.Block) bool { return b.Kind == canonical.KindText })
	if result.IsError {
		return fantasy.ToolResultOutputContentError{Error: errors.New(result.Output())}, rest
	}
	takesImage := s.format != provider.Gemini // fantasy would drop the whole result
	if takesImage && len(rest) > 0 && isInlineImage(rest[0].Media) {
		image := rest[0].Media
		return fantasy.ToolResultOutputContentMedia{Text: result.Output(), MediaType: image.Type, Data: image.Data}, rest[1:]
	}
	return fantasy.ToolResultOutputContentText{Text: result.Output()}, rest
}

func isInlineImage(media *canonical.Media) bool {
	return media != nil && media.Data != "" && strings.HasPrefix(media.Type, "image/")
}

func (s *step) appendBlock(parts []fantasy.MessagePart, block canonical.Block) []fantasy.MessagePart {
	if s.format == provider.Gemini && block.Signature != "" {
		parts = append(parts, s.geminiSignature(block.Signature))
	}
	switch block.Kind {
	case canonical.KindText:
		return append(parts, fantasy.TextPart{Text: block.Text})
	case canonical.KindCall:
		return append(parts, fantasy.ToolCallPart{ToolCallID: block.RawID, ToolName: block.Name, Input: block.Arguments})
	case canonical.KindMedia:
		return append(parts, s.file(block))
	case canonical.KindReasoning:
		reasoning := fantasy.ReasoningPart{Text: block.Text}
		if s.format == provider.Anthropic {
			reasoning.ProviderOptions = claudeSignature(block)
		}
		return append(parts, reasoning)
	}
	s.warn("a %q block is left out, as fantasy cannot send it", block.Name)
	return parts
}

// file converts an attachment. fantasy sends only bytes, so any other becomes a text that names it.
func (s *step) file(block canonical.Block) fantasy.MessagePart {
	media := block.Media
	data, err := decodeBase64(media.Data)
	if block.Text != "" {
		data = []byte(block.Text)
	}
	if err == nil && len(data) > 0 {
		return fantasy.FilePart{Filename: media.Name, MediaType: media.Type, Data: data}
	}
	name := cmp.Or(media.URL, media.Name, media.Type)
	s.warn("attachment %s is only named, as fantasy needs its bytes", name)
	return fantasy.TextPart{Text: "[attachment: " + name + "]"}
}

// decodeBase64 takes either alphabet, padded or not, as Google does.
func decodeBase64(text string) ([]byte, error) {
	return base64.RawStdEncoding.DecodeString(toRawStandard.Replace(text))
}

var toRawStandard = strings.NewReplacer("-", "+", "_", "/", "=", "")
