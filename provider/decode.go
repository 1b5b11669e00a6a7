package provider

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// Decode reads a request body, a bare list of messages, or the canonical format.
// If f is empty it is detected. The turns of a request share one
// [canonical.Setup], which holds its model, tools and other settings.
func Decode(f Format, data []byte) (canonical.Conversation, error) {
	var c canonical.Conversation
	body, err := jsonx.Parse(data)
	if err != nil {
		return c, err
	}
	if f, err = resolve(f, body); err != nil {
		return c, err
	}
	if f == Canonical {
		return c, c.UnmarshalJSON(data)
	}
	d, err := lookup(f)
	if err != nil {
		return c, err
	}
	r := reader{dialect: d}
	if body.Kind() == jsonx.Array {
		r.history("", body)
	} else {
		r.request(body)
	}
	if r.err == nil && len(r.turns) == 0 {
		r.err = errors.New("there are no messages")
	}
	if r.err != nil {
		return c, r.err
	}
	return canonical.Conversation{Turns: r.turns}, nil
}

// A reader collects the turns of one request. It cuts what it understands out
// of the parsed JSON, and keeps what is left as the template to write it back with.
type reader struct {
	*dialect
	turns []canonical.Turn
	role  canonical.Role // of the message being read
	err   error
}

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

func (r *reader) request(body *jsonx.Value) {
	if system := body.Field(r.systemKey); r.systemKey != "" && !system.Empty() {
		r.systemTurn(take(system))
	}
	history := body.Get(r.historyKey)
	switch {
	case history.Kind() == jsonx.Array:
		r.history(r.historyKey, take(history))
	case history.Kind() == jsonx.Object && r.family == geminiFamily:
		r.history(r.historyKey, jsonx.List(take(history)))
	case history.Kind() == jsonx.String && r.family == responsesFamily:
		r.add(canonical.RoleUser, []canonical.Block{canonical.Text(take(history).Str())}, "")
	case history == nil:
		r.fail("there is no %q, which %s needs", r.historyKey, r.format)
	default:
		r.fail("%s: want a list, not %s", r.historyKey, history.Kind())
	}

	setup := &canonical.Setup{Format: string(r.format), Tools: r.tools(body), MaxTokens: max(r.limit(body).Int(), 0)}
	if model := body.Any("model", "modelId").Str(); model != "" {
		setup.Models = map[string]string{setup.Format: model}
	}
	setup.Settings = json.RawMessage(body.Append(nil))
	for i := range r.turns {
		r.turns[i].Setup = setup
	}
}

// take returns a value and leaves an empty one of its kind, so that the request's
// settings remember how it was spelled.
func take(v *jsonx.Value) *jsonx.Value {
	old := *v
	switch v.Kind() {
	case jsonx.Array:
		v.Replace(jsonx.List())
	case jsonx.Object:
		v.Replace(jsonx.Must("{}"))
	default:
		v.Replace(jsonx.Text(""))
	}
	return &old
}

func (r *reader) history(key string, list *jsonx.Value) {
	for i, entry := range list.Items() {
		if r.err != nil {
			return
		}
		if entry.Kind() != jsonx.Object {
			r.fail("want a message, not %s", entry.Kind())
		} else {
			r.message(r, entry)
		}
		if r.err != nil {
			r.err = fmt.Errorf("%s[%d]: %w", key, i, r.err)
		}
	}
}

func (r *reader) systemTurn(system *jsonx.Value) {
	r.role = canonical.RoleSystem
	content := system
	if parts := system.Get("parts"); parts != nil {
		content = parts
	}
	blocks := r.content(content)
	form := system.Template()
	if r.family == geminiFamily && content == system {
		form = r.systemPrompt
	}
	r.add(canonical.RoleSystem, blocks, form)
}

func (r *reader) add(role canonical.Role, blocks []canonical.Block, wire string) {
	r.turns = append(r.turns, canonical.Turn{
		Role: role, Blocks: blocks, Wire: wire, Imported: true, Origin: canonical.Origin{Format: string(r.format)},
	})
}

// readRole reads a message's role, however people spell it, and leaves the
// format's own spelling in its place.
func (r *reader) readRole(msg *jsonx.Value) canonical.Role {
	given := msg.Get("role").Str()
	spelled := strings.ToLower(strings.TrimSpace(given))
	switch spelled {
	case "user", "human":
		r.role, spelled = canonical.RoleUser, "user"
	case "assistant", "ai", "model", "bot":
		r.role, spelled = canonical.RoleAssistant, "assistant"
		if r.family == geminiFamily {
			spelled = "model"
		}
	case "system", "developer":
		if r.role = canonical.RoleSystem; r.format != OpenAIChat && r.format != OpenAIResponses {
			spelled = "system"
		}
	case "tool", "function":
		if r.role = canonical.RoleTool; r.family != chatFamily {
			r.role, spelled = canonical.RoleUser, "user"
		}
	case "":
		if r.role = canonical.RoleUser; r.family != geminiFamily {
			r.fail("the message has no role")
		}
	default:
		r.fail("role %.40q is none of system, developer, user, assistant and tool", given)
	}
	if spelled != given {
		msg.Set("role", jsonx.Text(spelled))
	}
	return r.role
}

// blockMessage reads a message that is a role and a list of blocks.
func (r *reader) blockMessage(msg *jsonx.Value, key string) {
	role := r.readRole(msg)
	blocks := r.member(msg, key)
	wire := formOf(msg, r.messageForm(role))
	if role == canonical.RoleSystem && (r.midSystem == systemNowhere || !r.begun()) {
		wire = "" // it cannot go back as a message
	}
	r.add(role, blocks, wire)
}

func (r *reader) begun() bool {
	for i := len(r.turns) - 1; i >= 0; i-- {
		if r.turns[i].Role != canonical.RoleSystem {
			return true
		}
	}
	return false
}

// member reads the content that v has under key, or could have.
func (r *reader) member(v *jsonx.Value, key string) []canonical.Block {
	if content := v.Get(key); content != nil {
		return r.content(content)
	}
	if other := v.Any("text", "message", "value", "body"); other.Kind() == jsonx.String && !other.Empty() {
		r.fail("there is no %q, and %q is no field of %s", key, other.Name, r.format)
	}
	v.CutMember(key, r.contentHole(nil))
	return nil
}

func (r *reader) contentHole(content *jsonx.Value) jsonx.Hole {
	if content.Kind() == jsonx.Array || r.family == geminiFamily || r.family == bedrockFamily {
		return "parts"
	}
	return "content"
}

// content reads a string or a list of blocks.
func (r *reader) content(v *jsonx.Value) []canonical.Block {
	v = v.Cut(r.contentHole(v))
	items := v.Items()
	switch {
	case v.Missing() || v.Kind() == jsonx.String && v.Empty():
		return nil
	case v.Kind() == jsonx.Object && r.isBlock(v):
		items = []*jsonx.Value{v}
	case v.Kind() != jsonx.Array || r.role == canonical.RoleTool && !r.allBlocks(items):
		return []canonical.Block{canonical.Text(v.Literal())} // a tool's output may be any JSON
	}
	blocks := make([]canonical.Block, 0, len(items))
	for _, item := range items {
		if item.Kind() == jsonx.Object {
			blocks = append(blocks, r.block(r, item))
		} else if !item.Missing() {
			blocks = append(blocks, canonical.Text(item.Literal()))
		}
	}
	return blocks
}

func (r *reader) isBlock(v *jsonx.Value) bool {
	return v.Get("type").Kind() == jsonx.String && r.role != canonical.RoleTool ||
		r.family == geminiFamily || r.family == bedrockFamily
}

// allBlocks tells a result's blocks from a list that the tool returned.
func (r *reader) allBlocks(items []*jsonx.Value) bool {
	for _, item := range items {
		kind := item.Get("type")
		typed := kind.Kind() == jsonx.String && (r.family != chatFamily || item.Get(kind.Str()) != nil)
		if !typed && r.family != geminiFamily && r.family != bedrockFamily {
			return false
		}
	}
	return true
}

// output reads a result's content, which sits inside a message of another role.
func (r *reader) output(v *jsonx.Value, key string) []canonical.Block {
	role := r.role
	defer func() { r.role = role }()
	r.role = canonical.RoleTool
	return r.member(v, key)
}

func (r *reader) text(v *jsonx.Value) canonical.Block {
	b := canonical.Text(v.CutMember("text", "text").Literal())
	b.Wire.Form = formOf(v, r.textFormFor(r.role))
	return b
}

// call reads a call's id from outer, and its name and arguments from inner.
func call(outer *jsonx.Value, idKey string, inner *jsonx.Value, argumentsKey string) canonical.Block {
	return canonical.Call(outer.CutMember(idKey, "id").Str(), inner.CutMember("name", "name").Str(), inner.CutMember(argumentsKey, "args").Literal())
}

func opaque(v *jsonx.Value, name string) canonical.Block {
	return canonical.Block{Kind: canonical.KindOpaque, Name: name, Wire: canonical.Wire{Form: v.Template()}}
}

// texts returns the text of a list of {"text"} objects. Only a single one is cut
// out: of several, the template keeps the boundaries.
func texts(list *jsonx.Value) string {
	items := list.Items()
	if len(items) == 1 {
		return items[0].Get("text").Cut("text").Str()
	}
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = item.Get("text").Str()
	}
	return strings.Join(all, "\n")
}

// formOf returns what is left of v as a template, or "" if the usual form writes the same.
func formOf(v *jsonx.Value, usual string) string {
	form := v.Template()
	for a, b := form, usual; ; a, b = a[1:], b[1:] {
		if strings.HasPrefix(b, "|") && !strings.HasPrefix(a, "|") {
			b = b[strings.IndexAny(b, ",}"):] // a fallback is of no account where there is a value
		}
		switch {
		case a == "" && b == "":
			return ""
		case a == "" || b == "" || a[0] != b[0]:
			return form
		}
	}
}
