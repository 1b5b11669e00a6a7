package migrations

import (
	"fmt"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/lookalike"
	"github.com/histstore/histstore/provider"
)

// The names of the sources that are no wire format.
const (
	llxprt     = "llxprt"
	langChain  = "langchain"
	claudeCode = "claude-code"
	codex      = "codex"
	pi         = "pi"
	geminiCLI  = "gemini-cli"
	table      = "table"
	chatGPT    = "chatgpt"
	claudeAI   = "claude-ai"
	openWebUI  = "open-webui"
	opencode   = "opencode"
	shareGPT   = "sharegpt"
	aiSDK      = "ai-sdk"
	agentsSDK  = "agents-sdk"
	pydanticAI = "pydantic-ai"
	roo        = "roo"
)

// A source is a program or a library that keeps histories in a shape of its own. It has one or
// more of three shapes. For each there is a test for marks that only this source has, and a reader.
type source struct {
	name string
	// wire is the format that the source also saves plain lists of messages in, if there is one.
	wire provider.Format

	// A log is one conversation on many lines.
	isLine  func(line *jsonx.Value) bool
	openLog func(*input) logReader

	// A document is one conversation in one object. Its reader fills s, whose first line is set.
	isDocument   func(doc *jsonx.Value) bool
	readDocument func(in *input, doc *jsonx.Value, s *session) error
	// fixed says that a document is never rewritten. One that differs from the stored
	// conversation of its id then fails, and is no new branch.
	fixed bool

	// Messages stand in a list, on lines or in rows. One with a mark claims its whole conversation.
	isMessage    func(msg *jsonx.Value) bool
	readMessages func(in *input, messages []message) ([]canonical.Turn, error)
	// rulesOut, if not nil, reports whether a message shows that its conversation is not the source's, whatever its marks.
	rulesOut func(msg *jsonx.Value) bool
	// plainMessages says that a conversation of the source may have no mark at all.
	plainMessages bool
}

// sources is the one table of them. Of two that claim a value, the earlier wins.
var sources []source

// The readers consult the table, so it cannot be a variable's initial value.
func init() {
	sources = []source{
		{name: llxprt, isLine: isLLxprtLine, openLog: openLLxprtLog, isMessage: isLLxprtMessage, readMessages: readLLxprt},
		{name: langChain, isMessage: isLangChain, readMessages: readLangChain},
		{name: claudeCode, wire: provider.Anthropic, isLine: isClaudeLine, openLog: openClaudeLog},
		{name: codex, wire: provider.OpenAIResponses, isLine: isCodexLine, openLog: openCodexLog},
		{name: pi, isLine: isPiLine, openLog: openPiLog},
		{name: geminiCLI, wire: provider.Gemini, isLine: isGeminiLine, openLog: openGeminiLog},
		{name: table},
		{name: chatGPT, isDocument: isChatGPT, readDocument: readChatGPT},
		{name: claudeAI, isDocument: isClaudeAI, readDocument: readClaudeAI},
		{name: openWebUI, isDocument: isOpenWebUI, readDocument: readOpenWebUI},
		{name: opencode, isDocument: isOpencode, readDocument: readOpencode},
		{name: shareGPT, isDocument: isShareGPT, readDocument: readShareGPT, fixed: true},
		{name: roo, isMessage: isRoo, readMessages: readRoo, plainMessages: true},
		{name: aiSDK, isMessage: lookalike.IsAISDK, rulesOut: lookalike.IsChat, readMessages: readAISDK, plainMessages: true},
		{name: agentsSDK, isMessage: lookalike.IsAgentsSDK, readMessages: readAgentsSDK, plainMessages: true},
		{name: pydanticAI, isMessage: lookalike.IsPydanticAI, readMessages: readPydanticAI},
	}
}

// Sources lists the names of the formats that can be read.
func Sources() []string {
	var names []string
	for _, f := range provider.Formats() {
		names = append(names, string(f))
	}
	names = append(names, string(provider.Canonical))
	for _, s := range sources {
		names = append(names, s.name)
	}
	return names
}

func checkSource(name string) error {
	if name != "" && !slices.Contains(Sources(), name) {
		return fmt.Errorf("unknown format %q: use %s", name, strings.Join(Sources(), ", "))
	}
	return nil
}

// findSource returns the first source that passes a test, or nil.
func findSource(test func(*source) bool) *source {
	for i := range sources {
		if test(&sources[i]) {
			return &sources[i]
		}
	}
	return nil
}

func sourceOfLine(v *jsonx.Value) *source {
	return findSource(func(s *source) bool { return s.isLine != nil && s.isLine(v) })
}

func sourceOfDocument(v *jsonx.Value) *source {
	return findSource(func(s *source) bool { return s.isDocument != nil && s.isDocument(v) })
}

// sourceOfMessages returns nil for the messages of a wire format.
func sourceOfMessages(messages ...*jsonx.Value) *source {
	return findSource(func(s *source) bool {
		marked := s.isMessage != nil && slices.ContainsFunc(messages, s.isMessage)
		return marked && (s.rulesOut == nil || !slices.ContainsFunc(messages, s.rulesOut))
	})
}

func sourceNamed(name string) *source {
	return findSource(func(s *source) bool { return s.name == name })
}

// wireFormat returns the wire format that a name of [Sources] asks for, or "" if it asks for none.
func wireFormat(name string) provider.Format {
	if s := sourceNamed(name); s != nil {
		return s.wire
	}
	return provider.Format(name)
}
