package histfantasy

import (
	"strings"

	"charm.land/fantasy"
)

// An assembler turns a stream into the content that the agent makes of it, but shows only after the tools have run.
type assembler struct {
	content fantasy.ResponseContent
	open    map[blockID]*openBlock
}

// A blockID has the kind too, as providers give text and reasoning the same ids.
type blockID struct {
	kind fantasy.ContentType
	id   string
}

type openBlock struct {
	text     strings.Builder
	metadata fantasy.ProviderMetadata
}

func (a *assembler) add(part fantasy.StreamPart) {
	switch part.Type {
	case fantasy.StreamPartTypeTextStart, fantasy.StreamPartTypeTextDelta:
		a.extend(fantasy.ContentTypeText, part)
	case fantasy.StreamPartTypeReasoningStart, fantasy.StreamPartTypeReasoningDelta:
		a.extend(fantasy.ContentTypeReasoning, part)
	case fantasy.StreamPartTypeTextEnd:
		b := a.end(fantasy.ContentTypeText, part)
		a.content = append(a.content, fantasy.TextContent{Text: b.text.String()})
	case fantasy.StreamPartTypeReasoningEnd:
		b := a.end(fantasy.ContentTypeReasoning, part)
		a.content = append(a.content, fantasy.ReasoningContent{Text: b.text.String(), ProviderMetadata: b.metadata})
	case fantasy.StreamPartTypeToolCall:
		a.content = append(a.content, fantasy.ToolCallContent{
			ToolCallID: part.ID, ToolName: part.ToolCallName, Input: part.ToolCallInput, ProviderExecuted: part.ProviderExecuted,
		})
	case fantasy.StreamPartTypeToolResult:
		a.content = append(a.content, fantasy.ToolResultContent{
			ToolCallID: part.ID, ToolName: part.ToolCallName, ProviderExecuted: part.ProviderExecuted, ProviderMetadata: part.ProviderMetadata,
		})
	case fantasy.StreamPartTypeSource:
		a.content = append(a.content, fantasy.SourceContent{URL: part.URL})
	}
}

func (a *assembler) extend(kind fantasy.ContentType, part fantasy.StreamPart) *openBlock {
	id := blockID{kind, part.ID}
	if a.open[id] == nil {
		a.open[id] = &openBlock{}
	}
	b := a.open[id]
	b.text.WriteString(part.Delta)
	if part.ProviderMetadata != nil {
		b.metadata = part.ProviderMetadata
	}
	return b
}

func (a *assembler) end(kind fantasy.ContentType, part fantasy.StreamPart) *openBlock {
	b := a.extend(kind, part)
	delete(a.open, blockID{kind, part.ID})
	return b
}
