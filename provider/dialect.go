package provider

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// A dialect is all that is particular to one format: where things are in a
// request, how to read them, the JSON to write, and the rules to repair for.
type dialect struct {
	format Format
	family family
	layout
	forms
	rules

	message func(*reader, *jsonx.Value) // reads one entry of the history
	block   func(*reader, *jsonx.Value) canonical.Block
	tool    func(*reader, *jsonx.Value) []canonical.Tool
	answer  func(response *jsonx.Value) answer
}

// A family is the formats that shape messages alike.
type family int

const (
	chatFamily family = iota + 1 // calls sit beside content, and each result is a message
	responsesFamily
	anthropicFamily
	geminiFamily
	bedrockFamily
)

// layout says where a request keeps things.
type layout struct {
	historyKey string
	systemKey  string // empty if the system prompt is a message
	toolsAt    path
	choiceAt   path
	limitAt    []path // the first is the one to write
	thinkingAt path
	modelInURL bool
	streaming  string // the members that ask for a stream with usage
	defaults   string // the members that a generated request has
}

func (l *layout) limit(body *jsonx.Value) *jsonx.Value {
	for _, p := range l.limitAt {
		if v := p.get(body); !v.Missing() {
			return v
		}
	}
	return nil
}

// forms are the templates for what did not arrive in this format.
type forms struct {
	systemPrompt                                  string // the value under systemKey
	systemMessage, userMessage, assistantMessage  string
	textForm, assistantTextForm                   string
	callForm, resultForm                          string
	thinkingForm, redactedForm                    string
	toolForm, toolGroup                           string
	chooseAuto, chooseNone, chooseAny, chooseTool string // empty if there is no such choice

	// mediaForm returns "" for media that the model does not take.
	mediaForm func(m *canonical.Media, model string) string
}

func (f *forms) messageForm(role canonical.Role) string {
	switch role {
	case canonical.RoleSystem:
		return f.systemMessage
	case canonical.RoleAssistant:
		return f.assistantMessage
	default:
		return f.userMessage
	}
}

func (f *forms) textFormFor(role canonical.Role) string {
	if role == canonical.RoleAssistant && f.assistantTextForm != "" {
		return f.assistantTextForm
	}
	return f.textForm
}

// rules are what a format demands of a history.
type rules struct {
	objectArguments bool
	errorFlag       func(model string) bool                     // nil if results have none
	mediaInResult   func(m *canonical.Media, model string) bool // nil if results are text
	resultsInOrder  bool                                        // the order of their calls
	resultsAnywhere bool                                        // after their calls
	afterResults    afterResults
	callsLast       bool // no text after a call

	midSystem    midSystem
	alternate    bool // user and assistant
	userFirst    bool
	userThenCall bool // a turn with calls never follows an assistant turn
	needsMessage bool

	emptyText     emptyText
	emptyMessage  bool // an assistant message may say nothing
	emptyUser     bool // so may any other
	noEmptyResult bool

	reasoningField  string // where a chat message has its reasoning
	reasoningSequel bool   // reasoning cannot end a message
	standIn         standIn
	thinksByDefault bool

	schema func(root *jsonx.Value) bool // mends a tool's schema, and reports whether it had to
}

// afterResults is how user content may follow results.
type afterResults int

const (
	together   afterResults = iota // in the same message, where messages can hold both
	newMessage                     // in a message of its own
	bridged                        // only after an assistant message
)

// midSystem is where a system message may be, once the conversation has begun.
type midSystem int

const (
	systemAnywhere midSystem = iota
	systemAfterUser
	systemIfAccepted // only where it was sent to this model before
	systemNowhere
)

type emptyText int

const (
	emptyTextAllowed emptyText = iota
	noEmptyText
	noBlankText
)

// standIn is what a format takes in place of reasoning that a foreign turn lacks.
type standIn struct {
	reasoning *canonical.Block // nil if it needs none
	everyTurn bool             // not only on those with calls
	signature string           // for a turn's first call
}

func always(string) bool { return true }
