package migrations

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
)

func isShareGPT(doc *jsonx.Value) bool { return shareGPTEntries(doc) != nil || shareGPTTagsFiles(doc) }

func isShareGPTEntry(v *jsonx.Value) bool { return hasAll(v, "from", "value") }

// shareGPTEntries returns a document's list of {from, value}, or nil. Unless the
// list has its usual name, it must begin with a speaker that is known.
func shareGPTEntries(doc *jsonx.Value) *jsonx.Value {
	if list := doc.Get("conversations"); list.Kind() == jsonx.Array {
		isEmptyChat := list.Empty() && doc.Any("messages", "contents", "input") == nil
		if isEmptyChat || slices.ContainsFunc(list.Items(), isShareGPTEntry) {
			return list
		}
	}
	list := cmp.Or(doc.Any("conversation", "messages", "items"), doc)
	if first := list.First(); isShareGPTEntry(first) && shareGPTSpeakerOf(first) != shareGPTUnknown {
		return list
	}
	return nil
}

// shareGPTRespell makes entries of messages with a role and content.
func shareGPTRespell(messages *jsonx.Value) {
	for _, msg := range messages.Items() {
		for _, member := range msg.Members() {
			switch member.Name {
			case "role":
				member.Name = "from"
			case "content":
				member.Name = "value"
			}
		}
	}
}

// A shareGPTSpeaker is what an entry's "from" stands for.
type shareGPTSpeaker int

const (
	shareGPTUnknown shareGPTSpeaker = iota
	shareGPTSystem
	shareGPTUser
	shareGPTModel
	shareGPTCaller // the model, in an entry that is calls
	shareGPTTool
)

func shareGPTSpeakerOf(entry *jsonx.Value) shareGPTSpeaker {
	switch strings.ReplaceAll(keyword(entry.Get("from")), "-", "_") {
	case "system", "developer":
		return shareGPTSystem
	case "human", "user", "prompter", "human_chat":
		return shareGPTUser
	case "gpt", "assistant", "chatgpt", "bing", "bard", "claude", "model", "bot", "ai", "gpt_chat":
		return shareGPTModel
	case "function_call", "tool_call":
		return shareGPTCaller
	case "observation", "tool", "function", "function_response", "tool_response", "ipython":
		return shareGPTTool
	}
	return shareGPTUnknown
}

// shareGPTReader reads one conversation.
type shareGPTReader struct {
	*input
	*session
	model   string
	tools   []canonical.Tool
	schemas map[string]*jsonx.Value // of the tools, by name
	files   shareGPTFiles
	open    []*canonical.Block // the latest calls that have no result yet
	place   string             // names the entry being read
}

func readShareGPT(in *input, doc *jsonx.Value, s *session) error {
	list := shareGPTEntries(doc)
	if list == nil {
		list = doc.Get("messages")
		shareGPTRespell(list)
	}
	r := shareGPTReader{input: in, session: s}
	r.takeLabels(doc)
	r.takeTools(doc)
	r.files = takeShareGPTFiles(doc)
	r.takeSystem(doc, list.First())
	if err := r.entries("entry", list.Items(), ""); err != nil {
		return err
	}
	if err := r.takePreference(doc); err != nil {
		return err
	}
	doc.Delete(list.Name)
	r.keepOtherFields(doc)
	r.finish()
	return nil
}

func (r *shareGPTReader) takeLabels(doc *jsonx.Value) {
	r.model = takeColumn(doc, "model").Str()
	takeLabels(&r.Conversation, doc)
	// A number counts the rows of one data set, or names an image, so other conversations have it too.
	if strings.Trim(r.ID, "0123456789") == "" {
		setMetadata(&r.Metadata, "id", r.ID)
		r.ID = ""
	}
	r.Created = timeOf(column(doc, timeColumns...))
	if !r.Created.IsZero() {
		takeColumn(doc, timeColumns...)
	}
}

// takeSystem adds the system prompt of the document, unless its first entry repeats that.
func (r *shareGPTReader) takeSystem(doc, first *jsonx.Value) {
	text := takeColumn(doc, "system", "systemprompt").Str()
	repeated := shareGPTSpeakerOf(first) == shareGPTSystem && first.Get("value").Str() == text
	if first != nil && !repeated {
		r.place = "system"
		for _, t := range r.systemTurns(text) {
			r.pushTurn(t)
		}
	}
}

// takePreference adds the two answers of a preference pair. The rejected one is off the live branch.
func (r *shareGPTReader) takePreference(doc *jsonx.Value) error {
	fork := r.head
	for _, name := range []string{"rejected", "chosen"} {
		answer := doc.Get(name)
		if answer.Kind() == jsonx.String && !answer.Empty() {
			answer = with(jsonx.Must(`{"from":"gpt"}`), "value", answer)
		}
		if answer.Kind() != jsonx.Object && answer.Kind() != jsonx.Array {
			continue
		}
		r.open = nil
		if err := r.entries(name+" entry", items(answer), name); err != nil {
			return err
		}
		if name == "rejected" {
			r.head = fork
		}
		doc.Delete(name)
	}
	return nil
}

var shareGPTFields = messageFields{read: []string{"from", "value", "tool_calls", "reasoning_content"}, kept: []string{"tool_call_id"}}

// entries adds a list of entries to the live branch. label names them in messages.
func (r *shareGPTReader) entries(label string, list []*jsonx.Value, preference string) error {
	for i, entry := range list {
		r.place = fmt.Sprintf("%s %d", label, i+1)
		resultsFollow := i+1 < len(list) && shareGPTSpeakerOf(list[i+1]) == shareGPTTool
		var metadata map[string]string
		if err := shareGPTFields.keepOthers(&metadata, entry); err != nil {
			return fmt.Errorf("%s: %w", r.place, err)
		}
		setMetadata(&metadata, "preference", preference)
		turns, err := r.entry(entry, resultsFollow)
		if err != nil {
			return fmt.Errorf("%s: %w", r.place, err)
		}
		for _, t := range turns {
			t.Metadata = maps.Clone(metadata)
			r.pushTurn(t)
		}
	}
	return nil
}

func (r *shareGPTReader) entry(entry *jsonx.Value, resultsFollow bool) ([]canonical.Turn, error) {
	speaker := shareGPTSpeakerOf(entry)
	if err := shareGPTCheck(entry, speaker); err != nil {
		return nil, err
	}
	text := entry.Get("value").Literal()
	// Some chat templates have no role for tools, and give their results to the user.
	holdsResults := len(r.open) > 0 && strings.HasPrefix(strings.TrimSpace(text), hermesResponse.start)
	switch {
	case speaker == shareGPTSystem:
		return r.systemTurns(text), nil
	case speaker == shareGPTTool || speaker == shareGPTUser && holdsResults:
		return r.resultTurns(entry, resultsFollow), nil
	case speaker == shareGPTUser:
		return []canonical.Turn{{Role: canonical.RoleUser, Blocks: r.withFiles(text)}}, nil
	default:
		return oneOrNone(r.answer(entry, speaker))
	}
}

func shareGPTCheck(entry *jsonx.Value, speaker shareGPTSpeaker) error {
	value := entry.Get("value")
	isStructured := value.Kind() == jsonx.Array || value.Kind() == jsonx.Object
	switch {
	case entry.Get("from") == nil:
		return fmt.Errorf(`it is %s with no "from"`, entry.Kind())
	case speaker == shareGPTUnknown:
		return fmt.Errorf("the speaker %.40q is none of system, human, gpt, function_call and observation", entry.Get("from").Literal())
	case value == nil && entry.Get("tool_calls").Empty():
		return errors.New(`it has no "value"`)
	case isStructured && speaker != shareGPTCaller && speaker != shareGPTTool:
		return fmt.Errorf(`its "value" is %s, and not text`, value.Kind())
	}
	return nil
}

func (r *shareGPTReader) pushTurn(t canonical.Turn) {
	t.Origin.Format = shareGPT
	t.Time = r.Created
	afterAnswer := r.head > 0 && r.turn(r.head).Role == canonical.RoleAssistant
	if t.Role != canonical.RoleTool && (t.Role != canonical.RoleAssistant || !afterAnswer) {
		r.open = nil
	}
	for i := range t.Blocks {
		if b := &t.Blocks[i]; b.Kind == canonical.KindCall {
			r.open = append(r.open, b)
		}
	}
	r.push(t)
}

func (r *shareGPTReader) keepOtherFields(doc *jsonx.Value) {
	if len(r.turns) > 0 {
		r.Turns = r.turns
		formats.KeepFields(&r.Conversation, doc.Members())
	}
}

// finish gives the turns what is known only once all of them are read.
func (r *shareGPTReader) finish() {
	r.attachOtherFiles()
	if len(r.tools) == 0 {
		return
	}
	setup := &canonical.Setup{Tools: r.tools}
	for i := range r.turns {
		r.turns[i].Setup = setup
	}
}

// doubt warns of something in the entry being read.
func (r *shareGPTReader) doubt(what string) {
	r.warn(r.firstLine, inConversation(r.ID, fmt.Errorf("%s: %s", r.place, what)))
}
