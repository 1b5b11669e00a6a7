// Package chat has the structs that the baselines read and write with encoding/json.
package chat

// Request is one of Chat Completions, or of Anthropic with its own kind of message.
type Request[M any] struct {
	Model     string `json:"model"`
	MaxTokens int    `json:"max_tokens,omitempty"`
	Messages  []M    `json:"messages"`
}

// Message is what a row holds.
type Message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []ToolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

// ToolCall is a call in an assistant's message.
type ToolCall struct {
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Function Function `json:"function"`
}

// Function is what a call asks for.
type Function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}
