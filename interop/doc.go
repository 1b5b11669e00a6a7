// Package interop has only tests. They run histstore under the real clients:
// OpenAI's Go SDK, and npm's openai, @openai/agents and ai.
//
// The JavaScript ones need Node 24 and "npm ci", and are skipped without them.
package interop
