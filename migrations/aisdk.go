package migrations

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/lookalike"
	"github.com/histstore/histstore/internal/wire/anthropic"
)

// readAISDK reads UIMessages and ModelMessages of versions 4 to 7. Apps mix their
// shapes, so one reader takes the parts of all.
func readAISDK(in *input, messages []message) ([]canonical.Turn, error) {
	return eachMessage(messages, func(m message) ([]canonical.Turn, error) {
		r := aiSDKMessage{input: in, msg: m}
		return r.read()
	})
}

// aiSDKMessage reads one message, which gives a turn for each step and for each result.
type aiSDKMessage struct {
	*input
	msg      message
	role     canonical.Role
	key      string
	metadata map[string]string

	step  modelStep
	start *jsonx.Value // what Anthropic said as it began the step
	turns []canonical.Turn

	invocationStep int            // the step that version 4 gave its latest call
	sources, data  []*jsonx.Value // parts that the SDK shows to the user and never sends
}

func (r *aiSDKMessage) read() ([]canonical.Turn, error) {
	switch role := keyword(r.msg.Get("role")); role {
	case "system", "user", "assistant", "tool":
		r.role = canonical.Role(role)
	case "data":
		r.skip("data message")
		return nil, nil
	default:
		return nil, fmt.Errorf("the role %.40q is none of the AI SDK's", role)
	}
	if err := r.takeFields(); err != nil {
		return nil, err
	}
	parts, err := r.allParts()
	if err != nil {
		return nil, err
	}
	for i, part := range parts {
		if err := r.part(part); err != nil {
			return nil, fmt.Errorf("part %d: %w", i+1, err)
		}
	}
	for _, file := range r.attachments(parts) {
		r.step.add(r.filePart(r.msg.line, file))
	}
	r.endStep()
	if len(r.turns) == 0 {
		r.skip("message with nothing for a model")
		return nil, nil
	}
	r.label()
	return r.turns, nil
}

// allParts returns the message's parts. Version 4 repeats them in fields of the message,
// and before 4.2 had only those, so a field counts where no part stands for it.
func (r *aiSDKMessage) allParts() ([]*jsonx.Value, error) {
	list := embeddedJSON(r.msg.Get("parts"))
	if !list.Empty() && list.Kind() != jsonx.Array {
		return nil, fmt.Errorf("parts: want a list, not %s", list.Kind())
	}
	parts := list.Items()
	content := r.msg.Get("content")
	if len(parts) == 0 && content.Kind() == jsonx.Array {
		parts = content.Items()
		content = nil
	}
	var before, after []*jsonx.Value
	if reasoning := r.msg.Get("reasoning"); !reasoning.Empty() && !aiSDKHasPart(parts, "reasoning") {
		before = append(before, typed("reasoning", "text", reasoning))
	}
	if !aiSDKHasPart(parts, "tool-invocation") {
		for _, invocation := range items(r.field("toolInvocations")) {
			before = append(before, typed("tool-invocation", "toolInvocation", invocation))
		}
	}
	if !content.Empty() && !aiSDKHasPart(parts, "text") {
		if content.Kind() != jsonx.String {
			return nil, errors.New("content: want a text, or a list in the place of parts")
		}
		after = append(after, typed("text", "text", content))
	}
	return slices.Concat(before, parts, after), nil
}

func aiSDKHasPart(parts []*jsonx.Value, kind string) bool {
	return slices.ContainsFunc(parts, func(part *jsonx.Value) bool { return part.Get("type").Str() == kind })
}

// field returns a member that holds JSON. In a table's row it may be a string, and
// may have been taken for metadata.
func (r *aiSDKMessage) field(name string) *jsonx.Value {
	v := r.msg.Field(name)
	if v == nil {
		v = jsonx.Text(r.msg.metadata[name])
	}
	v = embeddedJSON(v)
	if v.Empty() {
		return nil
	}
	return v
}

// attachments returns the files that version 4 keeps beside the parts, less those that a part
// repeats. Vercel's chat template has them in a column of a shorter name.
func (r *aiSDKMessage) attachments(parts []*jsonx.Value) []*jsonx.Value {
	files := r.field("experimental_attachments")
	if others := r.field("attachments"); files == nil && others.First().Get("url") != nil {
		files = others
	}
	inParts := map[string]bool{}
	for _, part := range parts {
		if part.Get("type").Str() == "file" {
			inParts[part.Get("url").Str()] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(items(files)), func(file *jsonx.Value) bool { return inParts[file.Get("url").Str()] })
}

func (r *aiSDKMessage) endStep() {
	whole := canonical.Turn{Role: r.role, Usage: aiSDKPromptUsage(r.start.Get("usage"))}
	whole.Origin.Model = r.start.Get("model").Str()
	whole.Billing.ResponseID = r.start.Get("id").Str()
	r.turns = append(r.turns, r.step.turns(whole, aiSDK)...)
	r.step = modelStep{}
	r.start = nil
}

// aiSDKPromptUsage reads the usage at the start of an answer, when its output is not yet known.
func aiSDKPromptUsage(usage *jsonx.Value) canonical.Usage {
	u := anthropic.ReadUsage(usage)
	return canonical.Usage{Input: u.Input, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite}
}

var aiSDKFields = messageFields{
	read: []string{
		"id", "role", "parts", "content", "createdAt", "reasoning", "toolInvocations", "experimental_attachments",
		"providerOptions", "experimental_providerMetadata", "revisionId",
	},
	kept: []string{"metadata", "annotations", "data"},
}

// takeFields takes the message's key and its metadata.
func (r *aiSDKMessage) takeFields() error {
	if err := aiSDKFields.keepOthers(&r.metadata, r.msg.Value); err != nil {
		return err
	}
	if lookalike.IsChat(r.msg.Value) {
		return errors.New("it has a field of Chat Completions, unlike the messages of the AI SDK")
	}
	// Until its chat has a mark, a plain message is read as a wire format's, with no key.
	// It must still match that stored turn once the chat has grown.
	if r.msg.Get("parts") != nil || lookalike.IsAISDK(r.msg.Value) {
		r.key = column(r.msg.Value, "messageid", "id").Str()
	} else {
		setMetadata(&r.metadata, "id", r.msg.Get("id").Str())
	}
	return nil
}

// label gives the turns the message's key and time, and the first of them its metadata.
func (r *aiSDKMessage) label() {
	when := timeOf(cmp.Or(r.msg.Get("createdAt"), r.field("metadata").Get("createdAt")))
	for i := range r.turns {
		r.turns[i].Key = r.key
		r.turns[i].Time = when
	}
	if len(r.sources) > 0 {
		setMetadata(&r.metadata, "sources", jsonx.List(r.sources...).JSON())
	}
	if len(r.data) > 0 {
		setMetadata(&r.metadata, "data_parts", jsonx.List(r.data...).JSON())
	}
	r.turns[0].Metadata = r.metadata
}
