package wire

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// Reading says how to read a format's requests.
type Reading struct {
	// Entry reads one entry of the history, and adds it to the turns.
	Entry func(r *Reader, entry *jsonx.Value)
	// Block reads one object of a message's content.
	Block func(r *Reader, v *jsonx.Value) canonical.Block
	// Tool reads one entry of the list of tools.
	Tool func(r *Reader, v *jsonx.Value) []canonical.Tool
	// Choice reads the value under Layout.Choice, which may be nil.
	Choice func(v *jsonx.Value) Choice

	// System reads the value under Layout.System. Nil reads it as content.
	System func(r *Reader, v *jsonx.Value) (blocks []canonical.Block, template string)
	// Shorthand reads a history that is no list of entries, and reports whether it is one
	// that the format has. Nil means that there is none.
	Shorthand func(r *Reader, history *jsonx.Value) bool
	// Normalize undoes what a client did to the answers that it sends back, before a recorder stores a request.
	// Nil means that there is nothing to undo.
	Normalize func(body *jsonx.Value)
	// IsOutputBlock tells a block of a result from an item of a list that the tool returned.
	// Nil takes any object with a type.
	IsOutputBlock func(v *jsonx.Value) bool
	// PortableSchema turns the schema of a tool that was declared in this format into
	// ordinary JSON Schema. Nil means that it is already.
	PortableSchema func(root *jsonx.Value)

	AssistantRole string // how that role is spelled, if not "assistant"
	DeveloperRole bool   // "developer" is a spelling of the system's role
	ToolRole      bool   // there are messages of the tool's role
	OptionalRole  bool   // a message with no role is the user's
	UntypedBlocks bool   // content is always a list, of blocks that have no "type"
}

// Reader collects the turns of one request. It cuts what it understands out of the
// parsed JSON, and keeps what is left as the template to write it back with.
type Reader struct {
	*Format
	Turns []canonical.Turn
	Role  canonical.Role // of the message being read
	err   error

	visit  Visit
	strict bool // a tool that is not understood is an error
}

// A Visit looks at an entry of a history before and after it calls read, which returns the
// entry's turn and the blocks that it gave. The turn is nil if the entry cannot be read.
type Visit func(entry *jsonx.Value, read func() (*canonical.Turn, []canonical.Block)) error

// ReadRequest reads a request, or a bare list of its entries. It changes body. visit may be nil.
func (f *Format) ReadRequest(body *jsonx.Value, visit Visit) ([]canonical.Turn, error) {
	r := &Reader{Format: f, visit: visit}
	if body.Kind() == jsonx.Array {
		r.Entries("", body.Items())
		return r.Turns, r.err
	}
	r.systemPrompt(body)
	r.history(body)
	setup := r.setup(body)
	for i := range r.Turns {
		r.Turns[i].Setup = setup
	}
	return r.Turns, r.err
}

// Fail makes the reading fail, unless it has already.
func (r *Reader) Fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

// Add adds a turn. template is the message around its blocks.
func (r *Reader) Add(role canonical.Role, blocks []canonical.Block, template string) {
	r.Turns = append(r.Turns, canonical.Turn{
		Role: role, Blocks: blocks, Wire: template, Imported: true, Origin: canonical.Origin{Format: r.Name},
	})
}

// AddToAnswer adds blocks to the assistant turn that a run of the model's own items makes.
func (r *Reader) AddToAnswer(blocks ...canonical.Block) {
	if n := len(r.Turns); n > 0 && r.Turns[n-1].Role == canonical.RoleAssistant {
		r.Turns[n-1].Blocks = append(r.Turns[n-1].Blocks, blocks...)
	} else {
		r.Add(canonical.RoleAssistant, blocks, "")
	}
}

func (r *Reader) systemPrompt(body *jsonx.Value) {
	if r.Layout.System == "" || body.Field(r.Layout.System).Empty() {
		return
	}
	system := take(body.Field(r.Layout.System))
	r.Role = canonical.RoleSystem
	if r.Read.System != nil {
		blocks, template := r.Read.System(r, system)
		r.Add(canonical.RoleSystem, blocks, template)
		return
	}
	blocks := r.Content(system)
	r.Add(canonical.RoleSystem, blocks, system.Template())
}

func (r *Reader) history(body *jsonx.Value) {
	key := r.Layout.History
	if body.Get(key) == nil {
		r.Fail("there is no %q, which %s needs", key, r.Name)
		return
	}
	history := take(body.Get(key))
	switch {
	case r.Read.Shorthand != nil && r.Read.Shorthand(r, history):
	case history.Kind() == jsonx.Array:
		r.Entries(key, history.Items())
	default:
		r.Fail("%s: want a list, not %s", key, history.Kind())
	}
}

// setup reads what is left of a request once its turns are taken out.
func (r *Reader) setup(body *jsonx.Value) *canonical.Setup {
	setup := &canonical.Setup{Format: r.Name}
	setup.Tools = r.tools(body)
	setup.MaxTokens = max(r.Layout.TokenLimit(body).Int(), 0)
	if model := body.Any(r.Layout.Model...).Str(); model != "" {
		setup.Models = map[string]string{r.Name: model}
	}
	setup.Settings = json.RawMessage(body.Append(nil))
	return setup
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

// Entries reads entries of the history. key is where they are, for errors.
func (r *Reader) Entries(key string, entries []*jsonx.Value) {
	for i, entry := range entries {
		if r.err != nil {
			return
		}
		if entry.Kind() == jsonx.Object {
			r.entry(entry)
		} else {
			r.Fail("want a message, not %s", entry.Kind())
		}
		if r.err != nil {
			r.err = fmt.Errorf("%s[%d]: %w", key, i, r.err)
		}
	}
}

func (r *Reader) entry(entry *jsonx.Value) {
	if r.visit == nil {
		r.Read.Entry(r, entry)
		return
	}
	err := r.visit(entry, func() (*canonical.Turn, []canonical.Block) {
		turns := len(r.Turns)
		blocks := 0 // those of the last turn, which the entry may join
		if turns > 0 {
			blocks = len(r.Turns[turns-1].Blocks)
		}
		r.Read.Entry(r, entry)
		if r.err != nil || len(r.Turns) == 0 {
			return nil, nil
		}
		last := &r.Turns[len(r.Turns)-1]
		if len(r.Turns) > turns {
			return last, last.Blocks
		}
		return last, last.Blocks[blocks:]
	})
	r.err = cmp.Or(r.err, err)
}

// ReadStringShorthand is a Shorthand for a format whose history can be the user's text alone.
func ReadStringShorthand(r *Reader, history *jsonx.Value) bool {
	if history.Kind() != jsonx.String {
		return false
	}
	r.Add(canonical.RoleUser, []canonical.Block{canonical.Text(history.Str())}, "")
	return true
}

// ReadRole sets r.Role from a message's role, however people spell it, and leaves the
// format's own spelling in its place.
func (r *Reader) ReadRole(msg *jsonx.Value) canonical.Role {
	given := msg.Get("role").Str()
	word := strings.ToLower(strings.TrimSpace(given))
	r.Role = canonical.RoleUser
	switch word {
	case "user", "human":
		word = "user"
	case "assistant", "ai", "model", "bot":
		r.Role = canonical.RoleAssistant
		word = cmp.Or(r.Read.AssistantRole, "assistant")
	case "system", "developer":
		r.Role = canonical.RoleSystem
		if !r.Read.DeveloperRole {
			word = "system"
		}
	case "tool", "function":
		if r.Read.ToolRole {
			r.Role = canonical.RoleTool
		} else {
			word = "user"
		}
	case "":
		if !r.Read.OptionalRole {
			r.Fail("the message has no role")
		}
	default:
		r.Fail("role %.40q is none of system, developer, user, assistant and tool", given)
	}
	if word != given {
		msg.Set("role", jsonx.Text(word))
	}
	if !strings.EqualFold(word, strings.TrimSpace(given)) {
		TidiedRole.Mark(msg)
	}
	return r.Role
}

// Message reads a message that is a role, and blocks under key.
func (r *Reader) Message(msg *jsonx.Value, key string) {
	role := r.ReadRole(msg)
	blocks := r.Member(msg, key)
	template := FormOf(msg, r.Forms.MessageFor(role))
	if role == canonical.RoleSystem && (r.Forms.SystemMessage == nil || !r.begun()) {
		template = "" // it cannot go back as a message
	}
	r.Add(role, blocks, template)
}

// begun reports whether there is a turn beyond the leading system turns.
func (r *Reader) begun() bool {
	for _, t := range slices.Backward(r.Turns) {
		if t.Role != canonical.RoleSystem {
			return true
		}
	}
	return false
}

// FormOf returns what is left of v as a template, or "" if the usual form writes the same.
func FormOf(v *jsonx.Value, usual *jsonx.Template) string {
	if usual.Matches(v) {
		return ""
	}
	return v.Template()
}
