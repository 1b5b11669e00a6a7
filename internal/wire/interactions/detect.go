package interactions

import (
	"slices"
	"strings"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/wire"
)

var family = &wire.Family{
	Name:        "interactions",
	IsHistory:   func(body, _ *jsonx.Value) bool { return body.Any("model", "agent") != nil },
	MarkHistory: markHistory,
	// Responses too has "input", and items whose types end in "_call".
	Overrules: func(mark string) bool { return mark == "input" || strings.HasSuffix(mark, "_call") },
	IsTool:    isGoogleTool,
}

func markHistory(m *wire.Marks, body, history *jsonx.Value) {
	if history.Name != "input" && history != body {
		return
	}
	steps := history.Items()
	if history.Kind() == jsonx.Object {
		steps = []*jsonx.Value{history}
	}
	for _, step := range steps {
		if isOwnStep(step) || history != body && isContentBlock(step) {
			m.Add(typeOf(step))
		}
		for _, block := range step.Get("content").Items() {
			if isOwnStep(block) {
				m.Add(typeOf(block))
			}
		}
	}
	// A gateway may take Google's settings beside the messages of Responses.
	if !slices.ContainsFunc(steps, isResponsesMessage) {
		markSettings(m, body)
	}
}

// isOwnStep reports whether a step is of a kind that Responses does not have.
func isOwnStep(step *jsonx.Value) bool {
	switch typeOf(step) {
	case userInput, modelOutput, thought, functionResult:
		return true
	case functionCall:
		return step.Get("call_id") == nil && step.Get("arguments").Kind() == jsonx.Object
	}
	return false
}

func isResponsesMessage(item *jsonx.Value) bool {
	switch item.Get("role").Str() {
	case "assistant", "system", "developer":
		return true
	}
	isTypedPart := func(part *jsonx.Value) bool { return strings.HasPrefix(typeOf(part), "input_") }
	return typeOf(item) == "message" || slices.ContainsFunc(item.Get("content").Items(), isTypedPart)
}

func markSettings(m *wire.Marks, body *jsonx.Value) {
	m.AddMembers(body, "generation_config", "system_instruction", "previous_interaction_id", "response_modalities", "agent_config")
	if body.Get("agent").Kind() == jsonx.String { // Azure's Responses has an object there
		m.Add("agent")
	}
	for _, tool := range body.Get("tools").Items() {
		if isGoogleTool(tool) {
			m.Add(typeOf(tool))
		}
	}
}

func isGoogleTool(tool *jsonx.Value) bool {
	return slices.Contains([]string{"google_search", "google_maps", "url_context", "mcp_server"}, typeOf(tool))
}
