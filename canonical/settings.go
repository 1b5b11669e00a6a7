package canonical

import "encoding/json"

// Settings say how a model is to answer, in terms that belong to no provider. An export
// translates them for its target, fits them to the model, and reports those that cannot go.
// A field that is zero or nil says nothing.
type Settings struct {
	Temperature *float64 `json:"temperature,omitzero"`
	TopP        *float64 `json:"top_p,omitzero"`
	// Stop lists the texts that end an answer. One that is empty but not nil asks for none.
	Stop []string `json:"stop,omitzero"`

	// Effort is how hard the model thinks: none, minimal, low, medium, high, xhigh or max.
	Effort string `json:"effort,omitzero"`
	// ThinkingBudget says the same in tokens. Each is turned into the other for a model that takes only that.
	ThinkingBudget int `json:"thinking_budget,omitzero"`

	// Schema is the JSON Schema that the answer's text must match. null asks for none.
	Schema json.RawMessage `json:"schema,omitzero"`
	// StrictTools has the provider hold every call to its tool's schema.
	StrictTools *bool `json:"strict_tools,omitzero"`
	// ParallelCalls says whether one answer may make several calls.
	ParallelCalls *bool `json:"parallel_calls,omitzero"`
}

// Override is what one request had in the place of its conversation's [Setup]. A field that is zero or nil replaces nothing.
type Override struct {
	System    string   `json:"system,omitzero"`
	Tools     []Tool   `json:"tools,omitzero"`
	MaxTokens int      `json:"max_tokens,omitzero"`
	Settings  Settings `json:"settings,omitzero"`
	// ForgetSettings says that the request had none of the settings that the conversation remembered.
	ForgetSettings bool `json:"forget_settings,omitzero"`
}
