package histfantasy

import (
	"encoding/json"
	"strings"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/anthropic"

	"github.com/histstore/histstore/canonical"
)

// The blocks of a web search, the one tool of Anthropic's servers that fantasy knows.
const (
	serverToolUse   = "server_tool_use"
	webSearchResult = "web_search_tool_result"
)

type searchHit struct {
	Type string `json:"type"`
	anthropic.WebSearchResultItem
}

type searchError struct {
	Type string `json:"type"`
	Code string `json:"error_code"`
}

func webSearchBlock(result fantasy.ToolResultContent) anthropicBlock {
	block := anthropicBlock{Type: webSearchResult, ToolUseID: result.ToolCallID}
	found, _ := result.ProviderMetadata[anthropic.Name].(*anthropic.WebSearchResultMetadata)
	if found == nil {
		found = &anthropic.WebSearchResultMetadata{}
	}
	if found.ErrorCode != "" {
		block.Content = searchError{"web_search_tool_result_error", found.ErrorCode}
		return block
	}
	hits := []searchHit{}
	for _, item := range found.Results {
		hits = append(hits, searchHit{"web_search_result", item})
	}
	block.Content = hits
	return block
}

// webSearchPart converts an opaque block. It returns nil unless that is a web search or its result.
func webSearchPart(block canonical.Block) fantasy.MessagePart {
	var sent struct {
		Name           string
		Input, Content json.RawMessage
	}
	form := strings.ReplaceAll(block.Wire.Form, "$$", "$") // a template doubles each dollar sign
	if json.Unmarshal([]byte(form), &sent) != nil {
		return nil
	}
	if block.Name == serverToolUse && sent.Name == "web_search" {
		return fantasy.ToolCallPart{ToolCallID: block.RawID, ToolName: sent.Name, Input: string(sent.Input), ProviderExecuted: true}
	}
	if block.Name != webSearchResult {
		return nil
	}
	found := &anthropic.WebSearchResultMetadata{}
	var failure searchError
	if json.Unmarshal(sent.Content, &failure) == nil {
		found.ErrorCode = failure.Code
	} else if json.Unmarshal(sent.Content, &found.Results) != nil {
		return nil
	}
	return fantasy.ToolResultPart{ToolCallID: block.RawID, ProviderExecuted: true, ProviderOptions: fantasy.ProviderOptions{anthropic.Name: found}}
}
