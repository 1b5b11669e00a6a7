package migrations

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/lookalike"
	"github.com/histstore/histstore/internal/stored"
)

// pydanticReader reads the messages of one conversation.
type pydanticReader struct {
	*input
	line int // of the message being read

	prompts      []string // the texts of the leading system turns
	begun        bool     // a turn of another role has come
	instructions string
	setupChanged bool // since the last turn
}

func readPydanticAI(in *input, messages []message) ([]canonical.Turn, error) {
	r := pydanticReader{input: in}
	return eachMessage(messages, r.message)
}

var pydanticFields = messageFields{read: []string{
	"kind", "parts", "instructions", "timestamp", "state", "run_id", "conversation_id", "metadata", "usage", "model_name", "finish_reason",
	"provider_name", "provider_url", "provider_details", "provider_response_id", "provider_request_id", "vendor_details", "vendor_id",
}}

func (r *pydanticReader) message(m message) ([]canonical.Turn, error) {
	r.line = m.line
	turns, err := r.turns(m.Value)
	if err == nil {
		err = pydanticFields.keepOthersIn(turns, m.Value)
	}
	if len(turns) == 0 || err != nil {
		return nil, err
	}
	for i := range turns {
		t := &turns[i]
		t.Origin.Format = cmp.Or(t.Origin.Format, pydanticAI)
		t.Time = cmp.Or(t.Time, timeOf(m.Get("timestamp")))
		r.notePrompt(t)
	}
	turns[0].Setup = r.newSetup()
	pydanticMetadata(&turns[0], m.Value)
	setMetadata(&turns[0].Metadata, "run_id", m.Get("run_id").Str())
	return turns, nil
}

func (r *pydanticReader) turns(msg *jsonx.Value) ([]canonical.Turn, error) {
	if !lookalike.IsPydanticAI(msg) {
		return nil, errors.New(`it has no parts with a "part_kind", unlike pydantic-ai's messages`)
	}
	switch kind := keyword(msg.Get("kind")); kind {
	case "request":
		return r.request(msg)
	case "response":
		return r.response(msg)
	default:
		return nil, fmt.Errorf(`its "kind" is %.40q, and not "request" or "response"`, kind)
	}
}

// request gives a turn for each part, as the parts of one request have several roles.
func (r *pydanticReader) request(msg *jsonx.Value) ([]canonical.Turn, error) {
	var turns []canonical.Turn
	for i, part := range msg.Get("parts").Items() {
		t, err := r.requestPart(part)
		if err != nil {
			return nil, fmt.Errorf("part %d: %w", i+1, err)
		}
		if len(t.Blocks) > 0 {
			t.Time = timeOf(part.Get("timestamp"))
			pydanticMetadata(&t, part)
			turns = append(turns, t)
		}
	}
	r.noteInstructions(msg.Get("instructions").Str(), turns)
	return turns, nil
}

// requestPart returns a turn with no blocks for a part that the model is not sent.
func (r *pydanticReader) requestPart(part *jsonx.Value) (canonical.Turn, error) {
	content := part.Get("content")
	switch kind := keyword(part.Get("part_kind")); kind {
	case "system-prompt", "instruction-delta":
		return canonical.Turn{Role: canonical.RoleSystem, Blocks: appendText(nil, content.Literal())}, nil
	case "user-prompt":
		blocks, err := r.userContent(content)
		return canonical.Turn{Role: canonical.RoleUser, Blocks: blocks}, err
	case "speech":
		return canonical.Turn{Role: canonical.RoleUser, Blocks: r.speech(part)}, nil
	case "tool-return":
		return canonical.Turn{Role: canonical.RoleTool, Blocks: []canonical.Block{r.result(part)}}, nil
	case "retry-prompt", "retry-feedback":
		return pydanticRetry(part), nil
	case "tool-availability-delta", "instruction-baseline":
		r.skip(kind + " part")
		return canonical.Turn{}, nil
	default:
		return canonical.Turn{}, r.unknownPart(r.line, kind, part)
	}
}

// pydanticRetry reads a demand to try again, in the words that the model got. It is the error
// of a call if it names a tool. Its tool_call_id says nothing, as one is always generated.
func pydanticRetry(part *jsonx.Value) canonical.Turn {
	text := part.Get("content").Literal() + "\n\nFix the errors and try again."
	if tool := part.Get("tool_name").Str(); tool != "" {
		result := resultBlock(part.Get("tool_call_id").Str(), tool, appendText(nil, text), true)
		return canonical.Turn{Role: canonical.RoleTool, Blocks: []canonical.Block{result}}
	}
	t := canonical.User("Validation feedback:\n" + text)
	setMetadata(&t.Metadata, stored.Injected, "true")
	return t
}

// noteInstructions takes the instructions of a request. The request that closes a run
// with the results of its last calls has none, and leaves those before it in force.
func (r *pydanticReader) noteInstructions(text string, turns []canonical.Turn) {
	asks := slices.ContainsFunc(turns, func(t canonical.Turn) bool {
		return t.Role == canonical.RoleUser && t.Metadata[stored.Injected] == ""
	})
	if text != r.instructions && (text != "" || asks) {
		r.instructions = text
		r.setupChanged = true
	}
}

func (r *pydanticReader) notePrompt(t *canonical.Turn) {
	r.begun = r.begun || t.Role != canonical.RoleSystem
	if !r.begun {
		r.prompts = append(r.prompts, t.Text())
		r.setupChanged = r.setupChanged || r.instructions != ""
	}
}

// newSetup returns nil if the last setup still holds. The model gets both the system prompts and the instructions.
func (r *pydanticReader) newSetup() *canonical.Setup {
	if !r.setupChanged {
		return nil
	}
	r.setupChanged = false
	if r.instructions == "" {
		return &canonical.Setup{}
	}
	return &canonical.Setup{System: joinPrompts(append(slices.Clip(r.prompts), r.instructions)...)}
}

// pydanticMetadata keeps what the app has attached to a message or a part, which may be any JSON.
func pydanticMetadata(t *canonical.Turn, holder *jsonx.Value) {
	attached := holder.Get("metadata")
	if attached.Kind() != jsonx.Object {
		setMetadata(&t.Metadata, "metadata", attached.Literal())
	}
	for _, member := range attached.Members() {
		setMetadata(&t.Metadata, member.Name, member.Literal())
	}
}
