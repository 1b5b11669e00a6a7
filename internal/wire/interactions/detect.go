package interactions

import (
	"slices"

	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/wire"
)

var family = &wire.Family{
	Name:    "interactions",
	Members: []string{"content", "role"},
	Settings: []string{
		"agent", "agent_config", "generation_config", "response_format", "response_modalities", "response_mime_type",
		"stream", "store", "background",
	},
	HasItems:     true,
	IsHistory:    func(body, _ *jsonx.Value) bool { return body.Any("model", "agent") != nil },
	MarkHistory:  markHistory,
	MarkSettings: markSettings,
	// Responses too has "input", and items whose types end in "_call".
	Overrules: func(mark string) bool { return mark == "input" || isServerCall(mark) },
	IsTool:    isGoogleTool,
}

func markHistory(m *wire.Marks, body, history *jsonx.Value) {
	bareList := history == body
	if !bareList && history.Name != "input" {
		return
	}
	entries := history.Items()
	if history.Kind() == jsonx.Object {
		entries = []*jsonx.Value{history}
	}
	for _, entry := range entries {
		switch entry.Get("role").Str() {
		case "":
			if isOwnStep(entry) || !bareList && isContentBlock(entry) {
				m.Add(typeOf(entry))
			}
		case "model": // a turn, from before there were steps
			if i := slices.IndexFunc(entry.Get("content").Items(), isOwnStep); i >= 0 {
				m.Add(typeOf(entry.Get("content").Items()[i]))
			}
		}
	}
}

// isOwnStep reports whether a step is of a kind that Responses does not have.
func isOwnStep(step *jsonx.Value) bool {
	switch kind := typeOf(step); kind {
	case userInput, modelOutput, thought, functionResult:
		return true
	case functionCall:
		return step.Get("call_id") == nil && step.Get("arguments").Kind() == jsonx.Object
	default:
		return isServerResult(kind) && step.Get("call_id") != nil
	}
}

func markSettings(m *wire.Marks, body *jsonx.Value) {
	if body.Get("input") == nil || mayBeAnothers(body) {
		return
	}
	m.AddMembers(body, "generation_config", "system_instruction", "previous_interaction_id", "response_modalities", "agent_config")
	if body.Get("model") == nil {
		m.AddMembers(body, "agent")
	}
	for _, tool := range body.Get("tools").Items() {
		if isGoogleTool(tool) {
			m.Add(typeOf(tool))
		}
	}
}

// mayBeAnothers reports whether a request has something that this API refuses. A gateway may take Google's settings beside that.
func mayBeAnothers(body *jsonx.Value) bool {
	if body.Any("messages", "instructions", "max_output_tokens", "previous_response_id", "reasoning", "include") != nil {
		return true
	}
	return slices.ContainsFunc(body.Get("input").Items(), func(item *jsonx.Value) bool {
		return typeOf(item) == "message" || slices.Contains([]string{"assistant", "system", "developer"}, item.Get("role").Str())
	})
}

func isGoogleTool(tool *jsonx.Value) bool {
	return slices.Contains([]string{"google_search", "google_maps", "url_context", "mcp_server"}, typeOf(tool))
}
