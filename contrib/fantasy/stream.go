package histfantasy

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/fantasy"
)

// An assembler turns a stream into the content that the agent makes of it, but shows only after the tools have run.
type assembler struct {
	content fantasy.ResponseContent
	// These hold the open blocks by id. Providers give text and reasoning the same ids.
	texts, thoughts openBlocks
}

type openBlocks map[string]*openBlock

type openBlock struct {
	text     strings.Builder
	metadata fantasy.ProviderMetadata
}

// add returns the part that the agent is to get.
func (a *assembler) add(part fantasy.StreamPart) fantasy.StreamPart {
	switch part.Type {
	case fantasy.StreamPartTypeTextDelta:
		a.texts.extend(part)
	case fantasy.StreamPartTypeReasoningStart, fantasy.StreamPartTypeReasoningDelta:
		a.thoughts.extend(part)
	case fantasy.StreamPartTypeTextEnd:
		a.content = append(a.content, fantasy.TextContent{Text: a.texts.extend(part).text.String()})
		delete(a.texts, part.ID)
	case fantasy.StreamPartTypeReasoningEnd:
		b := a.thoughts.extend(part)
		a.content = append(a.content, fantasy.ReasoningContent{Text: b.text.String(), ProviderMetadata: b.metadata})
		delete(a.thoughts, part.ID)
	case fantasy.StreamPartTypeToolCall:
		// Some local servers repeat an id. The results of a stream come in any order, and have only that to pair by.
		if slices.ContainsFunc(a.content.ToolCalls(), func(c fantasy.ToolCallContent) bool { return c.ToolCallID == part.ID }) {
			part.ID += fmt.Sprint("_", len(a.content))
		}
		a.content = append(a.content, fantasy.ToolCallContent{
			ToolCallID: part.ID, ToolName: part.ToolCallName, Input: part.ToolCallInput, ProviderExecuted: part.ProviderExecuted,
		})
	case fantasy.StreamPartTypeSource:
		a.content = append(a.content, fantasy.SourceContent{URL: part.URL})
	}
	return part
}

func (open openBlocks) extend(part fantasy.StreamPart) *openBlock {
	if open[part.ID] == nil {
		open[part.ID] = &openBlock{}
	}
	b := open[part.ID]
	b.text.WriteString(part.Delta)
	if part.ProviderMetadata != nil {
		b.metadata = part.ProviderMetadata
	}
	return b
}
