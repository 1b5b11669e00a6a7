package canonical

import "encoding/json"

// Setup is what a conversation carries from one request to the next.
type Setup struct {
	// System, if not empty, replaces the leading system turns.
	System    string            `json:"system,omitzero"`
	Tools     []Tool            `json:"tools,omitempty"`
	Models    map[string]string `json:"models,omitempty"` // the last model used with each format
	MaxTokens int               `json:"max_tokens,omitzero"`

	// Settings is the imported request less its messages, system prompt and
	// tools. It goes back only to Format.
	Settings json.RawMessage `json:"settings,omitzero"`
	Format   string          `json:"format,omitzero"`
}

// Request is how a request was exported. With the [Setup] and the turns, it
// gives the same bytes again.
type Request struct {
	Format     string          `json:"format"`
	Model      string          `json:"model,omitzero"`
	IDs        string          `json:"ids,omitzero"`
	Stream     bool            `json:"stream,omitzero"`
	ToolChoice string          `json:"tool_choice,omitzero"`
	Set        json.RawMessage `json:"set,omitzero"` // an object of further top-level fields
	MaxOutput  int             `json:"max_output,omitzero"`
	Budget     int             `json:"budget,omitzero"`
	// From is the seq at which the window began, or zero if there was none.
	From int `json:"from,omitzero"`
	// Pinned is the seq of a user turn before From that was sent too.
	Pinned int `json:"pinned,omitzero"`
	// Seal is a digest of what was sent, which signed thinking is bound to.
	Seal uint32 `json:"seal,omitzero"`
}

// Tool defines a tool. One without a Name is a provider's own, such as a web
// search: Wire holds it, and it goes only to Format.
type Tool struct {
	Name        string          `json:"name,omitzero"`
	Description string          `json:"description,omitzero"`
	Parameters  json.RawMessage `json:"parameters,omitzero"` // a JSON Schema

	Format string `json:"format,omitzero"` // the format it was declared in, if any
	Wire   Wire   `json:"wire,omitzero"`
}
