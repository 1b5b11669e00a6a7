package canonical

import "encoding/json"

// Setup is what a conversation carries from one request to the next.
type Setup struct {
	// System, if not empty, replaces the leading system turns.
	System    string            `json:"system,omitzero"`
	Tools     []Tool            `json:"tools,omitempty"`
	Models    map[string]string `json:"models,omitempty"` // the last model used with each format
	MaxTokens int               `json:"max_tokens,omitzero"`
	// Portable are the settings that exports were given. Each overrides the same setting in Settings.
	Portable Settings `json:"portable,omitzero"`

	// Settings is the imported request less its messages, system prompt and tools.
	// It goes back whole only to Format. Other formats get what is portable of it.
	Settings json.RawMessage `json:"settings,omitzero"`
	Format   string          `json:"format,omitzero"`

	// Avoid is what models have refused. It passes from turn to turn, until an exported answer brings another list.
	Avoid []Avoidance `json:"avoid,omitempty"`
}

// Avoidance is one thing that a model has refused in a format, and that exports to it avoid.
// Exports make them, and an app need not. docs/file-format.md lists what each What means.
type Avoidance struct {
	Format string `json:"format"`
	Model  string `json:"model,omitzero"`
	What   string `json:"what"`            // such as "tokens" or "setting"; one that is unknown has no effect
	Name   string `json:"name,omitzero"`   // of a setting, a tool or a type of media
	Value  string `json:"value,omitzero"`  // what a setting may be
	Seq    int    `json:"seq,omitzero"`    // of a turn
	Number int    `json:"number,omitzero"` // a limit, or which attachment of that turn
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
	// With a summary from another branch, it is at least the first seq that could be sent.
	From int `json:"from,omitzero"`
	// Pinned is the seq of a user turn before From that was sent too.
	Pinned int `json:"pinned,omitzero"`
	// Seal is a digest of what was sent, which signed thinking is bound to.
	Seal uint32 `json:"seal,omitzero"`
	// CutNewest says that the newest tool output was cut to MaxOutput too, as nothing else fitted.
	CutNewest bool `json:"cut_newest,omitzero"`
	// Cache says that the export placed cache markers.
	Cache bool `json:"cache,omitzero"`
	// Once is what was given for this request alone, as Model then was too. It is nil for any other request.
	Once *Override `json:"once,omitzero"`
	// KeepScreenshots is how many of the newest images in results were sure to be sent, or zero for all.
	KeepScreenshots int `json:"keep_screenshots,omitzero"`
	// Prompt is the message that asked for a summary. It is empty for any other request.
	Prompt string `json:"prompt,omitzero"`
	// Estimate is the request's tokens, as a budget counts them by default. Later exports compare it
	// with the answer's usage, to correct their own counts.
	Estimate int `json:"estimate,omitzero"`
	// Digest is a checksum of the body. It is zero if none is known, and 1 once a redaction has erased it.
	Digest uint32 `json:"digest,omitzero"`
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
