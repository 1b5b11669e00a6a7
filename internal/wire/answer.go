package wire

import (
	"fmt"
	"net/url"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
)

// Answers says how a format answers: how to read that, and how a player writes it.
type Answers struct {
	// Protocol recognizes responses, and turns streams into them and back.
	Protocol *stream.Protocol
	// IsAnswer reports whether a response or an event has fields that only this format, of those with
	// that protocol, has. If it is nil, the format is detected only as the first of them.
	IsAnswer func(v *jsonx.Value) bool
	// Read takes a response apart.
	Read func(response *jsonx.Value) Answer

	Stops Stops
	// ClosesCutCalls says that the provider closes a call's arguments where a limit cut them, so that they look whole.
	ClosesCutCalls bool

	// Write puts a response together. id is unique to the answer.
	Write func(id string, a Answer) *jsonx.Value
	// WriteError returns the body with which the provider refuses a request.
	WriteError func(status int, message string) *jsonx.Value
	// Deliver returns a response as a request asked for it, and whether to stream it. Nil
	// streams it if the request's settings say "stream": true.
	Deliver func(u *url.URL, settings, response *jsonx.Value) (_ *jsonx.Value, streamed bool)
}

// Answer is what a response holds.
type Answer struct {
	// Entries are what the model said, as the history of a request would have it.
	Entries []*jsonx.Value
	Origin  canonical.Origin
	Stop    string
	Usage   canonical.Usage
	Billing canonical.Billing // it is read, but not written
}

// CountReasoning adds the reasoning to the output, if the reported total shows that it was left out, as xAI does (vercel/ai#12425).
func (a *Answer) CountReasoning(total int) {
	if u := &a.Usage; total == u.Input+u.Output+u.Reasoning {
		u.Output += u.Reasoning
	}
}

// Stops are a format's words for why the model stopped.
type Stops struct {
	Done    string
	Calls   string // to have tools run
	Full    string // at the token limit
	Refused string // empty if it has no word for that
}

// ReadAnswer returns the turn that a response holds. It changes response.
func (f *Format) ReadAnswer(response *jsonx.Value) (canonical.Turn, error) {
	a := f.Answers.Read(response)
	r := &Reader{Format: f}
	r.Entries("output", a.Entries)
	if r.err != nil {
		return canonical.Turn{}, fmt.Errorf("%s response: %w", f.Name, r.err)
	}
	turn := canonical.Turn{Role: canonical.RoleAssistant, Origin: a.Origin, Stop: a.Stop, Usage: a.Usage, Billing: a.Billing}
	turn.Origin.Format = f.Name
	for _, t := range r.Turns {
		turn.Blocks = append(turn.Blocks, t.Blocks...)
		turn.Wire = t.Wire
	}
	turn.Partial = f.StoppedInCall(&turn)
	return turn, nil
}

// StoppedInCall reports whether a limit or a filter has cut off the arguments of one of an answer's calls.
func (f *Format) StoppedInCall(answer *canonical.Turn) bool {
	isUnfinished := func(call canonical.Block) bool { return f.Unfinished(answer, call) }
	return f.StoppedShort(answer.Stop) && slices.ContainsFunc(answer.Calls(), isUnfinished)
}

// Unfinished reports whether a call lacks some of its arguments, in an answer that ended early.
// f is the format of the answer, or nil if it has none.
func (f *Format) Unfinished(t *canonical.Turn, call canonical.Block) bool {
	if !jsonx.IsObject(call.Arguments) {
		return true
	}
	if f == nil || !f.Answers.ClosesCutCalls || !f.StoppedShort(t.Stop) {
		return false
	}
	last := t.Blocks[len(t.Blocks)-1]
	return last.Kind == canonical.KindCall && last.RawID == call.RawID
}

// AssistantEntry returns the entries of an answer that is one message, which may be absent.
// The message gets the format's word for the assistant's role, and loses its blank members, but for those named.
func AssistantEntry(message *jsonx.Value, role string, keep ...string) []*jsonx.Value {
	if message.Kind() != jsonx.Object {
		return nil
	}
	message.Set("role", jsonx.Text(role))
	DropBlanks(message, keep...)
	return []*jsonx.Value{message}
}

// DropBlanks removes the members that vendors fill with nothing, such as a function_call
// with no name, and refuse when they come back. Those named stay.
func DropBlanks(v *jsonx.Value, keep ...string) {
	for _, member := range slices.Clone(v.Members()) {
		if isBlank(member) && !slices.Contains(keep, member.Name) {
			v.Delete(member.Name)
		}
	}
}

func isBlank(v *jsonx.Value) bool {
	if len(v.Members()) == 0 {
		return v.Empty()
	}
	return !slices.ContainsFunc(v.Members(), func(m *jsonx.Value) bool { return !isBlank(m) && m.JSON() != "0" })
}

// Message returns the answer's first entry if it has that role. An answer with nothing to send has none.
func (a *Answer) Message(role string) *jsonx.Value {
	if len(a.Entries) > 0 && a.Entries[0].Get("role").Str() == role {
		return a.Entries[0]
	}
	return nil
}

// Build formats a JSON document. Each argument that is a string is written as a JSON string.
func Build(format string, args ...any) *jsonx.Value {
	quoted := slices.Clone(args)
	for i, arg := range args {
		if s, ok := arg.(string); ok {
			quoted[i] = AppendString(nil, s)
		}
	}
	return jsonx.Must(fmt.Sprintf(format, quoted...))
}

// AsList returns content as a list, where a request may have a string. textFormat builds a text block.
func AsList(content *jsonx.Value, textFormat string) *jsonx.Value {
	if content.Kind() == jsonx.String {
		return jsonx.List(Build(textFormat, content.Str()))
	}
	return jsonx.List(content.Items()...)
}
