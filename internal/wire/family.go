package wire

import (
	"slices"

	"github.com/histstore/histstore/internal/jsonx"
)

// Family is the formats that shape messages alike. It says how their requests are told from all others.
type Family struct {
	Name string

	// Members are those that a message has at any of the family's providers, in a request or a response. The first
	// is its content. Settings are those of a request that its [Layout] does not name.
	// In a request any other member is taken for a provider's too, and in an app's document for the app's.
	Members, Settings []string
	// Blocks has the members of the commonest blocks and items, by their types.
	Blocks map[string][]string
	// HasItems says that a history also has entries that are no messages.
	HasItems bool

	// IsHistory reports whether the member that holds this family's history really is one, where its
	// name is a common word. Nil means yes.
	IsHistory func(body, member *jsonx.Value) bool
	// MarkHistory notes what a history has that only this family has. body may be that history, as a bare list.
	MarkHistory func(m *Marks, body, history *jsonx.Value)
	// MarkSettings does so for the rest of a request. It is asked only if no format is given and the
	// history leaves doubt. Nil notes nothing.
	MarkSettings func(m *Marks, body *jsonx.Value)
	// Overrules reports whether another family's mark counts for nothing in a request
	// that has marks of this one, as both use that word. Nil means no.
	Overrules func(mark string) bool

	// IsTool reports whether a tool definition is in this family's shape.
	IsTool func(tool *jsonx.Value) bool
	// IsProviderTool does so for a provider's own tool. It is asked only of a list that shows no family. Nil means no.
	IsProviderTool func(tool *jsonx.Value) bool
}

// Settings returns a test of whether the format's requests are known to have a member of some name.
// Those that spell names in camel case also take them in snake case.
func (f *Format) Settings() func(name string) bool {
	l := &f.Layout
	known := slices.Concat(f.Family.Settings, l.Model, l.Groups, l.OtherTools, l.NeedTools, l.State, []string{l.History, l.System, l.OldTools, l.OldChoice})
	for _, path := range append([]Path{l.Tools, l.Choice, l.Thinking, l.Reasoning, l.Effort}, l.Limit...) {
		if len(path) > 0 {
			known = append(known, path[0])
		}
	}
	return func(name string) bool {
		isSpelling := func(setting string) bool { return foldKey(setting) == foldKey(name) }
		return slices.Contains(known, name) || f.Read.UntypedBlocks && slices.ContainsFunc(known, isSpelling)
	}
}

// Marks are the names of the members and types by which a request shows its family, in the order found.
type Marks []string

// Add notes a mark.
func (m *Marks) Add(mark string) { *m = append(*m, mark) }

// AddMembers notes those of the named members that v has, and that are not empty.
func (m *Marks) AddMembers(v *jsonx.Value, names ...string) {
	for _, name := range names {
		if !v.Get(name).Empty() {
			m.Add(name)
		}
	}
}
